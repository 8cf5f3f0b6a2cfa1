//! A member commits by hand.

use klamm::{Commit, ErrorCode, ErrorKind, Offset};

use crate::broker::{consumer, unique};
use crate::kit::protocol::Protocol;
use crate::kit::{PATIENCE, soon};
use crate::topics::Writer;

pub(crate) async fn metadata_is_read_back(protocol: Protocol) {
    const NOTE: &str = "checkpoint 7, größer als 6";
    let group = unique("metadata", protocol);
    Writer::default().write(std::slice::from_ref(&group));
    let builder = || consumer(&group, protocol).auto_commit(false);

    let mut member = builder().subscribe([&group]).connect().await.unwrap();
    let chunk = soon(member.next()).await.unwrap().unwrap();
    let (name, first) = (chunk.topic_partition(), chunk.position_through(Offset(0)));
    member.commit_offsets([Commit::after(first).metadata(NOTE)]).await.unwrap();
    let too_long = Commit::at(name.clone(), Offset(9)).metadata("x".repeat(5000));
    let error = member.commit_offsets([too_long]).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CommitRefused(ErrorCode::OFFSET_METADATA_TOO_LARGE));
    assert_eq!((error.partition(), error.is_retriable()), (Some(name), false));
    let own_view = member.committed().await.unwrap();
    member.close(PATIENCE).await.unwrap();

    let committed = builder().connect().await.unwrap().committed().await.unwrap();
    assert_eq!(committed, own_view);
    let stored: Vec<_> =
        committed.iter().map(|(at, it)| (at, it.offset(), it.metadata())).collect();
    assert_eq!(stored, [(name, Offset(1), NOTE)]);
    assert_eq!(committed[name].checkpoint().leader_epoch(), first.leader_epoch());
}

//! Commits from a consumer that picks its own partitions.

use klamm::{Assignment, ErrorCode, ErrorKind, Offset, Stop};

use crate::broker::{committed, consumer, unique};
use crate::kit::history::History;
use crate::kit::member::Member;
use crate::kit::protocol::Protocol;
use crate::kit::{PATIENCE, soon};
use crate::topics::{BATCH, Writer, partitions};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn an_assigned_consumer_resumes_after_what_was_marked() {
    let group = unique("assigned", Protocol::Range);
    let topics = [group.clone()];
    Writer::default().write(&topics);

    for (start, marked) in [(0, 4), (4, BATCH)] {
        let everything = Assignment::topic(&group).stop(Stop::End);
        let builder = consumer(&group, Protocol::Range).assign([everything]);
        let (mut consumer, mut offsets) = (builder.connect().await.unwrap(), Vec::new());
        while let Some(chunk) = soon(consumer.next()).await.unwrap() {
            offsets.extend(chunk.iter().map(|record| record.offset().0));
            if chunk.position().offsets().start < Offset(marked) {
                assert!(consumer.mark_done(chunk.position_through(Offset(marked - 1))));
            }
        }
        offsets.sort();
        assert_eq!(offsets, Vec::from_iter((start..BATCH).flat_map(|offset| [offset; 3])));
        consumer.close(PATIENCE).await.unwrap();
        let expected = partitions(&topics).into_iter().map(|name| (name, marked));
        assert_eq!(committed(&group).await, expected.collect());
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn an_assigned_consumer_cannot_commit_in_a_group_with_members() {
    let group = unique("outsider", Protocol::Range);
    let (history, mut writer) = (History::new(&group), Writer::default());
    writer.write(std::slice::from_ref(&group));
    let builder = || consumer(&group, Protocol::Range);
    let member = Member::start(&history, "member", builder().subscribe([&group]));
    history.until_read(writer.count).await;

    let outsider = builder().auto_commit(false).assign([Assignment::topic(&group)]);
    let mut outsider = outsider.connect().await.unwrap();
    let chunk = soon(outsider.next()).await.unwrap().unwrap();
    outsider.mark_done(chunk.position());
    let error = outsider.commit().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CommitRefused(ErrorCode::UNKNOWN_MEMBER_ID));
    assert!(committed(&group).await.into_values().all(|offset| offset == 0));
    member.close().await;
}

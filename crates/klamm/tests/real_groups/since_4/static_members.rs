//! Members with a `group.instance.id`.

use std::time::Duration;

use klamm::{ErrorCode, ErrorKind, Event};

use crate::broker::{consumer, unique};
use crate::kit::fact::Fact;
use crate::kit::history::History;
use crate::kit::member::Member;
use crate::kit::protocol::Protocol;
use crate::kit::{rules, soon};
use crate::topics::{Writer, partitions};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn classic_members_restart_without_a_rebalance() {
    restart(Protocol::Range).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn kip_848_members_restart_without_a_rebalance() {
    restart(Protocol::Kip848).await;
}

/// Both restart in turn, since a classic leader comes back in another way than a follower.
async fn restart(protocol: Protocol) {
    let group = unique("restart", protocol);
    let topics = [group.clone()];
    let (history, mut writer, all) = (History::new(&group), Writer::default(), partitions(&topics));
    let join = |name| {
        let builder = consumer(&group, protocol).subscribe(&topics).instance_id(name);
        Member::start(&history, name, builder)
    };
    writer.write(&topics);
    let leader = join("leader");
    history.until_read(writer.count).await;
    let follower = join("follower");
    history.until("two shares", |now| now.is_shared(&all, &["leader", "follower"])).await;

    let mut restarted = Vec::new();
    for (name, member) in [("follower", follower), ("leader", leader)] {
        writer.write(&topics);
        history.until_read(writer.count).await;
        let (share, since) = {
            let now = history.now();
            (now.owned(name), now.entries.len())
        };
        member.close().await;
        writer.write(&topics);
        // The other member needs some heartbeats to hear of a rebalance, if there is one.
        tokio::time::sleep(Duration::from_secs(1)).await;
        restarted.push(join(name));
        history.until_read(writer.count).await;
        let mut news = history.now().entries[since..].to_vec();
        news.retain(|(_, fact)| !matches!(fact, Fact::Read { .. }));
        assert_eq!(news, [(name, Fact::Ended), (name, Fact::Assigned(share))]);
    }
    for member in restarted {
        member.close().await;
    }
    rules::each_record_once(&history.now().entries, writer.count).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_classic_member_is_fenced_by_its_double() {
    let group = unique("double", Protocol::Range);
    let topics = [group.clone()];
    let (history, mut writer, all) = (History::new(&group), Writer::default(), partitions(&topics));
    let builder = || consumer(&group, Protocol::Range).subscribe(&topics).instance_id("same");
    writer.write(&topics);
    let mut original = builder().connect().await.unwrap();
    let chunk = soon(original.next()).await.unwrap().unwrap();

    let double = Member::start(&history, "double", builder());
    let mut lost = Vec::new();
    let error = loop {
        match soon(original.next_event()).await {
            Ok(Some(Event::Lost { partitions, .. })) => lost.extend(partitions),
            Ok(Some(Event::Chunk(_) | Event::EndOfPartition { .. })) if lost.is_empty() => {}
            other => break other.unwrap_err(),
        }
    };
    assert_eq!((error.kind(), error.is_retriable()), (ErrorKind::Fenced, false));
    assert_eq!(lost, Vec::from_iter(all));
    assert!(!original.mark_done(chunk.position()));

    // If the original joined again, it would fence the double in turn.
    assert_eq!(soon(original.next_event()).await.unwrap_err().kind(), ErrorKind::Fenced);
    writer.write(&topics);
    history.until_read(writer.count).await;
    double.close().await;
    rules::each_record_once(&history.now().entries, writer.count).unwrap();
}

/// Under KIP-848 it is the newcomer that is kept out.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_kip_848_double_is_refused_until_the_original_has_closed() {
    let group = unique("double", Protocol::Kip848);
    let topics = [group.clone()];
    let (history, mut writer, all) = (History::new(&group), Writer::default(), partitions(&topics));
    let builder = || consumer(&group, Protocol::Kip848).subscribe(&topics).instance_id("same");
    writer.write(&topics);
    let original = Member::start(&history, "original", builder());
    history.until_read(writer.count).await;

    // It retries in silence for about a session, in case the original has crashed.
    let mut double = builder().session_timeout(Duration::from_secs(3)).connect().await.unwrap();
    let error = soon(double.next_event()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::JoinRefused(ErrorCode::UNRELEASED_INSTANCE_ID));
    assert!(error.is_retriable());
    assert_eq!(history.now().owned("original"), all);

    original.close().await;
    let assigned = loop {
        match soon(double.next_event()).await {
            Ok(Some(Event::Assigned { partitions, .. })) => break partitions,
            other => assert_eq!(other.unwrap_err().kind(), error.kind()),
        }
    };
    assert_eq!(assigned, Vec::from_iter(all));
}

/// The coordinator refuses a static member's join while it has that member, even under the same id.
#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_kip_848_member_does_not_wait_for_its_own_session_to_end() {
    let group = unique("lapse", Protocol::Kip848);
    let topics = [group.clone()];
    Writer::default().write(&topics);
    let builder = consumer(&group, Protocol::Kip848).subscribe(&topics).instance_id("only");
    let lease = Duration::from_secs(2);
    let mut member = builder.session_timeout(lease).connect().await.unwrap();
    soon(member.next()).await.unwrap().unwrap();

    // Stops the member's task too, for longer than its lease and far less than the broker's session.
    std::thread::sleep(lease + Duration::from_millis(500));
    while !matches!(soon(member.next_event()).await.unwrap(), Some(Event::Lost { .. })) {}
    let next = soon(member.next_event()).await.unwrap();
    assert!(matches!(next, Some(Event::Assigned { .. })), "{next:?}");
}

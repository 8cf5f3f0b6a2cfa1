//! An application that stops polling.

use std::time::{Duration, Instant};

use klamm::Event;

use crate::broker::{consumer, unique};
use crate::kit::history::History;
use crate::kit::member::Member;
use crate::kit::protocol::{Protocol, SESSION};
use crate::kit::{PATIENCE, rules, soon};
use crate::topics::{Writer, partitions};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_classic_member_that_stalls_loses_its_partitions_and_rejoins() {
    stall(Protocol::Range).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_kip_848_member_that_stalls_loses_its_partitions_and_rejoins() {
    stall(Protocol::Kip848).await;
}

async fn stall(protocol: Protocol) {
    let group = unique("stall", protocol);
    let topics = [group.clone()];
    let (history, mut writer, all) = (History::new(&group), Writer::default(), partitions(&topics));
    let builder = || consumer(&group, protocol).subscribe(&topics);
    writer.write(&topics);

    let slow = builder().max_poll_interval(Duration::from_secs(5));
    let mut slow = slow.connect().await.unwrap();
    let chunk = soon(slow.next()).await.unwrap().unwrap();
    let stalled_at = Instant::now();
    history.until("the poll timeout", |_| slow.assignment().is_empty()).await;

    // Nothing was marked, so the heir must read it all.
    let heir = Member::start(&history, "heir", builder());
    history.until("the heir to have all", |now| now.owned("heir") == all).await;
    assert!(stalled_at.elapsed() < SESSION, "it did not leave, but timed out");
    history.until_read(writer.count).await;
    assert!(!slow.mark_done(chunk.position()));

    let mut lost = Vec::new();
    let regained = loop {
        match soon(slow.next_event()).await.unwrap().unwrap() {
            Event::Lost { partitions, .. } => lost.extend(partitions),
            Event::Assigned { partitions, .. } => break partitions,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(lost, Vec::from_iter(all));
    assert!(regained.iter().all(|name| !history.now().owned("heir").contains(name)));
    assert!(!slow.mark_done(chunk.position()), "the position is from an earlier ownership");
    slow.close(PATIENCE).await.unwrap();
    heir.close().await;
    rules::each_record_once(&history.now().entries, writer.count).unwrap();
}

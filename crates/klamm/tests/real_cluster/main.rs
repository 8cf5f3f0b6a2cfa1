//! Clients on three real brokers that are killed, throttled and reconfigured under them.
#![cfg(unix)]

mod groups;
#[allow(dead_code, reason = "the tests on one broker use the rest")]
#[path = "../real_groups/kit/mod.rs"]
mod kit;
mod producer;
mod tools;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use klamm::{
    Assignment, BrokerId, Consumer, ConsumerBuilder, Event, Offset, ResetCause, ResetPolicy, Start,
};
use xtask::lab::Cluster;

use crate::kit::soon;
use crate::tools::{Producer, configs, topics};

/// What has arrived of a topic whose values are the numbers from 0, each written once and in order.
#[derive(Default)]
struct Ledger {
    seen: BTreeSet<u64>,
    /// Each partition's next offset and last number.
    partitions: [(i64, Option<u64>); 4],
    brokers: BTreeSet<BrokerId>,
}

impl Ledger {
    /// Reads until `count` numbers have arrived, each once and in its partition's order.
    async fn read_to(&mut self, consumer: &mut Consumer, count: usize) {
        while self.seen.len() < count {
            let chunk = soon(consumer.next()).await.unwrap().unwrap();
            let (offset, last) = &mut self.partitions[chunk.partition().0 as usize];
            self.brokers.extend(chunk.broker());
            for record in &chunk {
                let number = str::from_utf8(record.value().unwrap()).unwrap().parse().unwrap();
                assert_eq!(record.offset(), Offset(*offset), "in {}", chunk.topic_partition());
                assert!(
                    Some(number) > *last && self.seen.insert(number),
                    "{number} after {last:?}"
                );
                (*offset, *last) = (*offset + 1, Some(number));
            }
        }
    }
}

/// Small fetches, so that a backlog is still on the brokers when something happens to them.
fn reader(cluster: &Cluster, topic: &str) -> ConsumerBuilder {
    Consumer::builder(cluster.bootstrap())
        .assign([Assignment::topic(topic).start(Start::Beginning)])
        .first_contact_timeout(Duration::from_secs(60))
        .partition_max_bytes(20_000)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-cluster"]
async fn every_record_arrives_once_and_in_order_while_leaders_are_killed() {
    const ROUND: usize = 200_000;
    let mut cluster = Cluster::start().unwrap();
    topics(&cluster, "--create --topic numbers --replica-assignment 1:2:3,2:3:1,3:1:2");
    let mut consumer = reader(&cluster, "numbers").connect().await.unwrap();
    let (mut producer, mut ledger) = (Producer::start(&cluster, "numbers"), Ledger::default());

    for round in 0..3 {
        producer.send(ROUND);
        ledger.read_to(&mut consumer, round * ROUND + ROUND / 10).await;
        let (leader, retries) =
            (cluster.leader("numbers", round as i32).unwrap(), consumer.stats().retries);
        assert!(ledger.seen.len() < (round + 1) * ROUND, "the kill must come in mid-stream");
        cluster.kill(leader);
        ledger.read_to(&mut consumer, (round + 1) * ROUND).await;
        assert!(consumer.stats().retries > retries);
        cluster.restart(leader).unwrap();
    }
    producer.finish();
    assert!(ledger.seen.iter().copied().eq(0..3 * ROUND as u64));
    assert_eq!(ledger.brokers.len(), 3);
    println!("{:?}", consumer.stats());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-cluster"]
async fn racks_quotas_new_partitions_and_recreated_topics_are_followed() {
    let mut cluster = Cluster::start().unwrap();
    topics(&cluster, "--create --topic numbers --replica-assignment 1:2:3");
    let mut producer = Producer::start(&cluster, "numbers");
    producer.send(100_000);
    producer.finish();

    // The topic has 1.3 MB, which is twice what the quota allows over its window of 11 s.
    configs(&cluster, "--alter --client slow --add-config consumer_byte_rate=60000");
    let mut throttled = reader(&cluster, "numbers").client_id("slow").connect().await.unwrap();
    let start = Instant::now();
    Ledger::default().read_to(&mut throttled, 100_000).await;
    assert!(start.elapsed() > Duration::from_secs(3), "the quota did not bite");
    assert_eq!(throttled.stats().retries, 0);
    drop(throttled);

    let consumer = reader(&cluster, "numbers").rack("r3").reset_policy(ResetPolicy::Earliest);
    let mut consumer = consumer.metadata_max_age(Duration::from_secs(2)).connect().await.unwrap();
    let mut ledger = Ledger::default();
    ledger.read_to(&mut consumer, 10_000).await;
    assert_eq!(ledger.brokers, [BrokerId(3)].into());
    cluster.kill(3);
    ledger.read_to(&mut consumer, 100_000).await;
    assert_eq!(ledger.brokers, [BrokerId(1), BrokerId(3)].into());
    cluster.restart(3).unwrap();

    topics(&cluster, "--alter --topic numbers --partitions 2");
    assert!(matches!(news(&mut consumer).await, Event::PartitionAdded { .. }));

    topics(&cluster, "--delete --topic numbers");
    topics(&cluster, "--create --topic numbers --partitions 2");
    let mut producer = Producer::start(&cluster, "numbers");
    for _ in 0..2 {
        let event = news(&mut consumer).await;
        assert!(
            matches!(event, Event::Reset { cause: ResetCause::TopicRecreated, to: Offset(0), .. }),
            "{event:?}"
        );
    }
    producer.send(1_000);
    producer.finish();
    Ledger::default().read_to(&mut consumer, 1_000).await;
}

async fn news(consumer: &mut Consumer) -> Event {
    loop {
        match soon(consumer.next_event()).await.unwrap().unwrap() {
            Event::EndOfPartition { .. } => {}
            event => return event,
        }
    }
}

//! The producer, while leaders are killed and replies are lost.

mod proxy;

use std::time::Duration;

use klamm::{
    Assignment, Codec, Consumer, Offset, PartitionId, Producer, ProducerRecord, Start, Stop,
};
use tokio::task::block_in_place;
use xtask::lab::Cluster;

use self::proxy::Proxies;
use crate::kit::{PATIENCE, soon};
use crate::tools::topics;

const ROUND: usize = 90_000;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-cluster"]
async fn every_acknowledged_record_is_in_the_log_once_and_in_order() {
    let mut cluster = Cluster::start().unwrap();
    topics(&cluster, "--create --topic numbers --replica-assignment 1:2:3,2:3:1,3:1:2");
    let proxies = Proxies::start(Cluster::IDS.map(|id| cluster.address(id)));
    let builder = Producer::builder(proxies.bootstrap()).first_contact_timeout(PATIENCE);
    let builder = builder.batch_bytes(2000).compression(Codec::Lz4).linger(Duration::ZERO);
    let producer = builder.delivery_timeout(PATIENCE).connect().await.unwrap();

    for round in 0..3 {
        let (mut deliveries, repeats) = (Vec::new(), proxies.repeats());
        let leader = block_in_place(|| cluster.leader("numbers", round as i32)).unwrap();
        for number in round * ROUND..(round + 1) * ROUND {
            let (partition, value) = (PartitionId(number as i32 % 3), number.to_string());
            let record = ProducerRecord::to("numbers").partition(partition).value(&value);
            deliveries.push((number, producer.send(record).await.unwrap()));
        }
        // This record and the last are both in the partition of that leader.
        let (_, early) = &mut deliveries[ROUND / 10 + round];
        soon(early).await.unwrap();
        cluster.kill(leader);
        let (_, last) = &mut deliveries[ROUND - 3 + round];
        assert!(last.try_result().is_none(), "the kill must come in mid-stream");

        for (number, delivery) in deliveries {
            assert_eq!(soon(delivery).await.unwrap().offset(), Some(Offset(number as i64 / 3)));
        }
        assert!(proxies.repeats() > repeats, "no appended batch was sent again");
        block_in_place(|| cluster.restart(leader)).unwrap();
    }
    println!("{} repeats, {:?}", proxies.repeats(), producer.stats());
    producer.close(PATIENCE).await.unwrap();

    let everything = Assignment::topic("numbers").start(Start::Beginning);
    let consumer = Consumer::builder(cluster.bootstrap()).first_contact_timeout(PATIENCE);
    let consumer = consumer.assign([everything.stop(Stop::End)]);
    let (mut consumer, mut counts) = (consumer.connect().await.unwrap(), [0; 3]);
    while let Some(chunk) = soon(consumer.next()).await.unwrap() {
        let partition = chunk.partition().0 as usize;
        for record in &chunk {
            let number = counts[partition] * 3 + partition;
            assert_eq!(record.value(), Some(number.to_string().as_bytes()));
            counts[partition] += 1;
        }
    }
    assert_eq!(counts, [ROUND; 3]);
}

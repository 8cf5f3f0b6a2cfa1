//! Which partition a record goes to, and topics that are not there.

use std::collections::BTreeSet;

use klamm_produce::{ErrorCode, ErrorKind, Partitioner, ProducerRecord};
use klamm_testkit::{ApiKey, Cluster, Release};

use crate::rig::{BRIEF, FOR_EVER, Rig, TOPIC, numbered, offset, soon};

async fn partition_of(rig: &Rig, record: ProducerRecord<'_>) -> i32 {
    soon(async { rig.producer.send(record).await?.await }).await.unwrap().partition().0
}

#[tokio::test]
async fn keys_go_where_java_or_librdkafka_sends_them() {
    // The hashes are those of Java's own tests, and zlib's.
    let cases = [
        (Partitioner::Murmur2, "foobar", -790_332_482_i32 as u32 & 0x7fff_ffff),
        (Partitioner::Murmur2, "abc", 479_470_107),
        (Partitioner::Crc32, "123456789", 0xcbf4_3926),
    ];
    for (partitioner, key, hash) in cases {
        let rig =
            Rig::on(Cluster::builder().brokers(3), 37, |it| it.partitioner = partitioner).await;
        let (record, expected) =
            (ProducerRecord::to(TOPIC).key(key).value(key), (hash % 37) as i32);
        // Partitions without a leader still count.
        rig.brokers.stop_broker((expected + 1) % 3 + 1);
        assert_eq!(partition_of(&rig, record).await, expected);
        assert_eq!(rig.log(expected), [key]);
        assert_eq!(
            partition_of(&rig, record.partition((expected + 3) % 36)).await,
            (expected + 3) % 36
        );
    }
}

#[tokio::test]
async fn keyless_records_fill_whole_batches_on_partitions_that_have_leaders() {
    for (partitioner, key) in
        [(Partitioner::Murmur2, None), (Partitioner::IgnoreKeys, Some(&b"k"[..]))]
    {
        let rig = Rig::on(Cluster::builder().brokers(2), 6, |it| {
            (it.linger, it.batch_bytes, it.partitioner) = (FOR_EVER, 550, partitioner);
        })
        .await;
        rig.brokers.stop_broker(2);
        for value in numbered(400) {
            let record = ProducerRecord::to(TOPIC).nullable_key(key).value(&value).timestamp(0);
            drop(rig.producer.send(record).await.unwrap());
        }
        rig.flush().await;
        let used = (0..6).filter(|&partition| !rig.log(partition).is_empty());
        assert_eq!(BTreeSet::from_iter(used), BTreeSet::from([0, 2, 4]));
        let mut batches = (0..6).flat_map(|partition| rig.brokers.batches(TOPIC, partition));
        assert!(batches.all(|batch| batch.records.len() == 4));
    }
}

#[tokio::test]
async fn a_partition_is_missing_only_if_fresh_metadata_says_so() {
    let rig = Rig::new(|_| {}).await;
    rig.offset("a").await;
    rig.brokers.add_partitions(TOPIC, 1);
    assert_eq!(offset(rig.send_to(1, "b").await).await, 0);
    for partition in [2, -2] {
        let sent = soon(rig.producer.send(ProducerRecord::to(TOPIC).partition(partition))).await;
        assert_eq!(sent.unwrap_err().kind(), ErrorKind::UnknownPartition);
    }
}

#[tokio::test]
async fn the_broker_may_create_the_topic() {
    for release in [Release::V0_10_2, Release::V4_3] {
        let rig =
            Rig::on(Cluster::builder().release(release).default_partitions(3), 1, |_| {}).await;
        assert_eq!(soon(rig.producer.partition_count("counted")).await, Ok(3));
        assert_eq!(partition_of(&rig, ProducerRecord::to("written").partition(2)).await, 2);
    }
}

#[tokio::test]
async fn a_topic_that_is_not_created_fails_by_name() {
    let builder = Cluster::builder().auto_create_topics(false);
    let rig = Rig::on(builder, 1, |settings| settings.max_block = BRIEF * 10).await;
    // On a loaded machine, the first wait can end before any answer.
    let error = soon(async {
        loop {
            let error = rig.producer.send(ProducerRecord::to("missing")).await.unwrap_err();
            if error.kind() != ErrorKind::TimedOut {
                break error;
            }
        }
    })
    .await;
    assert_eq!(error.code(), Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION));
    assert!(error.to_string().starts_with("topic missing: "), "{error}");

    tokio::time::pause();
    tokio::time::advance(std::time::Duration::from_secs(30)).await;
    tokio::time::resume();
    let given_up = soon(async {
        loop {
            let error = rig.producer.partition_count("missing").await.unwrap_err();
            if error.to_string().contains("do not create it") {
                break error;
            }
        }
    });
    assert_eq!(given_up.await.code(), error.code());
}

#[tokio::test]
async fn a_topic_that_can_never_be_written_fails_without_the_wait() {
    // In this release, a fault for Metadata goes to the topics.
    let builder = Cluster::builder().release(Release::V3_9);
    let rig = Rig::on(builder, 1, |settings| settings.max_block = FOR_EVER).await;
    let send = async |topic| soon(rig.producer.send(ProducerRecord::to(topic))).await.unwrap_err();
    assert_eq!(send("no spaces").await.code(), Some(ErrorCode::INVALID_TOPIC_EXCEPTION));
    assert_eq!(send("").await.kind(), ErrorKind::Settings);
    rig.brokers.on_next(ApiKey::METADATA).error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    assert_eq!(send(TOPIC).await.kind(), ErrorKind::Refused(ErrorCode::TOPIC_AUTHORIZATION_FAILED));
    rig.brokers.on_next(ApiKey::METADATA).error(ErrorCode::INVALID_REPLICATION_FACTOR);
    assert_eq!(rig.offset("allowed now, and that fault passes").await, 0);
}

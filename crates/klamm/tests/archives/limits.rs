//! Bytes, connections and memory, counted at an S3 server.
#![cfg(all(unix, feature = "s3"))]

use klamm::store::S3;
use klamm::{Archive, Consumer, ConsumerBuilder, ErrorKind, Offset, Start, Stop};
use klamm_records::ControlType;
use xtask::lab::{S3_BUCKET, S3_KEY_ID, S3_SECRET, S3Fault, S3Mock};

use crate::support::*;

fn archive(server: &S3Mock) -> Archive {
    let store = S3::builder(format!("s3://{S3_BUCKET}")).endpoint(server.endpoint());
    Archive::store(store.credentials(S3_KEY_ID, S3_SECRET).build().unwrap())
}

fn over_s3(server: &S3Mock) -> ConsumerBuilder {
    Consumer::archive_builder(archive(server))
}

/// Batches of ten records and about 20 KB each.
fn heavy(batches: usize) -> History {
    let mut history = History { width: 2000, ..History::default() };
    (0..batches).for_each(|_| history.append(10));
    history
}

fn downloaded(server: &S3Mock) -> u64 {
    server.downloads().iter().map(|it| it.range.end - it.range.start).sum()
}

#[tokio::test]
async fn each_byte_is_downloaded_once_through_pauses_and_slow_polls() {
    let history = heavy(1500);
    let bucket = Bucket::of(&history, &[(0, 15_000)]);
    let server = S3Mock::start(bucket.0.path()).unwrap();
    let mut consumer =
        open(over_s3(&server).memory(8 << 20), Start::Beginning, Stop::CaughtUp).await;
    let mut records = 0;
    for _ in 0..5 {
        records += take(&mut consumer, 2000).await.offsets.len();
        consumer.pause(&part(0)).unwrap();
        assert!(tokio::time::timeout(10 * BRIEF, consumer.next()).await.is_err());
        consumer.resume(&part(0)).unwrap();
    }
    assert_eq!(records + drain(&mut consumer).await.offsets.len(), 15_000);
    assert_eq!(downloaded(&server), history.bytes(0..15_000).len() as u64);
    assert!(consumer.stats().budget.peak <= 8 << 20);
}

#[tokio::test]
async fn a_hundred_partitions_share_the_connections_and_a_small_budget() {
    let history = heavy(20);
    let bucket = Bucket::of(&history, &[]);
    (0..100).for_each(|partition| _ = bucket.upload(partition, &history, 0..200));
    let server = S3Mock::start(bucket.0.path()).unwrap();
    let builder = over_s3(&server).memory(4 << 20).archive_max_requests(5);
    let mut consumer = open(builder, Start::Beginning, Stop::CaughtUp).await;
    assert_eq!(drain(&mut consumer).await.offsets.len(), 100 * 200);
    assert!((2..=5).contains(&server.traffic().peak_connections), "{:?}", server.traffic());
    assert!(consumer.stats().budget.peak <= 4 << 20);
    let size = 100 * history.bytes(0..200).len() as u64;
    assert!(downloaded(&server) * 100 <= size * 102, "{} of {size}", downloaded(&server));
}

#[tokio::test]
async fn paused_partitions_do_not_starve_the_one_that_is_read() {
    let history = heavy(200);
    let bucket = Bucket::of(&history, &[]);
    (0..30).for_each(|partition| _ = bucket.upload(partition, &history, 0..2000));
    let mut consumer = open(bucket.alone().memory(2 << 20), Start::Beginning, Stop::CaughtUp).await;
    take(&mut consumer, 3000).await;
    (1..30).for_each(|partition| consumer.pause(&part(partition)).unwrap());
    let left = 2000 - consumer.position(&part(0)).unwrap().0 as usize;
    assert_eq!(take(&mut consumer, left).await.offsets.last(), Some(&1999));
}

#[tokio::test]
async fn a_transaction_that_waits_for_the_broker_is_downloaded_once() {
    let mut history = History::plain(10);
    history.append_in_transaction(1, 10);
    history.append(10);
    history.end_transaction(1, ControlType::COMMIT);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 30)]), broker(&history, 30));
    let server = S3Mock::start(bucket.0.path()).unwrap();
    let builder = committed_only(with_brokers(archive(&server), &cluster));
    assert_eq!(story(builder, Offset(0)).await, "archive 0..30");
    assert_eq!(downloaded(&server), history.bytes(0..30).len() as u64);
}

#[tokio::test]
async fn a_refusal_reaches_the_application_and_nothing_is_skipped() {
    let bucket = Bucket::of(&History::plain(100), &[(0, 100)]);
    let server = S3Mock::start(bucket.0.path()).unwrap();
    let mut consumer = open(over_s3(&server), Offset(0), Stop::CaughtUp).await;
    server.on_next_get(S3Fault::Refuse(403, "AccessDenied"));
    let error = drain(&mut consumer).await.error.unwrap();
    assert_eq!((error.kind(), error.partition()), (ErrorKind::Archive, Some(&part(0))));
    server.on_next_get(S3Fault::CutAfter(100));
    assert_eq!(drain(&mut consumer).await.story(), "archive 0..100");
}

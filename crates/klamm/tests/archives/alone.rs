//! An archive and no broker.

use std::fs;

use klamm::{
    Archive, ArchiveMode, Assignment, Consumer, ErrorKind, Event, Offset, ResetPolicy, Start, Stop,
};
use klamm_records::ControlType;

use crate::support::*;

#[tokio::test]
async fn every_start_and_stop_works_as_on_a_broker() {
    let bucket = Bucket::of(&History::plain(100), &[(20, 50), (50, 100)]);
    for (start, stop, expected) in [
        (Start::Beginning, Stop::End, "archive 20..100"),
        (Start::Beginning, Stop::CaughtUp, "archive 20..100"),
        (Start::End, Stop::End, ""),
        (Offset(45).into(), Stop::Offset(Offset(55)), "archive 45..55"),
        (Start::BeforeEnd(3), Stop::End, "archive 97..100"),
        (Start::BeforeEnd(999), Stop::End, "archive 20..100"),
        (Start::Timestamp(EPOCH_MS + 33), Stop::Timestamp(EPOCH_MS + 71), "archive 33..71"),
        (Start::Timestamp(EPOCH_MS + 999), Stop::End, ""),
    ] {
        let read = drain(&mut open(bucket.alone(), start, stop).await).await;
        assert_eq!(read.story(), expected, "{start:?} to {stop:?}");
    }
}

#[tokio::test]
async fn a_position_before_the_first_segment_follows_the_reset_policy() {
    let bucket = Bucket::of(&History::plain(100), &[(50, 100)]);
    let with = |policy| story(bucket.alone().reset_policy(policy), Offset(10));
    assert_eq!(with(ResetPolicy::Fail).await, "PositionLost(OutOfRange) up to None");
    assert_eq!(with(ResetPolicy::Earliest).await, "archive 50..100");
    assert_eq!(with(ResetPolicy::Latest).await, "");
}

#[tokio::test]
async fn a_missing_range_is_an_error_until_it_is_uploaded_or_skipped() {
    let history = History::plain(100);
    let bucket = Bucket::of(&history, &[(0, 20), (40, 60), (80, 100)]);
    let mut consumer = open(bucket.alone(), Start::Beginning, Stop::End).await;
    let read = drain(&mut consumer).await;
    assert_eq!(read.story(), "archive 0..20, Gap up to Some(40)");
    assert!(read.error.unwrap().to_string().contains("offsets 20 to 39 are missing"));
    bucket.upload(0, &history, 20..40);
    assert_eq!(drain(&mut consumer).await.story(), "archive 20..60, Gap up to Some(80)");
    consumer.seek(&part(0), Offset(80)).unwrap();
    assert_eq!(drain(&mut consumer).await.story(), "archive 80..100");
}

#[tokio::test]
async fn segments_that_vanish_before_the_end_is_reached_are_a_gap() {
    let history = History::plain(100);
    let bucket = Bucket::of(&history, &[(0, 50)]);
    let last = bucket.upload(0, &history, 50..100);
    let mut consumer = open(bucket.alone(), Start::Beginning, Stop::End).await;
    assert_eq!(drain(&mut consumer).await.story(), "archive 0..100");
    for it in ["log", "index", "timeindex"] {
        fs::remove_file(last.with_extension(it)).unwrap();
    }
    consumer.seek(&part(0), Offset(0)).unwrap();
    assert_eq!(drain(&mut consumer).await.story(), "archive 0..50, Gap up to Some(100)");
}

#[tokio::test]
async fn a_folder_whose_topic_is_created_anew_is_read_from_its_start() {
    let logs = tempfile::tempdir().unwrap();
    let folder = logs.path().join(part(0).to_string());
    let create = |id: &str, records| {
        let metadata = format!("version: 0\ntopic_id: {}A", id.repeat(21));
        fs::write(folder.join("partition.metadata"), metadata).unwrap();
        let log = History::plain(records).bytes(0..records);
        fs::write(folder.join(format!("{:020}.log", 0)), log).unwrap();
    };
    fs::create_dir(&folder).unwrap();
    create("B", 0);
    let builder = Consumer::archive_builder(Archive::path(&folder)).archive_poll_interval(BRIEF);
    let mut consumer = open(builder, Start::Beginning, Stop::Never).await;
    let end = soon(consumer.next_event()).await.unwrap().unwrap();
    assert!(matches!(end, Event::EndOfPartition { .. }), "{end:?}");
    create("C", 20);
    assert_eq!(take(&mut consumer, 20).await.story(), "archive 0..20");
}

#[tokio::test]
async fn damage_gives_the_records_before_it_and_then_its_file_byte_and_offset() {
    let history = History::plain(100);
    let bucket = Bucket::of(&history, &[]);
    let (path, byte) = (bucket.upload(0, &history, 0..100), history.bytes(0..30).len());
    let mut bytes = fs::read(&path).unwrap();
    bytes[byte + 70] ^= 1;
    fs::write(&path, bytes).unwrap();

    let mut consumer = open(bucket.alone(), Start::Beginning, Stop::CaughtUp).await;
    let read = drain(&mut consumer).await;
    assert_eq!(read.story(), "archive 0..30, BadData up to Some(40)");
    let message = read.error.unwrap().to_string();
    assert!(
        message.contains("offset 30: ") && message.contains(&format!("0000.log, byte {byte}: ")),
        "{message}"
    );
    assert_eq!(message.matches("partition 0").count(), 1, "{message}");
    consumer.seek(&part(0), Offset(40)).unwrap();
    assert_eq!(drain(&mut consumer).await.story(), "archive 40..100");
}

#[tokio::test]
async fn read_committed_ends_before_an_undecided_transaction_or_waits_for_its_marker() {
    let mut history = History::plain(10);
    history.append_in_transaction(1, 10);
    history.append(10);
    history.end_transaction(1, ControlType::ABORT);
    history.append(9);
    let bucket = Bucket::of(&history, &[(0, 30)]);
    assert_eq!(story(committed_only(bucket.alone()), Start::Beginning).await, "archive 0..10");

    let mut follower = open(committed_only(bucket.alone()), Start::Beginning, Stop::Never).await;
    assert_eq!(take(&mut follower, 10).await.story(), "archive 0..10");
    let end = soon(follower.next_event()).await.unwrap().unwrap();
    assert!(matches!(end, Event::EndOfPartition { offset: Offset(10), .. }), "{end:?}");
    bucket.upload(0, &history, 30..40);
    assert_eq!(take(&mut follower, 19).await.story(), "archive 20..30, archive 31..40");
}

#[tokio::test]
async fn a_seek_back_within_a_segment_skips_nothing_and_a_pause_loses_nothing() {
    let mut history = History { width: 20_000, ..History::default() };
    (0..40).for_each(|_| history.append(10));
    let bucket = Bucket::of(&history, &[(0, 400)]);
    let mut consumer = open(bucket.alone(), Start::Beginning, Stop::End).await;
    let taken = take(&mut consumer, 100).await.offsets.len();
    consumer.pause(&part(0)).unwrap();
    assert!(tokio::time::timeout(10 * BRIEF, consumer.next()).await.is_err());
    consumer.resume(&part(0)).unwrap();
    assert_eq!(take(&mut consumer, 1).await.offsets[0], taken as i64);
    consumer.seek(&part(0), Offset(15)).unwrap();
    assert_eq!(drain(&mut consumer).await.story(), "archive 15..400");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_partition_can_have_a_stream() {
    let history = History::plain(1000);
    let bucket = Bucket::of(&history, &[]);
    (0..4).for_each(|partition| _ = bucket.upload(partition, &history, 0..1000));
    let consumer = open(bucket.alone(), Start::Beginning, Stop::End).await;
    assert_eq!(consumer.archived_partitions(None).await.unwrap(), consumer.assignment());
    let mut readers = tokio::task::JoinSet::new();
    for partition in consumer.assignment() {
        let mut stream = consumer.split(&partition).unwrap();
        readers.spawn(async move {
            let mut read = Vec::new();
            while let Some(chunk) = stream.next().await.unwrap() {
                read.extend(offsets(&chunk));
            }
            read
        });
    }
    assert_eq!(soon(readers.join_all()).await, vec![(0..1000).collect::<Vec<_>>(); 4]);
}

#[tokio::test]
async fn a_reader_whose_records_made_way_for_a_stream_gets_them_when_it_returns() {
    let mut history = History { width: 9000, ..History::default() };
    (0..5).for_each(|_| history.append(10));
    let bucket = Bucket::of(&history, &[]);
    (0..9).for_each(|partition| _ = bucket.upload(partition, &history, 0..50));
    let mut consumer = open(bucket.alone().memory(1 << 20), Start::Beginning, Stop::End).await;
    let mut stream = consumer.split(&part(0)).unwrap();
    consumer.pause(&part(0)).unwrap();
    while !consumer.stats().awaits_memory {
        tokio::task::yield_now().await;
    }
    consumer.resume(&part(0)).unwrap();
    let mut count = 0;
    while let Some(chunk) = soon(stream.next()).await.unwrap() {
        count += chunk.len();
    }
    assert_eq!(count, 50);
    assert_eq!(drain(&mut consumer).await.offsets.len(), 8 * 50);
}

#[tokio::test]
async fn what_cannot_work_fails_at_connect() {
    let bucket = Bucket::of(&History::plain(10), &[(0, 10)]);
    let nowhere = Consumer::archive_builder(Archive::path(bucket.0.path().join("typo")));
    for (builder, kind, words) in [
        (nowhere, ErrorKind::Archive, "typo"),
        (bucket.alone().assign(["refunds"]), ErrorKind::UnknownTopic, "no topic refunds"),
        (
            bucket.alone().assign([Assignment::partition(TOPIC, 3)]),
            ErrorKind::UnknownPartition,
            "0 to 0",
        ),
        (bucket.alone().group("billing"), ErrorKind::Settings, "a group needs brokers"),
        (
            bucket.alone().archive_mode(ArchiveMode::BrokerFirst),
            ErrorKind::Settings,
            "needs brokers",
        ),
    ] {
        let error = builder.connect().await.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    }
}

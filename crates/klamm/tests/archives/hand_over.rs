//! The seam between an archive and a broker.

use klamm::{ArchiveMode, ErrorKind, Event, Offset, ResetCause, ResetPolicy, Start, Stop};
use klamm_records::ControlType;
use klamm_testkit::{ApiKey, Cluster};

use crate::support::*;

#[tokio::test]
async fn each_mode_reads_from_where_it_says() {
    let history = History::plain(100);
    let bucket = Bucket::of(&history, &[(0, 30), (30, 70)]);
    for (mode, expected, fetches) in [
        (ArchiveMode::ArchiveFirst, "archive 0..70, broker 70..100", vec![70]),
        (ArchiveMode::BrokerFirst, "archive 0..45, broker 45..100", vec![0, 45]),
        (ArchiveMode::ArchiveOnly, "archive 0..70", vec![]),
        (ArchiveMode::BrokerOnly, "broker 45..100", vec![45]),
    ] {
        let cluster = broker(&history, 45);
        assert_eq!(
            story(bucket.with(&cluster).archive_mode(mode), Start::Beginning).await,
            expected
        );
        assert_eq!(fetched(&cluster), fetches, "{mode:?}");
    }
}

#[tokio::test]
async fn the_beginning_and_a_time_are_the_earlier_of_both_answers() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(20, 60)]), broker(&history, 50));
    let at = |millis| story(bucket.with(&cluster), Start::Timestamp(EPOCH_MS + millis));
    assert_eq!(at(25).await, "archive 25..60, broker 60..100");
    assert_eq!(at(75).await, "broker 75..100");
    let longer = broker(&history, 0);
    let expected = "broker 0..20, archive 20..60, broker 60..100";
    assert_eq!(
        story(bucket.with(&longer).partition_max_bytes(1), Start::Beginning).await,
        expected
    );
}

#[tokio::test]
async fn the_broker_bridges_a_gap_and_is_then_spared_again() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 20), (40, 80)]), broker(&history, 0));
    let read = story(bucket.with(&cluster).partition_max_bytes(1), Start::Beginning).await;
    assert_eq!(read, "archive 0..20, broker 20..40, archive 40..80, broker 80..100");
}

#[tokio::test]
async fn offsets_that_neither_has_are_reported_whatever_the_reset_policy() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 20), (30, 40)]), broker(&history, 60));
    for mode in [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst] {
        let builder = bucket.with(&cluster).archive_mode(mode).reset_policy(ResetPolicy::Latest);
        let mut consumer = open(builder, Start::Beginning, Stop::End).await;
        assert_eq!(drain(&mut consumer).await.story(), "archive 0..20, Gap up to Some(30)");
        consumer.seek(&part(0), Offset(30)).unwrap();
        assert_eq!(drain(&mut consumer).await.story(), "archive 30..40, Gap up to Some(60)");
        consumer.seek(&part(0), Offset(60)).unwrap();
        assert_eq!(drain(&mut consumer).await.story(), "broker 60..100");
    }
}

#[tokio::test]
async fn a_position_outside_both_follows_the_reset_policy() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(20, 60)]), broker(&history, 50));
    for mode in [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst] {
        for start in [Offset(5), Offset(500)] {
            let with = |policy| {
                open(
                    bucket.with(&cluster).archive_mode(mode).reset_policy(policy),
                    start,
                    Stop::Never,
                )
            };
            let error = take(&mut with(ResetPolicy::Fail).await, 1).await.error.unwrap();
            assert_eq!(error.kind(), ErrorKind::PositionLost(ResetCause::OutOfRange));
            let read = take(&mut with(ResetPolicy::Earliest).await, 80).await;
            assert_eq!(read.offsets, (20..100).collect::<Vec<_>>(), "{mode:?} from {start}");
        }
    }
}

#[tokio::test]
async fn a_consumer_that_retention_overtakes_goes_back_to_the_archive() {
    let history = History::plain(200);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 20)]), broker(&history, 0));
    let mut consumer =
        open(bucket.with(&cluster).partition_max_bytes(1), Start::Beginning, Stop::End).await;
    let mut read = take(&mut consumer, 30).await.offsets;
    bucket.upload(0, &history, 20..150);
    cluster.delete_records(TOPIC, 0, 140);
    let rest = drain(&mut consumer).await;
    assert!(rest.story().ends_with("..150, broker 150..200"), "{}", rest.story());
    read.extend(rest.offsets);
    assert_eq!(read, (0..200).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_transaction_whose_start_only_the_archive_has_waits_for_its_marker_at_the_broker() {
    for (outcome, expected) in [
        (ControlType::ABORT, "archive 20..30, broker 30..40"),
        (ControlType::COMMIT, "archive 10..30, broker 30..40"),
    ] {
        let mut history = History::plain(10);
        history.append_in_transaction(1, 10);
        (0..2).for_each(|_| history.append(10));
        let (bucket, cluster) = (Bucket::of(&history, &[(0, 30)]), broker(&history, 30));
        let mut consumer =
            open(committed_only(bucket.with(&cluster)), Start::Beginning, Stop::Never).await;
        assert_eq!(take(&mut consumer, 10).await.story(), "archive 0..10");
        tokio::select! {
            read = take(&mut consumer, 1) => panic!("{read:?} came before the marker"),
            () = cluster.until_requests(ApiKey::FETCH, 5).into_future() => {}
        }
        history.end_transaction(1, outcome);
        cluster.append_raw(TOPIC, 0, &history.bytes(40..41));
        let count = if outcome == ControlType::ABORT { 20 } else { 30 };
        assert_eq!(take(&mut consumer, count).await.story(), expected);
    }
}

#[tokio::test]
async fn archived_records_that_an_election_cut_off_are_reported_at_the_seam() {
    let mut history = History::plain(50);
    let bucket = Bucket::of(&History::plain(70), &[(0, 70)]);
    history.epoch = 1;
    (0..5).for_each(|_| history.append(10));
    let cluster = broker(&history, 0);
    let mut consumer = open(bucket.with(&cluster), Start::Beginning, Stop::End).await;
    assert_eq!(take(&mut consumer, 70).await.story(), "archive 0..70");
    let event = soon(consumer.next_event()).await.unwrap().unwrap();
    assert!(
        matches!(event, Event::Reset { to: Offset(50), cause: ResetCause::Truncated, .. }),
        "{event:?}"
    );
    assert_eq!(drain(&mut consumer).await.story(), "broker 50..100");
}

#[tokio::test]
async fn a_backfill_spreads_over_a_group_and_resumes_from_its_commits() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[]), Cluster::start().unwrap());
    cluster.create_topic(TOPIC, 2);
    for partition in 0..2 {
        bucket.upload(partition, &history, 0..60);
        cluster.append_raw(TOPIC, partition, &history.bytes(0..100));
        cluster.delete_records(TOPIC, partition, 50);
    }
    cluster.set_committed("backfill", TOPIC, 1, 25);
    let member = |id| {
        let builder = bucket.with(&cluster).group("backfill").subscribe([TOPIC]).instance_id(id);
        builder
            .heartbeat_interval(BRIEF)
            .reset_policy(ResetPolicy::Earliest)
            .stop_subscribed_at(Stop::End)
            .connect()
    };
    let (mut a, mut b) = (member("a").await.unwrap(), member("b").await.unwrap());
    soon(cluster.until_group("backfill", |group| group.is_stable_with(2))).await;
    let (first, second) = tokio::join!(drain(&mut a), drain(&mut b));
    assert_eq!(first.story(), "archive 0..60, broker 60..100");
    assert_eq!(second.story(), "archive 25..60, broker 60..100");
    for consumer in [a, b] {
        consumer.close(GIVE_UP).await.unwrap();
    }
    assert_eq!([0, 1].map(|it| cluster.committed("backfill", TOPIC, it)), [Some(Offset(100)); 2]);
}

#[tokio::test]
async fn wherever_the_seams_fall_among_transactions_the_records_are_the_brokers_own() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut history, mut open_ones) = (History::default(), [false; 3]);
        for step in 0..60 + 3 {
            let producer = if step < 60 { random.usize(..3) } else { step - 60 };
            match (if step < 60 { random.u8(..6) } else { 5 }, open_ones[producer]) {
                (0..2, _) => history.append(random.i64(1..5)),
                (5, true) => {
                    let outcome =
                        if random.bool() { ControlType::ABORT } else { ControlType::COMMIT };
                    history.end_transaction(producer as i64, outcome);
                    open_ones[producer] = false;
                }
                (5, false) => history.append(1),
                _ => {
                    history.append_in_transaction(producer as i64, random.i64(1..5));
                    open_ones[producer] = true;
                }
            }
        }
        let starts: Vec<_> = history.starts().collect();
        let mut cuts: Vec<_> =
            (0..3).map(|_| starts[random.usize(1..starts.len())]).chain([0]).collect();
        cuts.sort();
        cuts.dedup();
        let segments: Vec<_> = cuts.windows(2).map(|pair| (pair[0], pair[1])).collect();
        let broker_start = random.i64(0..=cuts[cuts.len() - 1]);
        let (bucket, whole) = (Bucket::of(&history, &segments), broker(&history, 0));
        let from = Offset(random.i64(0..history.end() / 2));
        let read = async |cluster: &Cluster, mode| {
            let builder = committed_only(bucket.with(cluster)).archive_mode(mode);
            let read = drain(&mut open(builder, from, Stop::End).await).await;
            assert!(read.error.is_none(), "seed {seed}: {read:?}");
            read.offsets
        };
        let expected = read(&whole, ArchiveMode::BrokerOnly).await;
        for mode in [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst] {
            assert_eq!(
                read(&broker(&history, broker_start), mode).await,
                expected,
                "seed {seed}, {mode:?}"
            );
        }
    }
}

//! Transactions that begin in an archive and end outside it.

use klamm::{ArchiveMode, Offset, Start, Stop};
use klamm_records::ControlType;
use klamm_testkit::{ApiKey, Cluster};

use crate::support::*;

const MODES: [ArchiveMode; 2] = [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst];

/// A transaction with the offsets 10 to 19 and its marker at 40, in a log that ends at 70.
fn late_marker(outcome: ControlType) -> History {
    let mut history = History::plain(10);
    history.append_in_transaction(1, 10);
    (0..2).for_each(|_| history.append(10));
    history.end_transaction(1, outcome);
    history.append(9);
    (0..2).for_each(|_| history.append(10));
    history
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
async fn the_broker_decides_a_transaction_whose_marker_is_in_a_gap_of_the_archive() {
    for (outcome, from) in [(ControlType::ABORT, 20), (ControlType::COMMIT, 10)] {
        let history = late_marker(outcome);
        let (bucket, cluster) = (Bucket::of(&history, &[(0, 30), (50, 60)]), broker(&history, 25));
        for mode in MODES {
            let builder = committed_only(bucket.with(&cluster)).archive_mode(mode);
            let read = drain(&mut open(builder, Start::Beginning, Stop::End).await).await;
            let expected: Vec<_> = (0..10).chain(from..40).chain(41..70).collect();
            assert_eq!(read.offsets, expected, "{mode:?}: {}", read.story());
        }
    }
}

#[tokio::test]
async fn a_marker_that_neither_has_is_a_gap_and_no_reason_to_wait() {
    let history = late_marker(ControlType::ABORT);
    let cluster = broker(&history, 50);
    for segments in [&[(0, 30)][..], &[(0, 30), (60, 70)]] {
        let bucket = Bucket::of(&history, segments);
        for mode in MODES {
            let builder = committed_only(bucket.with(&cluster)).archive_mode(mode);
            assert_eq!(story(builder, Start::Beginning).await, "archive 0..10, Gap up to Some(50)");
        }
    }
}

#[tokio::test]
async fn a_broker_that_has_cleaned_away_an_aborted_transaction_does_not_vouch_for_it() {
    let history = late_marker(ControlType::ABORT);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 30)]), Cluster::start().unwrap());
    cluster.create_topic(TOPIC, 1);
    cluster.append_raw(TOPIC, 0, &[0..10, 20..40, 41..70].map(|it| history.bytes(it)).concat());
    let read = story(committed_only(bucket.with(&cluster)), Start::Beginning).await;
    assert_eq!(read, "archive 0..10, broker 20..40, broker 41..70");
}

#[tokio::test]
async fn the_wait_for_a_marker_follows_the_leader_and_its_retention() {
    let history = late_marker(ControlType::COMMIT);
    for (start, expected) in [(30, "archive 10..30"), (50, "Gap up to Some(50)")] {
        let bucket = Bucket::of(&history, &[(0, 30)]);
        let cluster = Cluster::builder().brokers(2).start().unwrap();
        cluster.create_topic(TOPIC, 1);
        cluster.append_raw(TOPIC, 0, &history.bytes(0..40));
        cluster.delete_records(TOPIC, 0, 30);
        let builder = committed_only(bucket.with(&cluster));
        let mut consumer = open(builder, Start::Beginning, Stop::Never).await;
        assert_eq!(take(&mut consumer, 10).await.story(), "archive 0..10");
        soon(cluster.until_requests(ApiKey::FETCH, 5)).await;

        let other = 3 - cluster.leader(TOPIC, 0).0;
        cluster.stop_broker(other);
        cluster.move_leader(TOPIC, 0, other);
        cluster.append_raw(TOPIC, 0, &history.bytes(40..70));
        cluster.delete_records(TOPIC, 0, start);
        cluster.restart_broker(other).unwrap();
        assert_eq!(take(&mut consumer, 20).await.story(), expected);
    }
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

//! `read_committed` by markers, by indexes and by scanning ahead.

use klamm_segment::{ErrorKind, Offset, StopReason};

use crate::support::*;

/// An aborted and a committed transaction that both span `segments` segments of 1 MiB.
fn long(segments: usize) -> Log {
    let mut log = Log::plain(0, 1, 2);
    for _ in 0..segments {
        for _ in 0..21 {
            log.append(Some(1), 4, 4 * KIB).append(Some(2), 4, 4 * KIB).fill(1, 4, 4 * KIB);
        }
        log.roll();
    }
    log.abort(1).commit(2).append(Some(1), 2, 10).commit(1);
    log
}

/// Reads `segments` within `memory`, and gives how many times over their logs were downloaded.
async fn cost(uploader: Uploader, segments: &[Segment], log: &Log, memory: usize) -> f64 {
    let bucket = Bucket::with(uploader, segments);
    let archive = bucket.open_in(committed(), memory).await;
    let mut cursor = archive.cursor(&orders()).await.unwrap();
    assert_eq!(read_sets(&mut cursor, archive.decoder()).await, log.committed());
    assert_eq!(cursor.position().0, log.stable());
    assert!(archive.decoder().memory().budget().stats().peak <= memory);
    bucket.downloaded(".log") as f64 / bucket.stored(".log") as f64
}

#[tokio::test]
async fn markers_within_the_budget_cost_no_second_download() {
    let log = long(3);
    assert_eq!(cost(Uploader::Pinterest, &log.segments(), &log, 32 * MIB).await, 1.0);
}

#[tokio::test]
async fn markers_beyond_the_budget_are_scanned_for() {
    let log = long(3);
    let cost = cost(Uploader::Pinterest, &log.segments(), &log, MIB).await;
    assert!(1.5 < cost && cost <= 2.0, "{cost}");
}

#[tokio::test]
async fn indexes_spare_the_scan() {
    let log = long(3);
    assert_eq!(cost(Uploader::Aiven, &log.segments(), &log, MIB).await, 1.0);
    // Without a manifest, a segment's last batch shows that the next segment follows on.
    assert!(cost(Uploader::Kip405, &log.segments(), &log, MIB).await < 1.03);
}

#[tokio::test]
async fn a_bad_snapshot_or_transaction_index_means_a_scan() {
    let log = long(2);
    let damages: [fn(&mut [Segment]); 3] =
        [|it| it[1].snapshot[20] ^= 1, |it| it[2].aborted.truncate(30), |it| it[2].aborted[20] = 1];
    for damage in damages {
        let mut segments = log.segments();
        damage(&mut segments);
        assert!(cost(Uploader::Aiven, &segments, &log, MIB).await > 1.5);
    }
}

#[tokio::test]
async fn a_marker_that_contradicts_the_index_is_reported() {
    let mut segments = long(2).segments();
    segments[2].aborted.clear();
    let archive = Bucket::with(Uploader::Kip405, &segments).open_in(committed(), MIB).await;
    let error = try_read(&mut archive.cursor(&orders()).await.unwrap()).await.1.unwrap();
    assert!(error.to_string().contains("contradicts the transaction index"), "{error}");
}

#[tokio::test]
async fn the_files_of_a_copy_that_an_election_cut_short_decide_no_transaction() {
    let mut new = Log::plain(0, 1, 2);
    new.roll();
    (0..64).for_each(|_| _ = new.append(Some(1), 4, 4 * KIB));
    // The old leader had the commit. The new one had not, and aborted.
    let mut old = new.clone();
    old.commit(1).fill(5, 4, 10);
    new.elect(1).roll().append(Some(1), 1, 10).abort(1).fill(10, 4, 10);
    for uploader in [Uploader::Kip405, Uploader::Aiven] {
        let bucket = Bucket::with(uploader, &old.segments());
        bucket.upload(uploader, &orders(), &new.segments()[2..], 1);
        let mut cursor = bucket.open_in(committed(), MIB).await.cursor_at(&orders(), Offset(0));
        assert_eq!(read(&mut cursor).await, new.committed(), "{uploader:?}");
    }
}

#[tokio::test]
async fn a_transaction_whose_marker_is_in_a_missing_segment_is_not_taken_for_committed() {
    let mut log = long(2);
    log.roll().fill(1, 10, 100);
    let mut segments = log.segments();
    segments.remove(2);
    for archive in Everywhere::new(&segments).open(&committed(), MIB).await {
        let (before, error) = try_read(&mut archive.cursor(&orders()).await.unwrap()).await;
        let error = error.unwrap();
        assert_eq!((before, error.kind(), lost(&error).0), (range(0..20), ErrorKind::Gap, 20));
    }
}

#[tokio::test]
async fn reading_stops_before_an_undecided_transaction_and_goes_on_with_its_marker() {
    let log = long(2);
    let segments = log.segments();
    for (uploader, memory) in Uploader::ALL.into_iter().flat_map(|it| [(it, MIB), (it, 32 * MIB)]) {
        let bucket = Bucket::with(uploader, &segments[..2]);
        let mut cursor = bucket.open_in(committed(), memory).await.cursor_at(&orders(), Offset(0));
        assert_eq!(read(&mut cursor).await, range(0..20));
        assert_eq!(stop(&cursor), (StopReason::Undecided, 20));
        let downloaded = bucket.downloaded(".log");
        assert_eq!((read(&mut cursor).await, bucket.downloaded(".log")), (vec![], downloaded));

        bucket.upload(uploader, &orders(), &segments[2..], 0);
        assert_eq!(read(&mut cursor).await, log.committed()[20..]);
    }
}

#[tokio::test]
async fn a_marker_above_the_high_watermark_decides_nothing() {
    let mut log = Log::plain(0, 1, 1);
    let disk = Disk::with(&log.append(Some(1), 5, 10).fill(1, 5, 10).commit(1).segments());
    disk.checkpoint("replication", 20);
    let mut cursor = disk.cursor(committed()).await;
    assert_eq!(
        (read(&mut cursor).await, stop(&cursor)),
        (range(0..10), (StopReason::Undecided, 10))
    );
    disk.checkpoint("replication", 21);
    assert_eq!(read(&mut cursor).await, range(10..20));
}

#[tokio::test]
async fn a_marker_past_the_bound_still_decides() {
    let log = long(2);
    for archive in Everywhere::new(&log.segments()).open(&committed(), MIB).await {
        let mut cursor = archive.cursor_at(&orders(), Offset(22));
        cursor.set_until(Some(Offset(38)));
        assert_eq!(read(&mut cursor).await, [range(24..32), range(36..38)].concat());
        assert_eq!(stop(&cursor), (StopReason::Until, 38));
    }
}

#[tokio::test]
async fn a_brokers_word_counts_only_where_the_transaction_is_seen_to_be_open() {
    let mut log = Log::starting_at(0);
    log.append(Some(1), 5, 10).fill(1, 5, 10).roll();
    let mut cursor = Bucket::with(Uploader::Pinterest, &log.segments()).cursor(committed()).await;
    for (asked_at, expected) in [(11, 0..0), (10, 0..10)] {
        cursor.assume_outcomes(Offset(asked_at), Vec::new());
        assert_eq!(read(&mut cursor).await, range(expected));
        assert_eq!(cursor.undecided_at(), (asked_at == 11).then_some(Offset(10)));
    }
}

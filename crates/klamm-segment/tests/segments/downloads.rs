//! What a store is asked for, and when.

use std::time::Duration;

use klamm_segment::{Offset, Settings, StopReason};
use tokio::time::{Instant, sleep, timeout};

use crate::support::*;

const LATENCY: Duration = Duration::from_millis(30);

/// Segments of about `len` bytes, in batches of 16 KiB with four records.
pub(crate) fn large(segments: usize, len: usize) -> Log {
    let mut log = Log::starting_at(0);
    for _ in 0..segments {
        log.roll().fill(len / (16 * KIB), 4, 4 * KIB);
    }
    log
}

#[tokio::test(start_paused = true)]
async fn each_byte_comes_once_however_long_the_reader_pauses() {
    let mut log = large(2, 3 * MIB);
    log.fill(3, 1, 700 * KIB).fill(2000, 1, 8);
    for uploader in [Uploader::Pinterest, Uploader::Aiven, Uploader::AivenZstd(100 * KIB)] {
        for memory in [MIB, 32 * MIB] {
            let bucket = Bucket::with(uploader, &log.segments());
            bucket.state().latency = LATENCY;
            let archive = bucket.open_in(Settings::new(), memory).await;
            let (mut cursor, mut all) = (archive.cursor(&orders()).await.unwrap(), Vec::new());
            while let Some(chunk) = cursor.next().await.unwrap() {
                all.extend(offsets(&chunk));
                sleep(Duration::from_secs(60)).await;
                assert_eq!(bucket.state().open, 0, "a pausing reader holds a connection");
            }
            assert_eq!(all, log.offsets);
            assert_eq!(bucket.downloaded(".log"), bucket.stored(".log"), "{uploader:?}, {memory}");
            assert_eq!(bucket.downloaded("index"), 0);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn polls_shorter_than_a_round_trip_lose_and_repeat_nothing() {
    let log = large(3, MIB / 2);
    let bucket = Bucket::with(Uploader::Aiven, &log.segments());
    bucket.state().latency = LATENCY;
    let mut cursor = bucket.open(committed()).await.cursor_at(&orders(), Offset(0));
    let mut all = Vec::new();
    for _ in 0..200 {
        match timeout(LATENCY / 4, cursor.next()).await.map(Result::unwrap) {
            Ok(Some(chunk)) => all.extend(offsets(&chunk)),
            Ok(None) => break,
            Err(_) => {}
        }
    }
    assert_eq!((all, stop(&cursor).0), (log.offsets, StopReason::End));
    assert_eq!(bucket.downloaded(".log"), bucket.stored(".log"));
}

#[tokio::test(start_paused = true)]
async fn ranges_start_small_after_a_seek_and_grow() {
    let bucket = Bucket::with(Uploader::Pinterest, &large(1, 24 * MIB).segments());
    let mut cursor = bucket.cursor(Settings::new()).await;
    read(&mut cursor).await;
    let ranges = bucket.ranges(".log");
    assert_eq!((ranges[0], ranges.iter().max()), (64 * KIB, Some(&(2 * MIB))));
    assert!(ranges.len() < 50, "{ranges:?}");

    bucket.state().gets.clear();
    cursor.seek(Offset(3001));
    assert_eq!(offsets(&cursor.next().await.unwrap().unwrap()).next(), Some(3001));
    sleep(Duration::from_secs(1)).await;
    assert!(bucket.downloaded("") < 400 * KIB, "{:?}", bucket.state().gets);
}

#[tokio::test(start_paused = true)]
async fn latency_costs_little_once_the_ranges_have_grown() {
    let log = large(8, 8 * MIB);
    for uploader in [Uploader::Pinterest, Uploader::Aiven] {
        let (bucket, mut times) = (Bucket::with(uploader, &log.segments()), Vec::new());
        for latency in [Duration::ZERO, LATENCY] {
            (bucket.state().latency, bucket.state().speed) = Default::default();
            let archive = bucket.open_in(Settings::new(), 32 * MIB).await;
            bucket.state().latency = latency;
            bucket.state().speed = 200_000;
            let (mut cursor, mut warm) = (archive.cursor_at(&orders(), Offset(0)), None);
            cursor.set_until(archive.end_offset(&orders()).await.ok());
            while let Some(set) = cursor.next_set().await.unwrap() {
                assert!(set.undecoded().len() <= MIB + 8);
                warm = warm.or((cursor.position().0 > log.end() / 4).then(Instant::now));
            }
            times.push(warm.unwrap().elapsed().as_secs_f64());
        }
        assert!(times[0] / times[1] > 0.8, "{uploader:?}: {times:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_next_segments_arrive_while_the_caller_is_busy() {
    let log = large(20, 64 * KIB);
    for uploader in Uploader::ALL {
        let bucket = Bucket::with(uploader, &log.segments());
        bucket.state().latency = LATENCY;
        let mut cursor = bucket.cursor(Settings::new()).await;
        while cursor.position().0 < log.end() {
            let (asked, is_warm) = (Instant::now(), cursor.position().0 > 64);
            cursor.next().await.unwrap().unwrap();
            assert!(!is_warm || asked.elapsed().is_zero(), "{uploader:?} stalls: {cursor:?}");
            sleep(4 * LATENCY).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_bounded_read_downloads_little_past_its_end() {
    let bucket = Bucket::with(Uploader::Pinterest, &large(3, 4 * MIB).segments());
    for (until, index) in [(1024, false), (1501, true)] {
        bucket.state().gets.clear();
        let mut cursor = bucket.cursor(Settings::new()).await;
        cursor.set_until(Some(Offset(until)));
        assert_eq!(read(&mut cursor).await, range(0..until));
        assert_eq!(stop(&cursor), (StopReason::Until, until));
        sleep(Duration::from_secs(1)).await;
        let needed = bucket.stored(".log") / (3 * 1024) * until as usize;
        assert!(bucket.downloaded(".log") < needed + 32 * KIB, "{until}");
        assert_eq!(bucket.downloaded(".index") > 0, index);
    }
}

#[tokio::test(start_paused = true)]
async fn a_seek_drops_the_replies_in_flight_and_their_memory() {
    let bucket = Bucket::with(Uploader::Pinterest, &large(1, 4 * MIB).segments());
    bucket.state().latency = LATENCY;
    let archive = bucket.open(Settings::new()).await;
    let mut cursor = archive.cursor(&orders()).await.unwrap();
    let mut first = None;
    while cursor.position().0 < 100 {
        first = Some(cursor.next().await.unwrap().unwrap().position().generation());
    }
    sleep(LATENCY / 2).await;
    assert!(bucket.state().open > 1);

    // Backwards, within the segment.
    cursor.seek(Offset(2));
    sleep(LATENCY / 4).await;
    assert_eq!((bucket.state().open, archive.decoder().memory().budget().stats().in_use), (0, 0));
    let chunk = cursor.next().await.unwrap().unwrap();
    assert_ne!(Some(chunk.position().generation()), first);
    assert_eq!(offsets(&chunk).chain(read(&mut cursor).await).collect::<Vec<_>>(), range(2..1024));
}

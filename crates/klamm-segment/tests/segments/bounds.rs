//! Many cursors in little memory, and what reading allocates.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use klamm_records::Codec;
use klamm_segment::{Archive, Cursor, ErrorKind, Offset, Settings, TopicPartition};
use tokio::time::timeout;

use crate::downloads::large;
use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

fn cursors(archive: &Archive, count: usize) -> Vec<Cursor> {
    (0..count).map(|_| archive.cursor_at(&orders(), Offset(0))).collect()
}

fn assert_within_budget(archive: &Archive) {
    let stats = archive.decoder().memory().budget().stats();
    assert!(stats.peak <= stats.limit, "{stats:?}");
}

/// Takes one chunk of each cursor in turn, so that all the others are idle meanwhile.
async fn round_robin(mut cursors: Vec<Cursor>) -> Vec<Vec<i64>> {
    let mut all = vec![Vec::new(); cursors.len()];
    while cursors.iter().any(|cursor| cursor.stop().is_none()) {
        for (cursor, read) in cursors.iter_mut().zip(&mut all).filter(|it| it.0.stop().is_none()) {
            read.extend(cursor.next().await.unwrap().iter().flat_map(offsets));
        }
    }
    all
}

#[tokio::test(start_paused = true)]
async fn a_hundred_partitions_share_the_requests_and_get_each_byte_once() {
    let (log, bucket) = (large(2, 300 * KIB), Arc::new(Bucket::default()));
    let partitions: Vec<_> = (0..100).map(|index| TopicPartition::new("orders", index)).collect();
    partitions.iter().for_each(|it| bucket.upload(Uploader::Pinterest, it, &log.segments(), 0));
    bucket.state().latency = Duration::from_millis(30);
    let archive = bucket.open_in(Settings::new(), 32 * MIB).await;
    let cursors = partitions.iter().map(|it| archive.cursor_at(it, Offset(0))).collect();
    let all = timeout(HOUR, round_robin(cursors)).await.unwrap();
    assert!(all.iter().all(|read| *read == log.offsets));
    assert_eq!(bucket.downloaded(".log"), bucket.stored(".log"));
    assert!(bucket.state().most_open <= 8);
    assert_within_budget(&archive);
}

#[tokio::test(start_paused = true)]
async fn a_thousand_cursors_in_one_mebibyte_all_advance_together() {
    let log = large(1, 100 * KIB);
    let bucket = Bucket::with(Uploader::Pinterest, &log.segments());
    bucket.state().latency = Duration::from_millis(30);
    let archive = bucket.open_in(Settings::new(), MIB).await;
    archive.first_offset(&orders()).await.unwrap();
    let tasks = cursors(&archive, 1000).into_iter().map(|mut cursor| {
        let (decoder, end) = (archive.decoder().clone(), log.end());
        tokio::spawn(async move {
            drop(cursor.next_set().await.unwrap());
            let started = tokio::time::Instant::now();
            let rest = range(cursor.position().0..end);
            assert_eq!(read_sets(&mut cursor, &decoder).await, rest);
            (started, tokio::time::Instant::now())
        })
    });
    let times = timeout(HOUR, futures_util::future::try_join_all(tasks)).await.unwrap().unwrap();
    let (starts, ends): (Vec<_>, Vec<_>) = times.into_iter().unzip();
    // The first few start before the others are counted, and so with larger reads.
    let last_start = starts.into_iter().max().unwrap();
    assert!(ends.iter().filter(|end| **end < last_start).count() < 20);
    assert!(bucket.downloaded(".log") <= 1020 * bucket.stored(".log"));
    assert_eq!(bucket.state().most_open, 8);
    assert_within_budget(&archive);
}

#[tokio::test]
async fn idle_cursors_cannot_block_another() {
    let mut log = Log::starting_at(0);
    log.fill(4, 4, 4 * KIB).append(Some(1), 3, 100).codec(Codec::Lz4).fill(4, 20, 4 * KIB);
    log.abort(1)
        .roll()
        .codec(Codec::None)
        .append(Some(1), 4, 4 * KIB)
        .fill(2, 4, 4 * KIB)
        .commit(1);
    for archive in Everywhere::new(&log.segments()).open(&committed(), MIB).await {
        let reading = timeout(Duration::from_secs(300), round_robin(cursors(&archive, 120)));
        assert!(reading.await.unwrap().iter().all(|read| *read == log.committed()));
        assert_within_budget(&archive);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_call_gives_up_its_place_in_the_line_for_memory() {
    let bucket = Bucket::with(Uploader::Pinterest, &Log::plain(0, 1, 10).segments());
    let archive = bucket.open_in(Settings::new(), MIB).await;
    let hog = archive.decoder().memory().budget().try_reserve(MIB).unwrap();
    let [first, second] = &mut cursors(&archive, 2)[..] else { panic!() };
    assert!(timeout(HOUR, first.next()).await.is_err());
    drop(hog);
    assert_eq!(timeout(HOUR, read(second)).await.unwrap(), range(0..100));
    assert_eq!(read(first).await, range(0..100));
}

#[tokio::test]
async fn a_batch_larger_than_the_budget_overdraws_it_up_to_a_limit() {
    let mut log = Log::plain(0, 1, 50);
    log.append(None, 1, 3 * MIB).append(None, 1, 330 * KIB).fill(50, 10, 100);
    let everywhere = Everywhere::new(&log.segments());
    for archive in everywhere.open(&Settings::new(), MIB).await {
        assert!(round_robin(cursors(&archive, 3)).await.iter().all(|read| *read == log.offsets));
    }
    for archive in everywhere.open(&Settings::new().max_batch_bytes(MIB), MIB).await {
        let (before, error) = try_read(&mut archive.cursor_at(&orders(), Offset(0))).await;
        assert_eq!((before, error.unwrap().kind()), (range(0..500), ErrorKind::TooLarge));
        assert_within_budget(&archive);
    }
}

/// Reads `cursor` to `end`, and counts the allocations of this thread meanwhile.
fn allocations(runtime: &tokio::runtime::Runtime, cursor: &mut Cursor, end: i64) -> u64 {
    let read = async {
        let reading = async {
            while cursor.position().0 < end {
                cursor.next().await.unwrap().unwrap();
            }
        };
        let (mut reading, mut count) = (std::pin::pin!(reading), 0);
        let counted = |cx: &mut std::task::Context<'_>| {
            let (poll, made) = klamm_malloc_count::on_this_thread(|| reading.poll_unpin(cx));
            count += made;
            poll
        };
        std::future::poll_fn(counted).await;
        count
    };
    runtime.block_on(read)
}

#[test]
fn reading_a_file_allocates_nothing_cached_or_not() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let mut log = Log::starting_at(0);
    for round in 0..150 {
        log.fill(2, 4, 4 * KIB).append(Some(1), 4, 4 * KIB).fill(20, 1, 10);
        if round % 2 == 0 {
            log.abort(1)
        } else {
            log.commit(1)
        };
    }
    let disk = Disk::with(&log.segments());
    for (settings, cold) in
        [(Settings::new(), false), (committed(), false), (Settings::new(), true)]
    {
        if cold {
            crate::live::evict(&disk.file(0, "log"));
        }
        let mut cursor = runtime.block_on(disk.cursor(settings.max_range_bytes(128 * KIB)));
        allocations(&runtime, &mut cursor, log.end() / 2);
        assert_eq!(allocations(&runtime, &mut cursor, log.end() - 50), 0, "cold: {cold}");
    }
}

#[test]
fn a_store_allocates_by_the_range_and_not_by_the_batch_or_poll() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let mut log = Log::starting_at(0);
    log.fill(16 * 1024, 1, KIB);
    let bucket = Bucket::with(Uploader::Pinterest, &log.segments());
    let mut cursor = runtime.block_on(bucket.cursor(Settings::new()));
    let count = allocations(&runtime, &mut cursor, log.end()) as usize;
    assert!(count < 8 * bucket.ranges(".log").len(), "{count}");
}

//! Any mix of range size, budget, poll size, bounds and seeks gives what one straight read gives.

use fastrand::Rng;
use futures_util::FutureExt;
use klamm_records::Codec;
use klamm_segment::{Archive, Offset, Settings, TopicPartition};

use crate::samples::{expected, offset};
use crate::support::*;

fn random_log(random: &mut Rng) -> Log {
    let mut log = Log::starting_at(random.i64(0..1000));
    for _ in 0..random.usize(1..120) {
        let (producer, len) = (random.i64(1..4), [8, 100, 3000, 30_000][random.usize(..4)]);
        match random.u8(0..20) {
            0 => log.roll(),
            1 => log.codec([Codec::None, Codec::Lz4, Codec::Snappy][random.usize(..3)]),
            2 | 3 => log.commit(producer),
            4 | 5 => log.abort(producer),
            6..12 => log.append(Some(producer), random.usize(1..5), len),
            _ => log.append(None, random.usize(1..5), len),
        };
    }
    log.commit(1).abort(2).commit(3);
    log
}

fn random_settings(random: &mut Rng) -> Settings {
    let level = [ReadUncommitted, ReadCommitted][random.usize(..2)];
    let range = random.usize(1..2 << random.clone().u32(3..20));
    Settings::new().isolation_level(level).max_range_bytes(range).max_requests(random.usize(1..10))
}

/// Seeks about, and checks each stretch that it reads against `all`.
async fn wander(archive: &Archive, partition: &TopicPartition, all: &[i64], random: &mut Rng) {
    let mut cursor = archive.cursor(partition).await.unwrap();
    let (first, end) = (cursor.position().0, archive.end_offset(partition).await.unwrap().0);
    for _ in 0..4 {
        let until = random.bool().then(|| random.i64(first..=end));
        cursor.set_until(until.map(Offset));
        let (from, mut read) = (cursor.position().0, Vec::new());
        for _ in 0..[3, 30, usize::MAX][random.usize(..3)] {
            let mut chunks = Vec::new();
            match random.u8(0..3) {
                0 => chunks.extend(cursor.next().now_or_never().and_then(Result::unwrap)),
                1 => chunks.extend(cursor.next().await.unwrap()),
                _ => {
                    let Some(mut set) = cursor.next_set().await.unwrap() else { break };
                    while let Some(chunk) = archive.decoder().next_chunk(&mut set).await.unwrap() {
                        read.extend(chunk.iter().map(|record| record.offset().0));
                    }
                }
            }
            read.extend(chunks.iter().flatten().map(|record| record.offset().0));
        }
        if cursor.stop().is_some() {
            assert_eq!(cursor.position().0, until.unwrap_or(end).max(from));
        }
        let stretch = all.iter().copied().filter(|it| (from..cursor.position().0).contains(it));
        assert_eq!(read, stretch.collect::<Vec<_>>(), "{partition} from {from} until {until:?}");
        cursor.seek(Offset(random.i64(first..=end)));
    }
}

#[tokio::test]
async fn generated_logs() {
    let seeds = std::env::var("KLAMM_SEEDS").map_or(30, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let random = &mut Rng::with_seed(seed);
        let (log, settings) = (random_log(random), random_settings(random));
        let is_committed = settings == settings.clone().isolation_level(ReadCommitted);
        let all = if is_committed { log.committed() } else { log.offsets.clone() };
        let memory = [MIB, 64 * MIB][random.usize(..2)];
        for archive in Everywhere::new(&log.segments()).open(&settings, memory).await {
            wander(&archive, &orders(), &all, random).await;
        }
    }
}

#[tokio::test]
async fn real_logs() {
    let random = &mut Rng::with_seed(0);
    let logs = vectors().join("logs");
    for partition in open(&logs, Settings::new()).await.partitions(None).await.unwrap() {
        // Past the start of a transaction that never ends, a seek finds records that a straight
        // read does not reach.
        let level = if partition.topic() == "txn-open" { ReadUncommitted } else { ReadCommitted };
        let settings = random_settings(random).isolation_level(level);
        let records = expected(&vectors().join("expected"), partition.topic(), level);
        let all: Vec<_> = records.iter().map(offset).collect();
        wander(&open(&logs, settings.clone()).await, &partition, &all, random).await;

        if partition.topic() != "trimmed" {
            let bucket = Bucket::with(
                Uploader::Pinterest,
                &Segment::all_in(&logs.join(partition.to_string())),
            );
            wander(&bucket.open(settings).await, &orders(), &all, random).await;
        }
    }
}

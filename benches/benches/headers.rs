//! Looking a header up in shared records, beside headers that are decoded once behind a `Mutex`.
//!
//! All threads read the same records. A time is the wall time for each thread to read them all.

use std::hint::black_box;
use std::sync::{Barrier, Mutex};
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, Throughput};
use klamm_benches::record_set;
use klamm_records::{BatchOptions, Inflater, RawBatch, Record};

/// Enough that starting the threads is a small part of a pass.
const RECORDS: usize = 50_000;
const NAME: &str = "trace-2";

type Decoded = Vec<(String, Option<Vec<u8>>)>;

/// Headers as the Java client keeps them, with the lock that sharing them takes.
struct Locked<'a> {
    record: Record<'a>,
    decoded: Mutex<Option<Decoded>>,
}

impl Locked<'_> {
    fn header_len(&self) -> usize {
        let mut decoded = self.decoded.lock().unwrap();
        let headers = decoded.get_or_insert_with(|| {
            let owned = |name, value: Option<&[u8]>| {
                (String::from_utf8_lossy(name).into_owned(), value.map(<[u8]>::to_vec))
            };
            self.record.headers().map(|header| owned(header.name(), header.value())).collect()
        });
        let found = headers.iter().rfind(|(name, _)| name == black_box(NAME));
        found.and_then(|(_, value)| value.as_ref()).map_or(0, Vec::len)
    }
}

fn main() {
    let (set, mut inflater) =
        (record_set(BatchOptions::default(), RECORDS, RECORDS, 4), Inflater::default());
    let batch = RawBatch::parse(&set).unwrap().unwrap().verify().unwrap();
    let records: Vec<_> = batch.records(&mut inflater).unwrap().map(Result::unwrap).collect();
    let locked = || {
        records
            .iter()
            .map(|&record| Locked { record, decoded: Mutex::new(None) })
            .collect::<Vec<_>>()
    };
    let ours = |record: &Record<'_>| record.header(black_box(NAME)).map_or(0, <[u8]>::len);

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("headers");
    group.throughput(Throughput::Elements(RECORDS as u64));
    for threads in [1, 8] {
        for (access, warm) in [("first", false), ("repeated", true)] {
            group.bench_function(BenchmarkId::new(format!("{access}/klamm"), threads), |b| {
                b.iter_custom(|passes| time(passes, threads, warm, || records.clone(), ours));
            });
            group.bench_function(BenchmarkId::new(format!("{access}/mutex"), threads), |b| {
                b.iter_custom(|passes| time(passes, threads, warm, locked, Locked::header_len));
            });
        }
    }
    group.finish();
    criterion.final_summary();
}

/// Times passes over fresh records, which have been read once before if they are to be `warm`.
fn time<T: Sync>(
    passes: u64,
    threads: usize,
    warm: bool,
    fresh: impl Fn() -> Vec<T>,
    read: impl Fn(&T) -> usize + Sync,
) -> Duration {
    let pass = |_| {
        let (records, barrier) = (fresh(), Barrier::new(threads));
        let read_all = || assert_eq!(records.iter().map(&read).sum::<usize>(), 16 * RECORDS);
        if warm {
            read_all();
        }
        let start = Instant::now();
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| {
                    barrier.wait();
                    read_all();
                });
            }
        });
        start.elapsed()
    };
    (0..passes).map(pass).sum()
}

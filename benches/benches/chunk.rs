//! Turning a fetch's worth of one partition into chunks, and visiting their records.

use std::task::{Context, Poll, Waker};

use criterion::{Criterion, Throughput};
use klamm_benches::{BATCH_RECORDS, checksum, formats, record_set};
use klamm_chunk::{Decoder, Memory, Offset, RecordSet, TopicPartition};
use klamm_records::BatchOptions;

/// About 1 MiB, the default for one partition in one fetch.
const RECORDS: usize = 64 * BATCH_RECORDS;

fn main() {
    let by_format = formats()
        .into_iter()
        .map(|(name, options)| (name, record_set(options, RECORDS, BATCH_RECORDS, 0)));
    let by_shape = [
        ("headers".to_owned(), record_set(BatchOptions::default(), RECORDS, BATCH_RECORDS / 2, 4)),
        ("unbatched".to_owned(), record_set(BatchOptions::default(), RECORDS, 1, 0)),
    ];
    let (decoder, partition) = (Decoder::new(Memory::default()), TopicPartition::new("events", 0));
    let mut cx = Context::from_waker(Waker::noop());

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("chunk");
    group.throughput(Throughput::Elements(RECORDS as u64));
    for (name, bytes) in by_format.chain(by_shape) {
        let mut input = decoder.memory().input().try_get(bytes.len()).unwrap();
        input.extend_from_slice(&bytes);
        let input = input.freeze();
        group.bench_function(name, |b| {
            b.iter(|| {
                let (mut set, mut sum) =
                    (RecordSet::new(partition.clone(), input.clone(), Offset(0)), 0);
                while let Poll::Ready(Ok(Some(chunk))) = decoder.poll_chunk(&mut cx, &mut set) {
                    sum += chunk.iter().map(checksum).sum::<u64>();
                }
                assert_eq!(set.position(), Offset(RECORDS as i64));
                sum
            });
        });
    }
    group.finish();
    criterion.final_summary();
}

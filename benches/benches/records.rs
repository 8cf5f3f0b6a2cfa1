//! Checking, inflating and visiting one batch in each format, and encoding it.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use kafka_protocol::records::RecordBatchDecoder;
use klamm_benches::{BATCH_RECORDS, checksum, events, formats, record_set};
use klamm_records::{BatchBuilder, BatchOptions, Batches, Compressor, Error, Inflater, NewRecord};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("records");
    group.throughput(Throughput::Elements(BATCH_RECORDS as u64));
    let events = events(BATCH_RECORDS);
    for (name, options) in formats() {
        let (set, mut inflater) =
            (record_set(options, BATCH_RECORDS, BATCH_RECORDS, 0), Inflater::default());
        group.bench_function(BenchmarkId::new("decode", &name), |b| {
            b.iter(|| decode(black_box(&set), &mut inflater).unwrap());
        });
        let (mut builder, mut compressor, mut out) =
            (BatchBuilder::new(options), Compressor::new(), Vec::new());
        group.bench_function(BenchmarkId::new("encode", &name), |b| {
            b.iter(|| {
                out.clear();
                for (key, value) in &events {
                    builder.push(NewRecord::new().key(key).value(value)).unwrap();
                }
                builder.finish(&mut compressor, &mut out).unwrap();
            });
        });
    }
    let set =
        bytes::Bytes::from(record_set(BatchOptions::default(), BATCH_RECORDS, BATCH_RECORDS, 0));
    group.bench_function("decode/V2-none-by-kafka-protocol", |b| {
        b.iter(|| RecordBatchDecoder::decode(&mut set.clone()).unwrap());
    });
    group.finish();
    criterion.final_summary();
}

fn decode(set: &[u8], inflater: &mut Inflater) -> Result<u64, Error> {
    let mut sum = 0;
    for batch in Batches::new(set) {
        batch?.verify()?.records(inflater)?.visit(|record| sum += checksum(record))?;
    }
    Ok(sum)
}

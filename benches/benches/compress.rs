//! Each codec on one batch's worth of events, with warm state. Throughput is in records.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use klamm_benches::{BATCH_RECORDS, events};
use klamm_compress::{Codec, Compressor, Decompressor, Framing};

const FORMS: [(&str, Codec, Framing); 5] = [
    ("gzip", Codec::Gzip, Framing::Standard),
    ("snappy-xerial", Codec::Snappy, Framing::Standard),
    ("snappy-raw", Codec::Snappy, Framing::RawSnappy),
    ("lz4", Codec::Lz4, Framing::Standard),
    ("zstd", Codec::Zstd, Framing::Standard),
];

fn batch() -> Vec<u8> {
    events(BATCH_RECORDS).into_iter().flat_map(|(key, value)| [key, value]).flatten().collect()
}

fn compress(criterion: &mut Criterion) {
    let batch = batch();
    let mut group = criterion.benchmark_group("compress");
    group.throughput(Throughput::Elements(BATCH_RECORDS as u64));
    for (name, codec, framing) in FORMS {
        let (mut compressor, mut out) = (Compressor::new(), Vec::new());
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                out.clear();
                compressor.compress(codec, framing, black_box(&batch), &mut out).unwrap();
            });
        });
    }
    group.finish();
}

fn decompress(criterion: &mut Criterion) {
    let batch = batch();
    let mut group = criterion.benchmark_group("decompress");
    group.throughput(Throughput::Elements(BATCH_RECORDS as u64));
    for (name, codec, framing) in FORMS {
        let (mut packed, mut out) = (Vec::new(), vec![0; 256 << 10]);
        Compressor::new().compress(codec, framing, &batch, &mut packed).unwrap();
        let mut run = |decompressor: &mut Decompressor| {
            decompressor.decompress(codec, framing, black_box(&packed), &mut out).unwrap()
        };
        let mut warm = Decompressor::new();
        group.bench_function(name, |bencher| bencher.iter(|| run(&mut warm)));
        // What reuse saves, for the codecs that have state.
        if warm.heap_bytes() > 0 {
            group.bench_function(format!("{name}-new-state"), |bencher| {
                bencher.iter(|| run(&mut Decompressor::new()));
            });
        }
    }
    group.finish();
}

criterion_group!(benches, compress, decompress);
criterion_main!(benches);

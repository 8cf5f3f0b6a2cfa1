//! Turning a fetch's worth of one partition into chunks, and visiting their records.

use criterion::{Criterion, Throughput};
use klamm_benches::decode::{Fetched, RECORDS, SHAPES};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("chunk");
    group.throughput(Throughput::Elements(RECORDS as u64));
    for shape in SHAPES {
        let fetched = Fetched::new(shape);
        group.bench_function(shape.name, |b| b.iter(|| fetched.decode_and_visit()));
    }
    group.finish();
    criterion.final_summary();
}

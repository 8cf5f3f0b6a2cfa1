//! The pools beside plain allocation.

use std::hint::black_box;
use std::sync::Arc;

use criterion::{BenchmarkId, Criterion};
use klamm_pool::{Budget, BufferPool, ObjectPool};

const PAGE: usize = 4096;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    buffers(&mut criterion);
    crowded(&mut criterion);
    sharing(&mut criterion);
    objects(&mut criterion);
    criterion.final_summary();
}

/// Gets writable bytes, shares them and lets them go.
fn buffers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pool/buffer");
    for len in [PAGE, 256 << 10, 4 << 20] {
        let pool = BufferPool::new(&Budget::new(64 << 20));
        group.bench_function(BenchmarkId::new("pooled", len), |b| {
            b.iter(|| {
                let mut buffer = pool.try_get(black_box(len)).unwrap();
                touch(&mut buffer.spare_mut()[..len]);
                buffer.advance(len);
                buffer.freeze()
            });
        });
        group.bench_function(BenchmarkId::new("allocated", len), |b| {
            b.iter(|| {
                let mut bytes = vec![0; black_box(len)];
                touch(&mut bytes);
                Arc::new(bytes)
            });
        });
    }
}

/// A request should cost the same however many other buffers are idle.
fn crowded(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pool/idle_buffers");
    for idle in [1, 10_000] {
        let pool = BufferPool::new(&Budget::new(1 << 30));
        drop((0..idle).map(|_| pool.try_get(PAGE)).collect::<Vec<_>>());
        group.bench_function(idle.to_string(), |b| b.iter(|| pool.try_get(black_box(2 * PAGE))));
    }
}

fn sharing(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pool/clone_and_drop");
    let lease = BufferPool::new(&Budget::new(PAGE)).try_get(PAGE).unwrap().freeze();
    group.bench_function("lease", |b| b.iter(|| lease.clone()));
    let arc = Arc::new([0u8; PAGE]);
    group.bench_function("arc", |b| b.iter(|| arc.clone()));
}

/// Fills a list whose final length is not known at the start.
fn objects(criterion: &mut Criterion) {
    let fill = |list: &mut Vec<u32>| (0..140).for_each(|item| list.push(black_box(item)));
    let mut group = criterion.benchmark_group("pool/object");
    let pool = ObjectPool::<Vec<u32>>::new(1 << 20);
    group.bench_function("pooled", |b| b.iter(|| fill(black_box(&mut pool.get()))));
    group.bench_function("allocated", |b| b.iter(|| fill(black_box(&mut Vec::new()))));
}

/// Writes to each page, since fresh memory costs nothing until then.
fn touch(bytes: &mut [u8]) {
    bytes.iter_mut().step_by(PAGE).for_each(|byte| *byte = 1);
    black_box(bytes);
}

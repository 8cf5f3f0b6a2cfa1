//! Warm pools do not call `malloc`.

use std::hint::black_box;
use std::pin::pin;

use klamm_pool::ObjectPool;

use crate::support::{KIB, Task, pool_of};

fn allocations(work: impl FnOnce()) -> u64 {
    klamm_malloc_count::on_this_thread(work).1
}

#[test]
fn getting_sharing_and_returning_a_buffer() {
    let (_, pool) = pool_of(1024 * KIB);
    let cycle = |len| {
        let mut buffer = pool.try_get(len).unwrap();
        buffer.advance(len);
        let lease = buffer.freeze();
        black_box((lease.clone(), lease.slice(1..), lease.slice_ref(&lease[..1])));
    };
    assert!(allocations(|| cycle(100 * KIB)) > 0);
    assert_eq!(allocations(|| (1..=100 * KIB).step_by(997).for_each(cycle)), 0);
}

#[test]
fn waiting_and_waking_even_for_the_first_time() {
    let (budget, pool) = pool_of(4 * KIB);
    let tasks = [Task::new(), Task::new()];
    let mut held = pool.try_get(KIB);
    let cycle = |_| {
        let (mut get, mut reserve) = (pin!(pool.get(KIB)), pin!(budget.reserve(0)));
        assert!(tasks[0].poll(get.as_mut()).is_none());
        assert!(tasks[1].poll(pin!(budget.reserve(1))).is_none());
        held = None;
        assert!(tasks[1].poll(reserve.as_mut()).is_some());
        held = tasks[0].poll(get);
    };
    assert_eq!(allocations(|| (0..100).for_each(cycle)), 0);
    assert_eq!(tasks.map(|task| task.wakes()), [100, 100]);
}

#[test]
fn returning_evicting_and_trimming_many_buffers() {
    let (budget, pool) = pool_of(4000 * KIB);
    let buffers: Vec<_> = (0..1000).map(|_| pool.try_get(1).unwrap()).collect();
    let shrink = || {
        drop(buffers);
        drop(budget.try_reserve(2000 * KIB));
        assert_eq!(budget.stats().idle, 2000 * KIB);
        pool.trim();
        pool.trim();
    };
    assert_eq!((allocations(shrink), budget.stats().idle), (0, 0));
}

#[test]
fn returning_reusing_and_trimming_objects() {
    let pool = ObjectPool::<String>::new(64 * KIB);
    let fill = || {
        [(); 100].map(|()| {
            let mut text = pool.get();
            text.push_str("some text");
            text
        })
    };
    let first = fill();
    let cycle = || {
        drop(first);
        drop(fill());
        pool.trim();
        pool.trim();
    };
    assert_eq!((allocations(cycle), pool.stats().idle_bytes), (0, 0));
}

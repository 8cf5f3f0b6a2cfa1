//! Which buffer a request gets, and which idle ones are freed.

use klamm_pool::{Budget, BufferPool};

use crate::support::{KIB, pool_of};

#[test]
fn a_buffer_is_written_through_its_spare_part() {
    let (_, pool) = pool_of(64 * KIB);
    let mut buffer = pool.try_get(10).unwrap();
    buffer.extend_from_slice(b"ab");
    assert_eq!(buffer.spare_mut().len(), 4 * KIB - 2);
    buffer.spare_mut()[..3].copy_from_slice(b"cde");
    buffer.advance(3);
    buffer[0] = b'A';
    buffer.truncate(9);
    assert_eq!(&*buffer, b"Abcde");
    buffer.truncate(2);
    assert_eq!(&*buffer, b"Ab");
    buffer.clear();
    assert_eq!(buffer.len(), 0);
}

#[test]
#[should_panic = "4097 bytes do not fit in a buffer with 4096 to spare"]
fn a_buffer_never_grows() {
    pool_of(64 * KIB).1.try_get(10).unwrap().advance(4 * KIB + 1);
}

#[test]
#[should_panic = "larger than isize::MAX"]
fn an_impossible_size_panics() {
    pool_of(64 * KIB).1.try_get(usize::MAX);
}

#[test]
fn a_buffer_is_charged_at_its_rounded_capacity() {
    for (len, kib) in [(0, 4), (4096, 4), (4097, 5), (8193, 10), (100_000, 112), (1 << 20, 1024)] {
        let (budget, pool) = pool_of(1024 * KIB);
        let buffer = pool.try_get(len).unwrap();
        assert_eq!((buffer.capacity(), budget.stats().in_use), (kib * KIB, kib * KIB));
    }
}

#[test]
fn reuse_is_best_fit_then_warmest_first() {
    let (_, pool) = pool_of(1024 * KIB);
    let buffers = [8, 16, 16, 32].map(|kib| pool.try_get(kib * KIB).unwrap());
    let expected = [2, 1, 3].map(|index| buffers[index].as_ptr());
    drop(buffers);
    pool.trim();

    let reused = [9 * KIB; 3].map(|len| pool.try_get(len).unwrap());
    assert_eq!(reused.each_ref().map(|buffer| buffer.as_ptr()), expected);
}

#[test]
fn a_far_larger_buffer_is_reused_only_while_the_budget_is_relaxed() {
    let (budget, pool) = pool_of(256 * KIB);
    drop(pool.try_get(64 * KIB));
    let _up_to_half = budget.try_reserve(64 * KIB).unwrap();
    assert_eq!(pool.try_get(1).unwrap().capacity(), 64 * KIB);

    let _past_half = budget.try_reserve(1).unwrap();
    assert_eq!(pool.try_get(32 * KIB).unwrap().capacity(), 64 * KIB);
    assert_eq!(pool.try_get(28 * KIB).unwrap().capacity(), 28 * KIB);
}

#[test]
fn headroom_is_left_to_other_pools() {
    let (budget, second) = pool_of(16 * KIB);
    let first = BufferPool::builder(&budget).headroom(4 * KIB).build();
    let _input = first.try_get(12 * KIB).unwrap();
    assert!(first.try_get(1).is_none());
    assert!(second.try_get(4 * KIB).is_some());
}

#[test]
fn idle_buffers_of_other_pools_are_evicted_coldest_first_and_never_reused() {
    let (budget, pool) = pool_of(24 * KIB);
    let other = BufferPool::new(&budget);
    drop([16, 8].map(|kib| other.try_get(kib * KIB)));

    let _buffer = pool.try_get(8 * KIB).unwrap();
    assert_eq!((pool.stats().hits, other.stats().idle_bytes), (0, 8 * KIB));
    let _reservation = budget.try_reserve(8 * KIB + 1).unwrap();
    assert_eq!(budget.stats().idle, 0);
}

#[test]
fn what_can_never_fit_is_the_one_overdraft() {
    let (budget, pool) = pool_of(16 * KIB);
    let overdraft = pool.try_get(100_001).unwrap().freeze();
    let stats = budget.stats();
    assert_eq!(overdraft.capacity(), 100_001);
    assert_eq!((stats.in_use, stats.overdrawn, stats.peak), (0, 100_001, 100_001));
    assert!(pool.try_get(100_001).is_none());
    assert!(BufferPool::new(&budget).try_get(100_001).is_some());

    drop(overdraft);
    assert_eq!((budget.stats().overdrawn, budget.stats().idle), (0, 0));
    assert!(pool.try_get(100_001).is_some());
}

#[test]
fn a_request_that_only_rounding_takes_past_the_ceiling_is_granted() {
    for (limit, len) in [(9 * KIB, 8 * KIB + 1), (100, 1), (0, 0)] {
        assert_eq!(pool_of(limit).1.try_get(len).unwrap().capacity(), len);
    }
}

#[test]
fn a_large_request_overdraws_only_when_it_does_not_fit() {
    let budget = Budget::new(16 * KIB);
    let pool = BufferPool::builder(&budget).overdraft_above(8 * KIB).build();
    let _fits = pool.try_get(12 * KIB).unwrap();
    assert_eq!(budget.stats().overdrawn, 0);
    assert!(pool.try_get(8 * KIB).is_none());
    assert_eq!(pool.try_get(8 * KIB + 1).unwrap().capacity(), 8 * KIB + 1);
}

#[test]
fn trim_keeps_a_buffer_only_for_requests_that_suit_it() {
    for (capacity, len, kept) in
        [(64 * KIB, 16 * KIB, true), (64 * KIB, 16 * KIB - 1, false), (4 * KIB, 1, true)]
    {
        let (_, pool) = pool_of(1024 * KIB);
        drop(pool.try_get(capacity));
        pool.trim();
        drop(pool.try_get(len));
        pool.trim();
        assert_eq!((pool.stats().hits, pool.stats().idle_bytes > 0), (1, kept));
        pool.trim();
        assert_eq!(pool.stats().idle_bytes, 0);
    }
}

#[test]
fn a_buffer_that_was_out_during_a_trim_survives_the_next() {
    let (_, pool) = pool_of(64 * KIB);
    let buffer = pool.try_get(8 * KIB);
    pool.trim();
    drop(buffer);
    pool.trim();
    assert_eq!(pool.stats().idle_bytes, 8 * KIB);
}

#[test]
fn a_dropped_pool_keeps_nothing() {
    let (budget, pool) = pool_of(64 * KIB);
    let late = pool.try_get(KIB).unwrap().freeze();
    drop(pool.try_get(KIB));
    drop(pool.clone());
    assert_eq!(budget.stats().idle, 4 * KIB);
    drop(pool);
    assert_eq!(budget.stats().idle, 0);

    let successor = BufferPool::new(&budget);
    drop(late);
    assert_eq!((budget.stats().in_use, budget.stats().idle), (0, 0));
    assert_eq!(successor.stats(), Default::default());
}

#[test]
fn freeing_thousands_of_buffers_takes_little_stack() {
    let (budget, pool) = pool_of(usize::MAX);
    drop((0..10_000).map(|_| pool.try_get(1).unwrap()).collect::<Vec<_>>());
    let thread = std::thread::Builder::new().stack_size(64 * KIB);
    thread.spawn(|| drop(pool)).unwrap().join().unwrap();
    assert_eq!(budget.stats().idle, 0);
}

#[test]
fn a_budget_that_stops_pooling_keeps_no_buffer_though_its_pool_lives() {
    let (budget, pool) = pool_of(64 * KIB);
    let [returned, held] = [KIB, 8 * KIB].map(|len| pool.try_get(len).unwrap());
    drop(returned);
    budget.stop_pooling();
    assert_eq!((budget.stats().in_use, budget.stats().idle), (8 * KIB, 0));
    drop(held);
    assert_eq!((budget.stats().in_use, budget.stats().idle), (0, 0));
}

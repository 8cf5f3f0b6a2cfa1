//! Every interleaving of the races that matter.
//!
//! Run with `RUSTFLAGS="--cfg loom" cargo test -p klamm-pool --test loom --release`.
#![cfg(loom)]

use klamm_pool::{Budget, BufferPool, ObjectPool};
use loom::future::block_on;
use loom::{model, thread};

const PAGE: usize = 4096;

fn pool_of(limit: usize) -> (Budget, BufferPool) {
    let budget = Budget::new(limit);
    let pool = BufferPool::new(&budget);
    (budget, pool)
}

#[test]
fn racing_last_drops_return_the_buffer_once() {
    model(|| {
        let (budget, pool) = pool_of(PAGE);
        let lease = pool.try_get(1).unwrap().freeze();
        let other = lease.clone();
        let thread = thread::spawn(move || drop(other.slice(..)));
        drop(lease);
        thread.join().unwrap();

        let stats = budget.stats();
        assert_eq!((stats.in_use, stats.idle, stats.releases), (0, PAGE, 1));
    });
}

// A lost wake-up leaves `block_on` asleep, which loom reports as a deadlock.
#[test]
fn a_waiting_request_sees_a_returned_buffer() {
    model(|| {
        let (_, pool) = pool_of(PAGE);
        let held = pool.try_get(1).unwrap();
        let thread = thread::spawn(move || drop(held));
        drop(block_on(pool.get(1)));
        thread.join().unwrap();
    });
}

#[test]
fn a_waiting_reservation_sees_the_second_of_two_releases() {
    model(|| {
        let budget = Budget::new(2);
        let held = [budget.try_reserve(1), budget.try_reserve(1)];
        let thread = thread::spawn(move || drop(held));
        drop(block_on(budget.reserve(2)));
        thread.join().unwrap();
    });
}

#[test]
fn overdrafts_take_turns() {
    model(|| {
        let (budget, pool) = pool_of(PAGE);
        let other = pool.clone();
        let thread = thread::spawn(move || drop(block_on(other.get(2 * PAGE))));
        drop(block_on(pool.get(2 * PAGE)));
        thread.join().unwrap();

        let stats = budget.stats();
        assert_eq!((stats.peak, stats.overdrawn, stats.releases), (2 * PAGE, 0, 2));
    });
}

#[test]
fn two_pools_never_pass_the_limit() {
    fn borrow(budget: &Budget, pool: &BufferPool) {
        let _buffer = pool.try_get(2 * PAGE);
        let stats = budget.stats();
        assert!(stats.in_use + stats.idle <= stats.limit);
    }

    model(|| {
        let (budget, pool) = pool_of(3 * PAGE);
        let other = (budget.clone(), BufferPool::new(&budget));
        let thread = thread::spawn(move || borrow(&other.0, &other.1));
        borrow(&budget, &pool);
        thread.join().unwrap();
        assert_eq!(budget.stats().peak, 2 * PAGE);
    });
}

#[test]
fn a_return_that_races_the_pools_drop_leaves_nothing() {
    model(|| {
        let (budget, pool) = pool_of(PAGE);
        let buffer = pool.try_get(1).unwrap();
        let thread = thread::spawn(move || drop(buffer));
        drop(pool);
        thread.join().unwrap();
        assert_eq!((budget.stats().in_use, budget.stats().idle), (0, 0));
    });
}

#[test]
fn an_object_is_cleared_before_another_thread_gets_it() {
    model(|| {
        let pool = ObjectPool::<String>::new(PAGE);
        let mut text = pool.get();
        text.push_str("left over");
        let thread = thread::spawn(move || drop(text));
        pool.trim();
        assert_eq!(*pool.get(), "");
        thread.join().unwrap();
    });
}

//! Waiting for room, and being woken.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use klamm_pool::BufferPool;

use crate::support::{KIB, Task, pool_of};

#[test]
fn a_release_wakes_each_waiting_task_once() {
    let (budget, pool) = pool_of(8 * KIB);
    let held = pool.try_get(8 * KIB);
    let (getter, reserver) = (Task::new(), Task::new());
    let (mut get, mut reserve) = (pin!(pool.get(KIB)), pin!(budget.reserve(KIB)));
    for _ in 0..3 {
        assert!(getter.poll(get.as_mut()).is_none());
        assert!(reserver.poll(reserve.as_mut()).is_none());
    }
    assert_eq!((getter.wakes(), reserver.wakes()), (0, 0));

    drop(held);
    assert_eq!((getter.wakes(), reserver.wakes()), (1, 1));
    assert_eq!(reserver.poll(reserve).unwrap().unwrap().bytes(), KIB);
    assert!(getter.poll(get).is_some());
}

#[test]
fn every_kind_of_release_wakes() {
    let (budget, pool) = pool_of(4 * KIB);
    let check = |held: Box<dyn Send>, len| {
        let (task, releases) = (Task::new(), budget.stats().releases);
        let mut get = pin!(pool.get(len));
        assert!(task.poll(get.as_mut()).is_none());
        drop(held);
        assert_eq!((task.wakes(), budget.stats().releases), (1, releases + 1));
        assert!(task.poll(get).is_some());
    };
    check(Box::new(budget.try_reserve(1)), KIB);
    check(Box::new(pool.try_get(KIB).unwrap().freeze()), KIB);
    check(Box::new(pool.try_get(8 * KIB)), 8 * KIB);
    let from_a_dropped_pool = BufferPool::new(&budget).try_get(KIB);
    check(Box::new(from_a_dropped_pool), KIB);
}

#[test]
fn a_cancelled_wait_holds_nothing_and_swallows_no_wake_up() {
    let (budget, pool) = pool_of(4 * KIB);
    let held = pool.try_get(KIB);
    let (mut cancelled, mut patient) = (Box::pin(pool.get(KIB)), pin!(pool.get(KIB)));
    let task = Task::new();
    assert!(Task::new().poll(cancelled.as_mut()).is_none());
    assert!(task.poll(patient.as_mut()).is_none());

    drop((held, cancelled));
    assert_eq!((budget.stats().in_use, task.wakes()), (0, 1));
    assert!(task.poll(patient).is_some());
}

#[test]
fn a_reservation_past_the_limit_fails_at_once() {
    let (budget, _) = pool_of(100);
    let error = Task::new().poll(pin!(budget.reserve(101))).unwrap().unwrap_err();
    assert_eq!(error.to_string(), "101 bytes can never fit in a memory budget of 100");

    let _all = Task::new().poll(pin!(budget.reserve(100))).unwrap().unwrap();
    assert!(budget.try_reserve(usize::MAX).is_none());
}

#[test]
fn a_waker_may_use_the_budget() {
    struct Inline(BufferPool);

    impl Wake for Inline {
        fn wake(self: Arc<Self>) {
            let waker = Waker::from(self.clone());
            drop(self.0.poll_get(&mut Context::from_waker(&waker), 8 * KIB));
        }
    }

    let (budget, pool) = pool_of(8 * KIB);
    let (first, second) = (budget.try_reserve(1), budget.try_reserve(1));
    Arc::new(Inline(pool.clone())).wake();
    // The waker queues up again. Waking it until the queue is empty would never end.
    drop(first);
    assert_eq!(pool.stats().misses, 0);
    drop(second);
    assert_eq!(pool.stats().misses, 1);
}

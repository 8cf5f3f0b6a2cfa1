//! However a holder ends, the very thing it held is lent again, cleared.
//!
//! `malloc` also hands out a freed address again, so each test checks the count of hits as well.

use std::future::pending;
use std::panic::{AssertUnwindSafe, catch_unwind};

use klamm_pool::ObjectPool;

use crate::support::{KIB, Task, pool_of};

fn normal<T>(held: T) {
    drop(held);
}

fn error<T>(held: T) {
    let work = || {
        let held = held;
        "not a number".parse::<u8>().map(|_| held)
    };
    assert!(work().is_err());
}

fn panic<T>(held: T) {
    let work = AssertUnwindSafe(|| {
        let _held = held;
        panic!("on purpose");
    });
    catch_unwind(work).unwrap_err();
}

fn cancelled<T>(held: T) {
    let mut future = Box::pin(async {
        pending::<()>().await;
        held
    });
    assert!(Task::new().poll(future.as_mut()).is_none());
}

macro_rules! on_each_path {
    ($($end:ident),*) => {$(
        mod $end {
            #[test]
            fn object() {
                super::object_returns(super::$end);
            }

            #[test]
            fn buffer() {
                super::bytes_return(super::$end);
            }

            #[test]
            fn lease() {
                super::bytes_return(|buffer| super::$end(buffer.freeze().slice(1..)));
            }
        }
    )*};
}

on_each_path!(normal, error, panic, cancelled);

fn object_returns(end: fn(klamm_pool::Pooled<Vec<u32>>)) {
    let pool = ObjectPool::<Vec<u32>>::new(KIB);
    let mut list = pool.get();
    list.extend(0..100);
    let identity = (list.as_ptr(), list.capacity());
    end(list);

    let list = pool.get();
    assert_eq!((list.as_ptr(), list.capacity()), identity);
    assert!(list.is_empty());
    assert_eq!((pool.stats().hits, pool.stats().misses), (1, 1));
}

fn bytes_return(end: fn(klamm_pool::Buffer)) {
    let (budget, pool) = pool_of(4 * KIB);
    let mut buffer = pool.try_get(100).unwrap();
    buffer.extend_from_slice(b"left over");
    let address = buffer.as_ptr();
    end(buffer);
    assert_eq!((budget.stats().in_use, budget.stats().releases), (0, 1));

    let buffer = pool.try_get(100).unwrap();
    assert_eq!(buffer.as_ptr(), address);
    assert!(buffer.is_empty());
    assert_eq!((pool.stats().hits, pool.stats().misses), (1, 1));
}

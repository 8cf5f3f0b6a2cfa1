//! Sharing and slicing a frozen buffer.

use std::thread;

use klamm_pool::{Budget, Buffer, BufferPool, Lease, ObjectPool, Pooled, Reservation};

use crate::support::{KIB, pool_of};

fn digits() -> (Budget, Lease) {
    let (budget, pool) = pool_of(4 * KIB);
    let mut buffer = pool.try_get(10).unwrap();
    buffer.extend_from_slice(b"0123456789");
    (budget, buffer.freeze())
}

#[test]
fn slices_are_relative_and_pin_the_whole_buffer() {
    let (budget, whole) = digits();
    let middle = whole.slice(2..8);
    assert_eq!(&*middle.slice(1..=2), b"34");
    assert_eq!(&*middle.slice(6..), b"");
    assert_eq!(&*middle.slice_ref(&[]), b"");

    let tail = middle.slice_ref(&middle[4..]);
    drop((whole, middle));
    assert_eq!((&*tail, tail.capacity()), (&b"67"[..], 4 * KIB));
    assert_eq!((budget.stats().in_use, budget.stats().releases), (4 * KIB, 0));
    drop(tail);
    assert_eq!((budget.stats().in_use, budget.stats().releases), (0, 1));
}

#[test]
#[should_panic = "out of range"]
fn a_slice_cannot_reach_the_spare_part() {
    let _ = digits().1.slice(..11);
}

#[test]
#[should_panic = "not part of this lease"]
fn a_borrowed_slice_cannot_start_before_the_lease() {
    let (_, whole) = digits();
    let _ = whole.slice(2..8).slice_ref(&whole[1..3]);
}

#[test]
#[should_panic = "not part of this lease"]
fn a_borrowed_slice_cannot_end_after_the_lease() {
    let (_, whole) = digits();
    let _ = whole.slice(2..8).slice_ref(&whole[7..9]);
}

#[test]
fn threads_share_a_lease_and_return_it_once() {
    let (budget, lease) = digits();
    thread::scope(|scope| {
        for lease in vec![lease; 8] {
            scope.spawn(move || assert_eq!(&*lease.slice(7..), b"789"));
        }
    });
    assert_eq!((budget.stats().in_use, budget.stats().releases), (0, 1));
}

#[test]
fn everything_can_move_into_a_task() {
    fn shareable<T: Send + Sync + 'static>() {}
    fn sendable(_: impl Send) {}

    shareable::<(Budget, Reservation, BufferPool, Buffer, Lease)>();
    shareable::<(ObjectPool<String>, Pooled<String>)>();
    let (budget, pool) = pool_of(KIB);
    sendable((budget.reserve(1), pool.get(1)));
}

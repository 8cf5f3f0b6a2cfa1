//! A task to poll futures with, and other small helpers.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use klamm_pool::{Budget, BufferPool};

pub(crate) const KIB: usize = 1024;

pub(crate) fn pool_of(limit: usize) -> (Budget, BufferPool) {
    let budget = Budget::new(limit);
    let pool = BufferPool::new(&budget);
    (budget, pool)
}

/// Counts how often it is woken.
pub(crate) struct Task {
    wakes: Arc<Wakes>,
    waker: Waker,
}

struct Wakes(AtomicUsize);

impl Task {
    pub(crate) fn new() -> Self {
        let wakes = Arc::new(Wakes(AtomicUsize::new(0)));
        Self { waker: wakes.clone().into(), wakes }
    }

    pub(crate) fn poll<T>(&self, future: Pin<&mut impl Future<Output = T>>) -> Option<T> {
        match future.poll(&mut Context::from_waker(&self.waker)) {
            Poll::Ready(output) => Some(output),
            Poll::Pending => None,
        }
    }

    pub(crate) fn wakes(&self) -> usize {
        self.wakes.0.load(Ordering::Relaxed)
    }
}

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

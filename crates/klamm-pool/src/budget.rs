//! One limit in bytes, shared by buffer pools and reservations.

use std::fmt;
use std::future::poll_fn;
use std::task::{Poll, Waker};

use crate::block::Block;
use crate::ledger::Ledger;
use crate::stats::BudgetStats;
use crate::sync::{self, Arc, Mutex, MutexGuard};

/// A limit on the bytes that [`BufferPool`](crate::BufferPool)s and [`Reservation`]s hold between
/// them, in use or idle. Clones share it.
///
/// Waiting is not first come, first served: every release wakes every waiting task, and whatever
/// fits is granted. A queue would stop small requests, whose holders often have to finish before
/// the large one at its head can fit.
#[derive(Clone)]
pub struct Budget {
    ledger: Arc<Mutex<Ledger>>,
}

impl Budget {
    /// A budget of `limit_bytes`. Buffers are allocated only when they are asked for.
    pub fn new(limit_bytes: usize) -> Self {
        Self { ledger: Arc::new(Mutex::new(Ledger::new(limit_bytes))) }
    }

    /// The limit, in bytes.
    pub fn limit(&self) -> usize {
        self.stats().limit
    }

    /// What is held now.
    pub fn stats(&self) -> BudgetStats {
        self.lock().stats()
    }

    /// Frees every idle buffer, and from now on each buffer as it returns. It is for an owner that
    /// shuts down while others still hold its pools or buffers.
    pub fn stop_pooling(&self) {
        let idle = self.lock().stop_pooling();
        drop(idle);
    }

    /// Charges `bytes` of memory that lives elsewhere, if they fit now. Idle buffers make way.
    pub fn try_reserve(&self, bytes: usize) -> Option<Reservation> {
        self.reserve_or_wait(bytes, None)
    }

    /// Like [`try_reserve`](Self::try_reserve), but waits for room.
    ///
    /// Cancel safe: nothing is charged until the poll that returns the reservation.
    ///
    /// # Errors
    /// If `bytes` is more than the limit.
    pub async fn reserve(&self, bytes: usize) -> Result<Reservation, NeverFits> {
        let limit = self.limit();
        if bytes > limit {
            return Err(NeverFits { bytes, limit });
        }
        poll_fn(|cx| match self.reserve_or_wait(bytes, Some(cx.waker())) {
            Some(reservation) => Poll::Ready(Ok(reservation)),
            None => Poll::Pending,
        })
        .await
    }

    fn reserve_or_wait(&self, bytes: usize, waker: Option<&Waker>) -> Option<Reservation> {
        let evicted = self.ask(waker, |ledger| ledger.reserve(bytes))?;
        drop(evicted);
        Some(Reservation { budget: self.clone(), bytes })
    }

    /// Makes a request. A refusal registers `waker` under the same lock, so no release is missed.
    pub(crate) fn ask<T>(
        &self,
        waker: Option<&Waker>,
        request: impl FnOnce(&mut Ledger) -> Option<T>,
    ) -> Option<T> {
        let mut ledger = self.lock();
        let granted = request(&mut ledger);
        if let (None, Some(waker)) = (&granted, waker) {
            ledger.add_waiter(waker);
        }
        granted
    }

    /// Gives up one reference to a block. The last one returns it to its pool.
    pub(crate) fn give_back(&self, mut block: Arc<Block>) {
        let mut ledger = self.lock();
        if Arc::get_mut(&mut block).is_none() {
            // Under the lock, or two racing drops could each see the other's reference.
            drop(block);
            return;
        }
        let Some(class) = block.class else {
            // Freed before it is repaid, so that the next overdraft cannot overlap this one.
            let pool = block.pool;
            drop(ledger);
            drop(block);
            return self.credit(|ledger| ledger.repay(pool));
        };
        let orphan = ledger.take_back(block, class);
        let waiters = ledger.waiter_count();
        drop(ledger);
        drop(orphan);
        self.wake(waiters);
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Ledger> {
        sync::lock(&self.ledger)
    }

    fn credit(&self, release: impl FnOnce(&mut Ledger)) {
        let mut ledger = self.lock();
        release(&mut ledger);
        let waiters = ledger.waiter_count();
        drop(ledger);
        self.wake(waiters);
    }

    /// Wakes the `count` tasks that were waiting at a release, and none that queue up again.
    /// A waker may use the budget, so each runs unlocked; taking them singly needs no second list.
    fn wake(&self, count: usize) {
        for _ in 0..count {
            let Some(waker) = self.lock().pop_waiter() else { return };
            waker.wake();
        }
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Budget").field(&self.stats()).finish()
    }
}

/// Bytes charged to a [`Budget`] until this is dropped.
#[must_use = "dropping a reservation releases it"]
pub struct Reservation {
    budget: Budget,
    bytes: usize,
}

impl Reservation {
    /// How much is charged.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.credit(|ledger| ledger.release(self.bytes));
    }
}

impl fmt::Debug for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reservation").field("bytes", &self.bytes).finish()
    }
}

/// A reservation is larger than the whole budget, so waiting would not help.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{bytes} bytes can never fit in a memory budget of {limit}")]
#[non_exhaustive]
pub struct NeverFits {
    /// What was asked for.
    pub bytes: usize,
    /// The budget's limit.
    pub limit: usize,
}

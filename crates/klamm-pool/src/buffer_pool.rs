//! Byte buffers, reused within a budget.

use std::fmt;
use std::future::poll_fn;
use std::task::{Context, Poll, Waker};

use crate::block::Block;
use crate::budget::Budget;
use crate::buffer::Buffer;
use crate::class::Class;
use crate::ledger::{Grant, PoolId, Terms};
use crate::shelf::Shelf;
use crate::stats::PoolStats;
use crate::sync::Arc;

/// Lends [`Buffer`]s, charged to a [`Budget`] at their capacity. Clones share the pool.
///
/// The pool's *ceiling* is the budget's limit less the pool's
/// [`headroom`](BufferPoolBuilder::headroom). A request gets the first of these that is possible:
///
/// 1. The pool's smallest idle buffer that is large enough, the last one returned among equals, if
///    the budget's bytes in use stay under the ceiling. For a buffer of more than twice the size
///    that a new one would have, they must stay under half the ceiling.
/// 2. A new buffer, if they stay under the ceiling. Idle buffers of any pool are freed to make room.
/// 3. The pool's one overdraft, if the request can never fit under the ceiling or is larger than
///    [`overdraft_above`](BufferPoolBuilder::overdraft_above). It has the exact size, lies outside
///    the limit, and is freed when it returns.
///
/// Otherwise it waits. So any request is granted once enough has been returned, and a caller that
/// takes sizes from untrusted input must cap them itself.
///
/// Dropping the last handle frees the idle buffers, and each buffer that returns afterwards.
#[derive(Clone)]
pub struct BufferPool {
    shared: Arc<Shared>,
}

struct Shared {
    budget: Budget,
    id: PoolId,
    terms: Terms,
}

impl BufferPool {
    /// A pool that may use the whole of `budget`.
    pub fn new(budget: &Budget) -> Self {
        Self::builder(budget).build()
    }

    /// A pool on `budget` with other settings.
    pub fn builder(budget: &Budget) -> BufferPoolBuilder {
        BufferPoolBuilder { budget: budget.clone(), headroom: 0, overdraft_above: usize::MAX }
    }

    /// An empty buffer with room for at least `len` bytes, if one can be had now.
    ///
    /// # Panics
    /// If `len`, rounded up, is more than `isize::MAX`.
    pub fn try_get(&self, len: usize) -> Option<Buffer> {
        self.get_or_wait(len, None)
    }

    /// Like [`try_get`](Self::try_get), but a refusal wakes the task at the budget's next release.
    pub fn poll_get(&self, cx: &mut Context<'_>, len: usize) -> Poll<Buffer> {
        self.get_or_wait(len, Some(cx.waker())).map_or(Poll::Pending, Poll::Ready)
    }

    /// Like [`try_get`](Self::try_get), but waits for room.
    ///
    /// Cancel safe: nothing is charged until the poll that returns the buffer. The budget keeps a
    /// cancelled task's waker until the next release.
    pub async fn get(&self, len: usize) -> Buffer {
        poll_fn(|cx| self.poll_get(cx, len)).await
    }

    /// The hits and misses so far, and what is held now.
    pub fn stats(&self) -> PoolStats {
        self.shared.budget.lock().pool_stats(self.shared.id)
    }

    /// Frees the idle buffers that were not needed since the previous call. Call it periodically.
    ///
    /// A buffer was needed if it was out for a request of at least a quarter of its capacity, or
    /// for any request if it has the smallest capacity. Never allocates.
    pub fn trim(&self) {
        let unneeded = self.shared.budget.lock().trim(self.shared.id);
        drop(unneeded);
    }

    fn get_or_wait(&self, len: usize, waker: Option<&Waker>) -> Option<Buffer> {
        let Shared { ref budget, id, terms } = *self.shared;
        let class = Class::holding(len).expect("a buffer cannot be larger than isize::MAX");
        let block = match budget.ask(waker, |ledger| ledger.lend(id, terms, len, class))? {
            Grant::Reuse(block) => block,
            Grant::Allocate { class, evicted } => {
                drop(evicted);
                Block::allocate(id, Some(class), len)
            }
            Grant::Overdraft => Block::allocate(id, None, len),
        };
        Some(Buffer::new(block, len, budget.clone()))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let idle = self.budget.lock().close(self.id);
        drop(idle);
    }
}

impl fmt::Debug for BufferPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BufferPool").field(&self.stats()).finish()
    }
}

/// The settings of a [`BufferPool`].
#[derive(Debug, Clone)]
#[must_use]
pub struct BufferPoolBuilder {
    budget: Budget,
    headroom: usize,
    overdraft_above: usize,
}

impl BufferPoolBuilder {
    /// Leaves the last `bytes` of the budget to others. The default is none.
    ///
    /// Give headroom to the first stage of a pipeline. Otherwise it can fill the budget with input
    /// that the second stage has no memory to work off.
    pub fn headroom(mut self, bytes: usize) -> Self {
        self.headroom = bytes;
        self
    }

    /// Lets a request for more than `bytes` take the overdraft when it does not fit at the moment.
    /// By default only a request that can never fit does, and those always may.
    ///
    /// For the second stage of a pipeline, set it to what the first one's headroom is sure to hold:
    /// a larger request might wait for memory that only its own completion would release.
    pub fn overdraft_above(mut self, bytes: usize) -> Self {
        self.overdraft_above = bytes;
        self
    }

    /// Makes the pool.
    pub fn build(self) -> BufferPool {
        let Self { budget, headroom, overdraft_above } = self;
        let terms = Terms { ceiling: budget.limit().saturating_sub(headroom), overdraft_above };
        let shelf = Shelf::new();
        let id = budget.lock().open(shelf);
        BufferPool { shared: Arc::new(Shared { budget, id, terms }) }
    }
}

//! Who holds how much of a budget, and who gets what next.
//!
//! The ledger only decides. Allocating, freeing and waking are left to its callers, who do them
//! after they have unlocked it.

use std::collections::VecDeque;
use std::task::Waker;

use crate::block::{Block, Stack};
use crate::class::Class;
use crate::shelf::Shelf;
use crate::stats::{BudgetStats, PoolStats};
use crate::sync::Arc;

/// The first wait can come long after warm-up, so room for this many tasks is made up front.
const EXPECTED_WAITERS: usize = 64;

pub(crate) struct Ledger {
    limit: usize,
    in_use: usize,
    overdrawn: usize,
    peak: usize,
    releases: u64,
    keeps_idle: bool,
    shelves: Vec<Shelf>,
    waiters: VecDeque<Waker>,
}

/// The index of a pool's shelf.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PoolId(usize);

/// What a pool may ask of the budget.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Terms {
    pub(crate) ceiling: usize,
    pub(crate) overdraft_above: usize,
}

/// A request that has been charged.
pub(crate) enum Grant {
    Reuse(Arc<Block>),
    Allocate { class: Class, evicted: Stack },
    Overdraft,
}

impl Ledger {
    pub(crate) fn new(limit: usize) -> Self {
        let waiters = VecDeque::with_capacity(EXPECTED_WAITERS);
        Self {
            limit,
            in_use: 0,
            overdrawn: 0,
            peak: 0,
            releases: 0,
            keeps_idle: true,
            shelves: Vec::new(),
            waiters,
        }
    }

    pub(crate) fn stats(&self) -> BudgetStats {
        let Self { limit, in_use, overdrawn, peak, releases, .. } = *self;
        let (idle, waiting) = (self.idle(), self.waiters.len());
        BudgetStats { limit, in_use, idle, overdrawn, peak, releases, waiting }
    }

    pub(crate) fn pool_stats(&self, pool: PoolId) -> PoolStats {
        self.shelves[pool.0].stats
    }

    pub(crate) fn open(&mut self, shelf: Shelf) -> PoolId {
        if let Some(index) = self.shelves.iter().position(Shelf::is_vacant) {
            self.shelves[index] = shelf;
            return PoolId(index);
        }
        self.shelves.push(shelf);
        PoolId(self.shelves.len() - 1)
    }

    pub(crate) fn trim(&mut self, pool: PoolId) -> Stack {
        self.shelves[pool.0].trim()
    }

    pub(crate) fn close(&mut self, pool: PoolId) -> Stack {
        self.shelves[pool.0].close()
    }

    pub(crate) fn stop_pooling(&mut self) -> Stack {
        self.keeps_idle = false;
        self.evict(self.idle())
    }

    /// Decides on a request for `len` bytes, which round up to `class`. `None` means wait.
    pub(crate) fn lend(
        &mut self,
        pool: PoolId,
        terms: Terms,
        len: usize,
        class: Class,
    ) -> Option<Grant> {
        let grant = if let Some(block) = self.reuse(pool, terms, class) {
            Grant::Reuse(block)
        } else if self.fits(class.capacity(), terms.ceiling) {
            let evicted = self.charge(class.capacity());
            self.shelves[pool.0].stats.record_miss(class.capacity());
            Grant::Allocate { class, evicted }
        } else {
            self.overdraw(pool, terms, len, class)?
        };
        self.record_peak();
        Some(grant)
    }

    /// Credits a block that nothing else refers to. Hands it back if it is not to be kept.
    pub(crate) fn take_back(&mut self, block: Arc<Block>, class: Class) -> Option<Arc<Block>> {
        self.release(class.capacity());
        let shelf = &mut self.shelves[block.pool.0];
        shelf.stats.in_use_bytes -= class.capacity();
        if !shelf.open || !self.keeps_idle {
            return Some(block);
        }
        shelf.put(class, block, self.releases);
        None
    }

    /// Ends the pool's overdraft.
    pub(crate) fn repay(&mut self, pool: PoolId) {
        let shelf = &mut self.shelves[pool.0];
        let bytes = shelf.overdraft.take().unwrap_or(0);
        shelf.stats.in_use_bytes -= bytes;
        self.overdrawn -= bytes;
        self.releases += 1;
    }

    /// Charges memory that lives elsewhere, and gives the blocks that had to go. `None` means wait.
    pub(crate) fn reserve(&mut self, bytes: usize) -> Option<Stack> {
        let evicted = self.fits(bytes, self.limit).then(|| self.charge(bytes))?;
        self.record_peak();
        Some(evicted)
    }

    pub(crate) fn release(&mut self, bytes: usize) {
        self.in_use -= bytes;
        self.releases += 1;
    }

    pub(crate) fn add_waiter(&mut self, waker: &Waker) {
        if !self.waiters.iter().any(|waiter| waiter.will_wake(waker)) {
            self.waiters.push_back(waker.clone());
        }
    }

    pub(crate) fn waiter_count(&self) -> usize {
        self.waiters.len()
    }

    pub(crate) fn pop_waiter(&mut self) -> Option<Waker> {
        self.waiters.pop_front()
    }

    fn reuse(&mut self, pool: PoolId, terms: Terms, wanted: Class) -> Option<Arc<Block>> {
        let class = self.shelves[pool.0].best_fit(wanted)?;
        let capacity = class.capacity();
        // A block far too large saves an allocation, but is worth it only while bytes are plenty.
        let close_fit = capacity <= 2 * wanted.capacity();
        if !self.fits(capacity, if close_fit { terms.ceiling } else { terms.ceiling / 2 }) {
            return None;
        }
        let shelf = &mut self.shelves[pool.0];
        let block = shelf.take(class)?;
        shelf.stats.record_hit(capacity);
        self.in_use += capacity;
        Some(block)
    }

    fn overdraw(&mut self, pool: PoolId, terms: Terms, len: usize, class: Class) -> Option<Grant> {
        let shelf = &mut self.shelves[pool.0];
        let never_fits = class.capacity() > terms.ceiling;
        if shelf.overdraft.is_some() || !(never_fits || len > terms.overdraft_above) {
            return None;
        }
        shelf.overdraft = Some(len);
        shelf.stats.record_miss(len);
        self.overdrawn += len;
        Some(Grant::Overdraft)
    }

    /// Charges bytes that fit under the limit, and evicts idle blocks until all fits again.
    fn charge(&mut self, bytes: usize) -> Stack {
        self.in_use += bytes;
        self.evict(self.idle().saturating_sub(self.limit - self.in_use))
    }

    /// Takes out at least `excess` idle bytes, the coldest first.
    fn evict(&mut self, mut excess: usize) -> Stack {
        let mut evicted = Stack::default();
        while excess > 0 {
            let (pool, class) = self.coldest().expect("the excess is idle bytes");
            while excess > 0
                && let Some(block) = self.shelves[pool.0].take(class)
            {
                excess = excess.saturating_sub(class.capacity());
                evicted.push(block);
            }
        }
        evicted
    }

    /// The class, over all pools, whose idle blocks have gone unused the longest.
    fn coldest(&self) -> Option<(PoolId, Class)> {
        let stocked = self.shelves.iter().enumerate().flat_map(|(index, shelf)| {
            shelf.stocked().map(move |(class, last_return)| (PoolId(index), class, last_return))
        });
        stocked.min_by_key(|&(.., last_return)| last_return).map(|(pool, class, _)| (pool, class))
    }

    fn fits(&self, bytes: usize, ceiling: usize) -> bool {
        self.in_use.checked_add(bytes).is_some_and(|total| total <= ceiling)
    }

    fn idle(&self) -> usize {
        self.shelves.iter().map(|shelf| shelf.stats.idle_bytes).sum()
    }

    fn record_peak(&mut self) {
        self.peak = self.peak.max(self.in_use.saturating_add(self.overdrawn));
    }
}

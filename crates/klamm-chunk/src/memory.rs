//! How one budget is shared between input and decoding.

use klamm_pool::{Budget, BufferPool, PoolStats};

/// One budget over input as it arrived, inflated bytes, record tables and the chunks that hold them.
///
/// Input may fill three quarters of it. The rest is kept for decoding, so queued input can always
/// be worked off. One input buffer and one inflated batch that are too large to be sure of their
/// share may each exceed the budget for as long as they live. Clones share the budget.
#[derive(Debug, Clone)]
pub struct Memory {
    budget: Budget,
    input: BufferPool,
    pages: BufferPool,
    scratch: BufferPool,
}

impl Memory {
    /// The default limit, 64 MiB: room for several full replies from each of a few brokers.
    pub const DEFAULT_LIMIT: usize = 64 << 20;
    /// The smallest limit, 1 MiB. Below it, requests would be too small to be worth making.
    pub const MIN_LIMIT: usize = 1 << 20;

    /// A budget of `limit` bytes, or of [`MIN_LIMIT`](Self::MIN_LIMIT) if that is more.
    pub fn new(limit: usize) -> Self {
        let budget = Budget::new(limit.max(Self::MIN_LIMIT));
        let reserve = reserve(&budget);
        // Above half of a share, one chunk that the application keeps could block the buffer for ever.
        let input = BufferPool::builder(&budget)
            .headroom(reserve)
            .overdraft_above((budget.limit() - reserve) / 2);
        let pages = BufferPool::builder(&budget).overdraft_above(reserve / 2);
        // Callers hold input while they wait for this, so it may always take its one overdraft.
        let scratch = BufferPool::builder(&budget).headroom(reserve).overdraft_above(0);
        Self { input: input.build(), pages: pages.build(), scratch: scratch.build(), budget }
    }

    /// The budget, for its limit and its use.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The pool to read input into.
    pub fn input(&self) -> &BufferPool {
        &self.input
    }

    /// The most that input may take together.
    pub fn input_limit(&self) -> usize {
        self.budget.limit() - reserve(&self.budget)
    }

    /// The use of the pool that holds inflated bytes and record tables.
    pub fn decoding_stats(&self) -> PoolStats {
        self.pages.stats()
    }

    /// Frees the idle buffers that went unused since the last call.
    pub fn trim(&self) {
        self.input.trim();
        self.pages.trim();
        self.scratch.trim();
    }

    /// The pool for a reader that has to unpack something on its way into the input.
    #[doc(hidden)]
    pub fn scratch(&self) -> &BufferPool {
        &self.scratch
    }

    pub(crate) fn pages(&self) -> &BufferPool {
        &self.pages
    }

    /// A size that leaves room for several pages in the reserve.
    pub(crate) fn modest_page(&self) -> usize {
        reserve(&self.budget) / 4
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self::new(Self::DEFAULT_LIMIT)
    }
}

fn reserve(budget: &Budget) -> usize {
    budget.limit() / 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_frees_the_idle_buffers_of_every_pool() {
        let memory = Memory::default();
        drop([memory.input(), memory.pages(), memory.scratch()].map(|it| it.try_get(1).unwrap()));
        assert!(memory.budget().stats().idle > 0);
        memory.trim();
        memory.trim();
        assert_eq!(memory.budget().stats().idle, 0);
    }
}

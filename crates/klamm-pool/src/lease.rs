//! A pooled buffer with many owners, who may only read it.

use std::fmt;
use std::ops::{Deref, Range, RangeBounds};

use crate::block::Block;
use crate::budget::Budget;
use crate::sync::Arc;

/// A shared view of a frozen [`Buffer`](crate::Buffer). The last one to drop returns the buffer.
///
/// Reading takes no lock, and cloning and slicing only count references. Dropping takes the budget's
/// lock for a moment. However short a lease is, it pins the whole buffer: copy what you keep long.
///
/// ```
/// # let pool = klamm_pool::BufferPool::new(&klamm_pool::Budget::new(1 << 20));
/// let lease = pool.try_get(100).unwrap().freeze();
/// let bytes: &[u8] = &lease;
/// assert!(bytes.is_empty());
/// drop(lease);
/// ```
/// Its bytes cannot be read after its return:
/// ```compile_fail,E0505
/// # let pool = klamm_pool::BufferPool::new(&klamm_pool::Budget::new(1 << 20));
/// let lease = pool.try_get(100).unwrap().freeze();
/// let bytes: &[u8] = &lease;
/// drop(lease);
/// assert!(bytes.is_empty());
/// ```
/// Nor can it be returned twice:
/// ```compile_fail,E0382
/// # let pool = klamm_pool::BufferPool::new(&klamm_pool::Budget::new(1 << 20));
/// let lease = pool.try_get(100).unwrap().freeze();
/// drop(lease);
/// drop(lease);
/// ```
#[derive(Clone)]
pub struct Lease {
    /// `None` only inside `drop`.
    block: Option<Arc<Block>>,
    range: Range<usize>,
    budget: Budget,
}

impl Lease {
    pub(crate) fn new(block: Arc<Block>, len: usize, budget: Budget) -> Self {
        Self { block: Some(block), range: 0..len, budget }
    }

    /// A lease on `range` of this one.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[must_use]
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        self.slice_ref(&self[(range.start_bound().cloned(), range.end_bound().cloned())])
    }

    /// A lease on `part`, which was borrowed from this one, by a parser for example.
    ///
    /// # Panics
    /// If `part` lies outside this lease and is not empty.
    #[must_use]
    #[track_caller]
    pub fn slice_ref(&self, part: &[u8]) -> Self {
        // An empty slice may point anywhere.
        let address = if part.is_empty() { self.as_ptr() } else { part.as_ptr() };
        let offset = address.addr().wrapping_sub(self.as_ptr().addr());
        let inside = self.len().checked_sub(offset).is_some_and(|rest| part.len() <= rest);
        assert!(inside, "the slice is not part of this lease");

        let start = self.range.start + offset;
        let range = start..start + part.len();
        Self { block: self.block.clone(), range, budget: self.budget.clone() }
    }

    /// How many bytes it pins: the capacity of the whole buffer.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.whole().len()
    }

    #[inline]
    fn whole(&self) -> &[u8] {
        &self.block.as_ref().expect("a live lease has its block").bytes
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            self.budget.give_back(block);
        }
    }
}

impl Deref for Lease {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.whole()[self.range.clone()]
    }
}

impl AsRef<[u8]> for Lease {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease")
            .field("len", &self.len())
            .field("capacity", &self.capacity())
            .finish()
    }
}

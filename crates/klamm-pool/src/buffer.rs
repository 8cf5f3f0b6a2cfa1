//! A pooled buffer with one owner, who may write to it.

use std::ops::{Deref, DerefMut};
use std::{fmt, mem};

use crate::block::Block;
use crate::budget::Budget;
use crate::lease::Lease;
use crate::sync::Arc;

/// Bytes from a [`BufferPool`](crate::BufferPool), which they return to when this is dropped.
///
/// It derefs to the filled part, which starts empty. The capacity is fixed, since that is what
/// the budget was charged.
///
/// ```
/// # let pool = klamm_pool::BufferPool::new(&klamm_pool::Budget::new(1 << 20));
/// let mut buffer = pool.try_get(100).unwrap();
/// buffer.extend_from_slice(b"in time");
/// drop(buffer);
/// ```
/// It cannot be used after its return:
/// ```compile_fail,E0382
/// # let pool = klamm_pool::BufferPool::new(&klamm_pool::Budget::new(1 << 20));
/// let mut buffer = pool.try_get(100).unwrap();
/// drop(buffer);
/// buffer.extend_from_slice(b"too late");
/// ```
/// Nor can it be returned twice:
/// ```compile_fail,E0382
/// # let pool = klamm_pool::BufferPool::new(&klamm_pool::Budget::new(1 << 20));
/// let buffer = pool.try_get(100).unwrap();
/// drop(buffer);
/// drop(buffer);
/// ```
pub struct Buffer {
    /// Taken out of the block, so that writing needs no atomic check that the `Arc` is unique.
    bytes: Box<[u8]>,
    len: usize,
    /// `None` only on the way out.
    block: Option<Arc<Block>>,
    budget: Budget,
}

impl Buffer {
    pub(crate) fn new(mut block: Arc<Block>, requested: usize, budget: Budget) -> Self {
        let lent = Block::unique(&mut block);
        lent.requested = requested;
        Self { bytes: mem::take(&mut lent.bytes), len: 0, block: Some(block), budget }
    }

    /// How many bytes it can hold. This may be far more than was asked for.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    /// How many bytes are filled.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no byte is filled.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Everything past the filled part, to write to before [`advance`](Self::advance).
    /// It may hold bytes from an earlier use within the same pool.
    #[inline]
    pub fn spare_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.len..]
    }

    /// Counts the first `n` spare bytes as filled.
    ///
    /// # Panics
    /// If fewer are spare.
    #[inline]
    #[track_caller]
    pub fn advance(&mut self, n: usize) {
        self.assert_spare(n);
        self.len += n;
    }

    /// Appends `bytes`.
    ///
    /// # Panics
    /// If they do not fit: a buffer never grows.
    #[inline]
    #[track_caller]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        self.assert_spare(bytes.len());
        self.spare_mut()[..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Shortens the filled part to at most `len` bytes.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Empties the filled part.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Makes the filled part immutable and shareable, without copying or allocating.
    pub fn freeze(mut self) -> Lease {
        let block = self.reassemble().expect("a live buffer has its block");
        Lease::new(block, self.len, self.budget.clone())
    }

    fn reassemble(&mut self) -> Option<Arc<Block>> {
        let mut block = self.block.take()?;
        Block::unique(&mut block).bytes = mem::take(&mut self.bytes);
        Some(block)
    }

    #[inline]
    #[track_caller]
    fn assert_spare(&self, n: usize) {
        let spare = self.capacity() - self.len;
        assert!(n <= spare, "{n} bytes do not fit in a buffer with {spare} to spare");
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(block) = self.reassemble() {
            self.budget.give_back(block);
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("len", &self.len)
            .field("capacity", &self.capacity())
            .finish()
    }
}

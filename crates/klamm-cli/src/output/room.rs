//! Writing into space that has been reserved.

/// A cursor that can live in registers, where the buffer's own length is stored and loaded again
/// round every write. It panics if too little was reserved.
pub(super) struct Room<'a> {
    bytes: &'a mut [u8],
    used: usize,
}

impl<'a> Room<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, used: 0 }
    }

    #[inline]
    pub(super) fn used(&self) -> usize {
        self.used
    }

    #[inline(always)]
    pub(super) fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.used..][..bytes.len()].copy_from_slice(bytes);
        self.used += bytes.len();
    }

    /// Lends `write` the rest, and keeps as many bytes as it returns.
    #[inline(always)]
    pub(super) fn fill(&mut self, write: impl FnOnce(&mut [u8]) -> usize) {
        self.used += write(&mut self.bytes[self.used..]);
    }
}

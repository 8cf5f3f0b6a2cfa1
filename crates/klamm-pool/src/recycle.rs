//! What an object pool needs from its objects.

/// An object that can be emptied and used again.
pub trait Recycle {
    /// Removes all that the last user left, and keeps the allocations.
    ///
    /// It also runs while a panic unwinds, so it must take any state and must not panic itself.
    fn clear(&mut self);

    /// The bytes that it holds on the heap. Asked after [`clear`](Self::clear).
    fn heap_bytes(&self) -> usize;
}

impl<T> Recycle for Vec<T> {
    fn clear(&mut self) {
        Vec::clear(self);
    }

    fn heap_bytes(&self) -> usize {
        self.capacity() * size_of::<T>()
    }
}

impl Recycle for String {
    fn clear(&mut self) {
        String::clear(self);
    }

    fn heap_bytes(&self) -> usize {
        self.capacity()
    }
}

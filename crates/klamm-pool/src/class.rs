//! The capacities that buffers come in: 4 KiB, then four steps per doubling.

/// One page. Smaller buffers would add classes and save next to nothing.
const SMALLEST: usize = 4096;

/// A capacity, by its rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Class(pub(crate) usize);

impl Class {
    /// How many classes there are below `isize::MAX`, the most that Rust can allocate.
    pub(crate) const COUNT: usize = (usize::BITS - 1 - SMALLEST.ilog2()) as usize * 4;

    /// The smallest class that holds `len` bytes, if any does.
    pub(crate) fn holding(len: usize) -> Option<Self> {
        if len <= SMALLEST {
            return Some(Self(0));
        }
        let last = len - 1;
        let doublings = (last.ilog2() - SMALLEST.ilog2()) as usize;
        let quarter = (last >> (last.ilog2() - 2)) % 4;
        let rank = doublings * 4 + quarter + 1;
        (rank < Self::COUNT).then_some(Self(rank))
    }

    pub(crate) fn capacity(self) -> usize {
        (SMALLEST / 4 * (4 + self.0 % 4)) << (self.0 / 4)
    }

    /// Whether a request for `len` bytes is a reason to keep a buffer of this class.
    pub(crate) fn suits(self, len: usize) -> bool {
        self.0 == 0 || len >= self.capacity() / 4
    }
}

#[cfg(test)]
mod tests {
    use super::Class;

    #[test]
    fn each_class_ends_where_the_next_begins() {
        for rank in 0..Class::COUNT {
            let capacity = Class(rank).capacity();
            let next = (rank + 1 < Class::COUNT).then_some(Class(rank + 1));
            assert!(isize::try_from(capacity).is_ok());
            assert_eq!(Class::holding(capacity), Some(Class(rank)));
            assert_eq!(Class::holding(capacity + 1), next);
        }
        assert_eq!(Class::holding(usize::MAX), None);
    }
}

//! Where choices come from.

use std::time::Duration;

/// Takes each choice from a fuzzer's bytes while there are any, and from a generator after that.
pub(crate) struct Dice {
    /// The last byte is the next.
    bytes: Option<Vec<u8>>,
    random: fastrand::Rng,
}

impl Dice {
    pub(crate) fn from_seed(seed: u64) -> Self {
        Self { bytes: None, random: fastrand::Rng::with_seed(seed) }
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self { bytes: Some(bytes.iter().rev().copied().collect()), ..Self::from_seed(0) }
    }

    /// Dice for the many small choices, which would otherwise shift the meaning of every later byte.
    pub(crate) fn fork(&mut self) -> Self {
        Self::from_seed(self.random.u64(..) ^ self.below(256) as u64)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.bytes.as_ref().is_some_and(Vec::is_empty)
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        match self.bytes.as_mut().and_then(Vec::pop) {
            Some(byte) if bound <= 256 => usize::from(byte) % bound,
            Some(byte) => usize::from(byte) * bound / 256,
            None => self.random.u32(..bound as u32) as usize,
        }
    }

    /// Any number from `low` to `high`, both included.
    pub(crate) fn between(&mut self, low: i64, high: i64) -> i64 {
        low + self.below((high - low + 1) as usize) as i64
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub(crate) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub(crate) fn millis(&mut self, options: &[u64]) -> Duration {
        Duration::from_millis(self.pick(options))
    }
}

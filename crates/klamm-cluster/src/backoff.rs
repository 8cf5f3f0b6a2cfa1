//! How long to wait before trying again.

use std::time::Duration;

/// A delay that doubles with each failure in a row, up to a cap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backoff {
    /// The delay after the first failure.
    pub initial: Duration,
    /// The longest delay. If it is below `initial`, every delay is `initial`.
    pub max: Duration,
}

impl Backoff {
    /// A backoff from `initial` up to `max`.
    pub const fn new(initial: Duration, max: Duration) -> Self {
        Self { initial, max }
    }

    /// The delay after `failures` earlier ones, moved by up to a fifth either way so that clients
    /// which failed together do not return together. `random` is any random number.
    ///
    /// It is at least a millisecond, so that no setting makes a client spin, and at most a day.
    #[doc(hidden)]
    pub fn delay(&self, failures: u32, random: u32) -> Duration {
        let doubled = self.initial.saturating_mul(1 << failures.min(31));
        let base = doubled.min(self.max.max(self.initial)).min(Duration::from_secs(86_400));
        (base * (800 + random % 401) / 1000).max(Duration::from_millis(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_doubles_up_to_the_cap_with_jitter() {
        let backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(1));
        let millis = |failures, random| backoff.delay(failures, random).as_millis();
        assert_eq!([0, 1, 3, 4, u32::MAX].map(|n| millis(n, 200)), [100, 200, 800, 1000, 1000]);
        assert_eq!([0, 400].map(|random| millis(0, random)), [80, 120]);
    }

    #[test]
    fn extreme_settings_neither_spin_nor_overflow() {
        assert_eq!(Backoff::new(Duration::ZERO, Duration::ZERO).delay(9, 0).as_millis(), 1);
        assert_eq!(Backoff::new(Duration::MAX, Duration::MAX).delay(99, 200).as_secs(), 86_400);
    }
}

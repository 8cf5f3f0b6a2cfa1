//! When records are due, and when a run ends.

use std::num::NonZeroU64;
use std::time::Duration;

pub(super) const MAX_RATE: u64 = 1_000_000_000;

const NANOS: u128 = 1_000_000_000;
/// With a fiftieth of its length, what a run may take longer than planned: the last round trip, and
/// a hiccup.
const GRACE: Duration = Duration::from_millis(100);

/// Records a second.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Rate(pub(super) NonZeroU64);

/// A run ends at its count or its time, whichever is first. Without a rate it goes at full speed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Schedule {
    pub(super) count: Option<u64>,
    pub(super) time: Option<Duration>,
    pub(super) rate: Option<Rate>,
}

impl Rate {
    pub(super) fn get(self) -> u64 {
        self.0.get()
    }

    /// How long after the start a record is due. It does not depend on when others were sent, so a
    /// stall counts against every record that it holds up.
    pub(super) fn due(self, sequence: u64) -> Duration {
        let nanos = u128::from(sequence % self.0) * NANOS / u128::from(self.get());
        Duration::new(sequence / self.0, nanos as u32)
    }

    /// How many records are due before `time`.
    pub(super) fn records_in(self, time: Duration) -> u64 {
        (time.as_nanos() * u128::from(self.get())).div_ceil(NANOS).try_into().unwrap_or(u64::MAX)
    }

    /// Whether it was kept by a run that had `records` acknowledged after `time`.
    pub(super) fn was_reached(self, records: u64, time: Duration, linger: Duration) -> bool {
        let planned = self.due(records);
        time <= planned + planned / 50 + linger + GRACE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(per_second: u64) -> Rate {
        Rate(per_second.try_into().unwrap())
    }

    #[test]
    fn rounding_does_not_add_up() {
        assert_eq!(rate(3).due(1), Duration::from_nanos(333_333_333));
        assert_eq!(rate(3).due(3_000_000_000_000), Duration::from_secs(1_000_000_000_000));
        assert_eq!(
            [0, 1, 1000, 1001].map(|ms| rate(3).records_in(Duration::from_millis(ms))),
            [0, 1, 3, 4]
        );
    }

    #[test]
    fn lingering_is_no_shortfall() {
        let reached = |millis, linger| {
            rate(1000).was_reached(
                10_000,
                Duration::from_millis(millis),
                Duration::from_millis(linger),
            )
        };
        assert_eq!(
            [reached(10_300, 0), reached(10_301, 0), reached(11_000, 700)],
            [true, false, true]
        );
    }
}

//! Warnings that an outage repeats, but not often.

use std::fmt::Arguments;
use std::time::{Duration, Instant};

const FIRST_GAP: Duration = Duration::from_secs(5);
const LONGEST_GAP: Duration = Duration::from_secs(60);

/// Lets one warning through, then one after 5 s, 10 s and so on up to one a minute.
#[derive(Debug, Default)]
pub struct RetryLog {
    quiet_until: Option<Instant>,
    gap: Duration,
    held_back: u64,
    /// Whether the last word in the log is a warning.
    unresolved: bool,
}

impl RetryLog {
    /// Logs a fault that is being retried: as a warning if one is due, else at debug level.
    pub fn warn(&mut self, now: Instant, fault: Arguments<'_>) {
        match self.admit(now) {
            Some(0) => tracing::warn!("{fault}; retrying"),
            Some(more) => {
                tracing::warn!("{fault}; retrying ({more} more such faults were not logged)")
            }
            None => tracing::debug!("{fault}; retrying"),
        }
    }

    /// The fault has passed. Returns whether the log should say so.
    pub fn resolve(&mut self) -> bool {
        std::mem::take(&mut self.unresolved)
    }

    /// How many warnings were held back before this one, or `None` if this one is too.
    fn admit(&mut self, now: Instant) -> Option<u64> {
        self.gap = match self.quiet_until {
            Some(until) if now < until => {
                self.held_back += 1;
                return None;
            }
            Some(until) if now < until + LONGEST_GAP => (2 * self.gap).min(LONGEST_GAP),
            _ => FIRST_GAP,
        };
        (self.quiet_until, self.unresolved) = (Some(now + self.gap), true);
        Some(std::mem::take(&mut self.held_back))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flapping_fault_is_called_over_only_as_often_as_it_is_logged() {
        let (mut log, start) = (RetryLog::default(), Instant::now());
        assert!(!log.resolve());
        let over = (0..10).filter(|second| {
            log.admit(start + Duration::from_secs(*second));
            log.resolve()
        });
        assert_eq!(over.collect::<Vec<_>>(), [0, 5]);
    }

    #[test]
    fn an_outage_is_logged_less_and_less_often_but_never_stops() {
        let (mut log, start) = (RetryLog::default(), Instant::now());
        let mut admit =
            |second| log.admit(start + Duration::from_secs(second)).map(|n| (second, n));
        let logged: Vec<_> = (0..200).filter_map(&mut admit).collect();
        assert_eq!(logged, [(0, 0), (5, 4), (15, 9), (35, 19), (75, 39), (135, 59), (195, 59)]);
        assert_eq!([1000, 1005].map(admit), [Some((1000, 4)), Some((1005, 0))]);
    }
}

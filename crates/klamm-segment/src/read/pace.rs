//! Spreading a cursor's requests over the time that one takes.
//!
//! Requests that go out together share the line and end together, and so do the next ones. The line
//! then stands idle for a whole round trip each time. Evenly spaced, one is always arriving.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::Instant;

/// One slow request, such as a retried one, must not hold the next ones back for long.
const LONGEST_GAP: Duration = Duration::from_millis(20);
/// Timers are not finer than this.
const SHORTEST_WAIT: Duration = Duration::from_millis(1);

#[derive(Debug, Default)]
pub(super) struct Pace {
    next_at: Option<Instant>,
    /// How long the last request took.
    micros: Arc<AtomicU64>,
}

/// One request's place in the pace.
#[derive(Debug)]
pub(super) struct Slot {
    at: Instant,
    micros: Arc<AtomicU64>,
}

impl Pace {
    /// The place of the next request, of which `depth` are to be under way at a time.
    pub(super) fn slot(&mut self, depth: usize) -> Slot {
        let now = Instant::now();
        let at = self.next_at.map_or(now, |at| at.max(now));
        // A little under the even share, so that the pace never sets the speed.
        let gap = Duration::from_micros(self.micros.load(Relaxed) / depth as u64 / 8 * 7);
        self.next_at = Some(at + gap.min(LONGEST_GAP));
        Slot { at, micros: self.micros.clone() }
    }
}

impl Slot {
    pub(super) async fn run<T>(self, request: impl Future<Output = T>) -> T {
        if self.at >= Instant::now() + SHORTEST_WAIT {
            tokio::time::sleep_until(self.at - SHORTEST_WAIT).await;
        }
        let started = Instant::now();
        let outcome = request.await;
        self.micros.store(started.elapsed().as_micros().try_into().unwrap_or(u64::MAX), Relaxed);
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn requests_are_spread_over_the_time_that_the_last_one_took() {
        for (took, expected) in [(0, [0, 0, 0]), (32, [0, 7, 14]), (9_000, [0, 20, 40])] {
            let mut pace = Pace::default();
            pace.slot(4).run(tokio::time::sleep(Duration::from_millis(took))).await;
            let starts = [(); 3].map(|()| (pace.slot(4).at - Instant::now()).as_millis());
            assert_eq!(starts, expected, "after {took} ms");
        }
    }
}

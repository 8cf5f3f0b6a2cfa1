//! What is known of one reader, be it the client's own or a stream.

use std::time::{Duration, Instant};

use super::Sleeper;

/// A reader that has not polled for this long gives up its queued records to readers that starve.
const STALLED_AFTER: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Seat {
    pub(super) waker: Sleeper,
    /// Whether it has records but no memory to decode them in.
    pub(super) blocked: bool,
    seen_at: Instant,
}

impl Seat {
    pub(super) fn new(now: Instant) -> Self {
        Self { waker: Sleeper::default(), blocked: false, seen_at: now }
    }

    pub(super) fn polled(&mut self, now: Instant) {
        (self.seen_at, self.blocked) = (now, false);
    }

    pub(super) fn is_stalled(&self, now: Instant) -> bool {
        !self.blocked && now >= self.seen_at + STALLED_AFTER
    }

    /// Has a blocked reader show that it still waits, since its call may have been cancelled.
    pub(super) fn call_roll(&mut self, now: Instant) {
        if self.blocked {
            self.polled(now);
            self.waker.wake();
        }
    }
}

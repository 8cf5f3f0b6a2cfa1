//! The time, and the earliest deadline that has been looked at and not reached.

use std::time::{Duration, Instant};

use klamm_cluster::Backoff;
pub(super) use klamm_cluster::shared::later;

/// Checking a deadline is what sets the alarm for it, so none can be forgotten.
#[derive(Debug)]
pub(super) struct Clock {
    now: Instant,
    alarm: Option<Instant>,
    backoff: Backoff,
    pub(super) random: fastrand::Rng,
}

impl Clock {
    pub(super) fn new(now: Instant, backoff: Backoff, seed: u64) -> Self {
        Self { now, alarm: None, backoff, random: fastrand::Rng::with_seed(seed) }
    }

    pub(super) fn now(&self) -> Instant {
        self.now
    }

    pub(super) fn set(&mut self, now: Instant) {
        self.now = self.now.max(now);
    }

    /// Begins a round in which every deadline that still matters is looked at.
    pub(super) fn restart(&mut self, now: Instant) {
        self.set(now);
        self.alarm = None;
    }

    pub(super) fn alarm(&self) -> Option<Instant> {
        self.alarm
    }

    pub(super) fn after(&self, delay: Duration) -> Instant {
        later(self.now, delay)
    }

    pub(super) fn reached(&mut self, deadline: Instant) -> bool {
        if self.now < deadline {
            self.alarm = Some(self.alarm.map_or(deadline, |alarm| alarm.min(deadline)));
        }
        self.now >= deadline
    }

    pub(super) fn elapsed(&mut self, since: Instant, delay: Duration) -> bool {
        self.reached(later(since, delay))
    }
}

/// Holds one kind of request back: after a failure, or until it is due again.
#[derive(Debug, Default)]
pub(super) struct Gate {
    not_before: Option<Instant>,
    failures: u32,
}

impl Gate {
    pub(super) fn is_open(&self, clock: &mut Clock) -> bool {
        self.not_before.is_none_or(|at| clock.reached(at))
    }

    pub(super) fn failures(&self) -> u32 {
        self.failures
    }

    pub(super) fn back_off(&mut self, clock: &mut Clock) {
        self.back_off_by(clock.backoff, clock);
    }

    pub(super) fn back_off_by(&mut self, backoff: Backoff, clock: &mut Clock) {
        let delay = backoff.delay(self.failures, clock.random.u32(..));
        self.not_before = Some(clock.after(delay));
        self.failures = self.failures.saturating_add(1);
    }

    /// After a success, shuts it until the next request is due.
    pub(super) fn shut_until(&mut self, at: Instant) {
        *self = Self { not_before: Some(at), failures: 0 };
    }

    pub(super) fn open(&mut self) {
        *self = Self::default();
    }
}

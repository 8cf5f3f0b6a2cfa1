//! What the process spends on some records.

use std::time::{Duration, Instant};

use super::process::{allocations, cpu_time};
use super::warm_up::Timeline;

#[derive(Debug)]
pub(crate) struct Meter {
    timeline: Timeline,
    start: Instant,
    cpu_before: Duration,
    allocations_before: u64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) time: Duration,
    pub(super) cpu_time: Duration,
    pub(super) allocations: u64,
    pub(super) allocations_after_warm_up: u64,
}

impl Meter {
    pub(crate) fn start() -> Self {
        Self {
            timeline: Timeline::new(),
            start: Instant::now(),
            cpu_before: cpu_time(),
            allocations_before: allocations(),
        }
    }

    /// Hears how many records are done, often enough to find the middle later.
    pub(crate) fn note(&mut self, records: u64) {
        self.timeline.note(records, allocations() - self.allocations_before);
    }

    pub(crate) fn stop(self) -> Cost {
        Cost {
            time: self.start.elapsed(),
            cpu_time: cpu_time() - self.cpu_before,
            allocations: allocations() - self.allocations_before,
            allocations_after_warm_up: self.timeline.allocations_in_second_half(),
        }
    }
}

impl Cost {
    pub(crate) fn per_second(&self, amount: u64) -> f64 {
        amount as f64 / self.time.as_secs_f64()
    }

    pub(crate) fn cpu_nanos_each(&self, records: u64) -> Option<u64> {
        (self.cpu_time.as_nanos() as u64).checked_div(records)
    }
}

//! Whether a client that is never killed needs more at the end than it did early on.

use std::ops::Range;
use std::time::Duration;

use super::{Verdict, none_of};
use crate::history::Sample;

pub(super) struct Measure {
    pub(super) name: &'static str,
    of: fn(&Sample) -> u64,
    /// How much it may grow.
    pub(super) limit: u64,
}

pub(super) const MEASURES: [Measure; 3] = [
    // A long run may fill a budget that the early faults did not.
    Measure { name: "memory in KiB", of: |it| it.memory_kib, limit: 2048 },
    // A client may come to need each of the three brokers, with a socket and a task for each.
    Measure { name: "sockets", of: |it| it.sockets, limit: 3 },
    Measure { name: "tasks", of: |it| it.tasks, limit: 3 },
];

const FEWEST_SAMPLES: usize = 5;

pub(super) fn stays_flat(samples: &[Sample], length: Duration) -> Verdict {
    none_of(MEASURES.iter().filter_map(|measure| {
        let Measure { name, limit, .. } = measure;
        let Some((early, late)) = measure.early_and_late(samples, length) else {
            return Some(format!("has too few samples of its {name}"));
        };
        (late > early + limit).then(|| format!("its {name} grew from {early} to {late}"))
    }))
}

impl Measure {
    /// In the second fifth of the run, after the warm-up, and in the last.
    pub(super) fn early_and_late(&self, samples: &[Sample], run: Duration) -> Option<(u64, u64)> {
        let fifth = run.as_secs() / 5;
        Some((self.level(samples, fifth..2 * fifth)?, self.level(samples, 4 * fifth..5 * fifth)?))
    }

    /// The upper quartile. A median would sink while a client is cut off, and a maximum would
    /// catch the seconds in which it tries every broker at once.
    fn level(&self, samples: &[Sample], seconds: Range<u64>) -> Option<u64> {
        let window = samples.iter().filter(|sample| seconds.contains(&sample.second));
        let mut values = Vec::from_iter(window.map(self.of));
        values.sort_unstable();
        (values.len() >= FEWEST_SAMPLES).then(|| values[values.len() * 3 / 4])
    }
}

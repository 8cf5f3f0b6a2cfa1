//! Publishing [`Stats`] through the `metrics` crate, once a second and off the fetch cycle.

use metrics::{Counter, Gauge, counter, gauge};

use crate::Stats;

type Read = fn(&Stats) -> u64;

const COUNTERS: [(&str, Read); 7] = [
    ("klamm_records_total", |stats| stats.records),
    ("klamm_received_bytes_total", |stats| stats.bytes),
    ("klamm_fetches_total", |stats| stats.fetches),
    ("klamm_retries_total", |stats| stats.retries),
    ("klamm_errors_total", |stats| stats.errors),
    ("klamm_pool_hits_total", |stats| stats.reply_pool.hits + stats.decoding_pool.hits),
    ("klamm_pool_misses_total", |stats| stats.reply_pool.misses + stats.decoding_pool.misses),
];

const GAUGES: [(&str, Read); 4] = [
    ("klamm_lag_records", |stats| stats.lag),
    ("klamm_memory_limit_bytes", |stats| stats.budget.limit as u64),
    ("klamm_memory_used_bytes", |stats| (stats.budget.in_use + stats.budget.overdrawn) as u64),
    ("klamm_memory_idle_bytes", |stats| stats.budget.idle as u64),
];

/// Handles that are registered once, and what has been published through them. Only changes are
/// published, so clients that share a `client.id` add up.
pub(crate) struct Metrics {
    counters: [(Counter, u64); COUNTERS.len()],
    gauges: [(Gauge, u64); GAUGES.len()],
}

impl Metrics {
    pub(crate) fn register(client_id: &str) -> Self {
        let labels = [("client_id", client_id.to_owned())];
        Self {
            counters: COUNTERS.map(|(name, _)| (counter!(name, &labels), 0)),
            gauges: GAUGES.map(|(name, _)| (gauge!(name, &labels), 0)),
        }
    }

    pub(crate) fn publish(&mut self, stats: &Stats) {
        for ((counter, published), (_, read)) in self.counters.iter_mut().zip(COUNTERS) {
            counter.increment(read(stats) - std::mem::replace(published, read(stats)));
        }
        for ((gauge, published), (_, read)) in self.gauges.iter_mut().zip(GAUGES) {
            gauge.increment(read(stats) as f64 - std::mem::replace(published, read(stats)) as f64);
        }
    }
}

impl Drop for Metrics {
    fn drop(&mut self) {
        self.gauges.iter().for_each(|(gauge, published)| gauge.decrement(*published as f64));
    }
}

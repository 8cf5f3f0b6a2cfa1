//! A run, for people and for scripts.

use std::fmt;

use serde_json::{Value, json};

use super::latency::Timed;
use super::sender::Sent;
use crate::measure::{Rows, grouped, mib};

pub(super) const PERCENTILES: [&str; 4] = ["p50", "p99", "p99.9", "max"];

impl Sent {
    pub(super) fn to_json(&self) -> Value {
        self.cost.add_to(json!({
            "records": self.records,
            "bytes": self.bytes,
            "batches": self.stats.batches,
            "requests": self.stats.requests,
            "request_bytes": self.stats.request_bytes,
            "retries": self.stats.retries,
            "peak_buffer_bytes": self.stats.budget.peak,
            "rate": self.rate.map(|(rate, _)| rate.get()),
            "rate_reached": self.rate.map(|(_, reached)| reached),
            "settings": self.settings,
        }))
    }

    pub(super) fn records_a_second(&self) -> u64 {
        self.cost.per_second(self.records) as u64
    }

    pub(super) fn records_a_batch(&self) -> f64 {
        self.records as f64 / self.stats.batches.max(1) as f64
    }

    pub(super) fn cpu_nanos_each(&self) -> u64 {
        self.cost.cpu_nanos_each(self.records).unwrap_or(0)
    }

    pub(super) fn fell_behind(&self) -> bool {
        matches!(self.rate, Some((_, false)))
    }
}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut rows, stats) = (Rows(f), &self.stats);
        rows.speed(&self.cost, self.records, self.bytes)?;
        if let Some((rate, reached)) = self.rate {
            let remark = if reached { "per second, reached" } else { "per second, NOT reached" };
            rows.add("rate", grouped(rate.get()), remark)?;
        }
        let each = format!("{:.1} records each", self.records_a_batch());
        rows.add("batches", grouped(stats.batches), &each)?;
        let sent = format!("{} sent", mib(stats.request_bytes as f64));
        rows.add("requests", grouped(stats.requests), &sent)?;
        rows.add("retries", grouped(stats.retries), "")?;
        rows.memory(&self.cost, stats.budget.peak)
    }
}

impl Timed {
    pub(super) fn to_json(&self) -> Value {
        let mut report = self.sent.to_json();
        for (name, millis) in PERCENTILES.into_iter().zip(self.arrivals.millis()) {
            report[format!("{}_ms", name.replace('.', ""))] = millis.into();
        }
        report["timed_records"] = self.arrivals.timed().into();
        report["duplicates"] = self.arrivals.duplicates.into();
        report["other_records"] = self.arrivals.others.into();
        report
    }
}

impl fmt::Display for Timed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut rows, arrivals) = (Rows(f), &self.arrivals);
        for (name, millis) in PERCENTILES.into_iter().zip(arrivals.millis()) {
            rows.add(name, format!("{millis:.3} ms"), "")?;
        }
        let warm_up =
            format!("records, after {} to warm up", grouped(self.sent.records - arrivals.timed()));
        rows.add("timed", grouped(arrivals.timed()), &warm_up)?;
        if arrivals.duplicates > 0 {
            rows.add("duplicates", grouped(arrivals.duplicates), "only the first copy is timed")?;
        }
        if arrivals.others > 0 {
            rows.add("ignored", grouped(arrivals.others), "records that others wrote")?;
        }
        write!(f, "\n{}", self.sent)
    }
}

//! Measurements, for people and for scripts.

use std::fmt;

use serde_json::{Value, json};

use super::{Cost, Pass, Tally};

const MIB: f64 = (1 << 20) as f64;

/// Named figures, one a line, each with a remark.
pub(crate) struct Rows<'a, 'b>(pub(crate) &'a mut fmt::Formatter<'b>);

impl Pass {
    pub(crate) fn to_json(&self) -> Value {
        self.cost.add_to(json!({
            "records": self.tally.records,
            "bytes": self.tally.bytes,
            "checksum": self.tally.checksum,
            "fetches": self.stats.fetches,
            "fetched_bytes": self.stats.bytes,
            "peak_buffer_bytes": self.stats.budget.peak,
        }))
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Tally { records, bytes, checksum }, mut rows) = (self.tally, Rows(f));
        let received = format!("{} received", mib(self.stats.bytes as f64));
        rows.speed(&self.cost, records, bytes)?;
        rows.add("fetches", grouped(self.stats.fetches), &received)?;
        rows.memory(&self.cost, self.stats.budget.peak)?;
        rows.add("checksum", checksum.to_string(), "")
    }
}

impl Cost {
    /// Adds its fields to a JSON object.
    pub(crate) fn add_to(&self, mut report: Value) -> Value {
        report["seconds"] = self.time.as_secs_f64().into();
        report["cpu_seconds"] = self.cpu_time.as_secs_f64().into();
        report["allocations"] = self.allocations.into();
        report["allocations_after_warm_up"] = self.allocations_after_warm_up.into();
        report
    }
}

impl Rows<'_, '_> {
    pub(crate) fn add(&mut self, name: &str, value: String, remark: &str) -> fmt::Result {
        writeln!(self.0, "{}", format!("{name:<12}{value:>20}  {remark}").trim_end())
    }

    pub(crate) fn speed(&mut self, cost: &Cost, records: u64, bytes: u64) -> fmt::Result {
        let speed = format!("{} per second", grouped(cost.per_second(records) as u64));
        let each = cost.cpu_nanos_each(records).map(|it| format!("{} ns per record", grouped(it)));
        self.add("records", grouped(records), &speed)?;
        self.add(
            "data",
            mib(bytes as f64),
            &format!("{} per second", mib(cost.per_second(bytes))),
        )?;
        self.add("time", format!("{:.3} s", cost.time.as_secs_f64()), "")?;
        self.add(
            "CPU time",
            format!("{:.3} s", cost.cpu_time.as_secs_f64()),
            &each.unwrap_or_default(),
        )
    }

    pub(crate) fn memory(&mut self, cost: &Cost, peak_buffer_bytes: usize) -> fmt::Result {
        let warm = format!("{} after warm-up", grouped(cost.allocations_after_warm_up));
        self.add("buffers", mib(peak_buffer_bytes as f64), "at the peak")?;
        self.add("allocations", grouped(cost.allocations), &warm)
    }
}

/// A number with commas between its thousands.
pub(crate) fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub(crate) fn mib(bytes: f64) -> String {
    format!("{:.1} MiB", bytes / MIB)
}

//! A pass, for people and for scripts.

use std::fmt;

use serde_json::json;

use super::{Pass, Tally};

const MIB: f64 = (1 << 20) as f64;

impl Pass {
    pub(crate) fn to_json(&self) -> serde_json::Value {
        json!({
            "records": self.tally.records,
            "bytes": self.tally.bytes,
            "checksum": self.tally.checksum,
            "seconds": self.time.as_secs_f64(),
            "cpu_seconds": self.cpu_time.as_secs_f64(),
            "allocations": self.allocations,
            "allocations_after_warm_up": self.allocations_after_warm_up,
            "fetches": self.stats.fetches,
            "fetched_bytes": self.stats.bytes,
            "peak_buffer_bytes": self.stats.budget.peak,
        })
    }
}

/// The table.
impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { records, bytes, checksum } = self.tally;
        let (time, cpu_time) = (self.time.as_secs_f64(), self.cpu_time.as_secs_f64());
        let mut row = |name: &str, value: String, remark: &str| {
            writeln!(f, "{}", format!("{name:<12}{value:>20}  {remark}").trim_end())
        };
        let cpu_each = match records {
            0 => String::new(),
            _ => format!("{} ns per record", grouped((cpu_time * 1e9) as u64 / records)),
        };
        let speed = format!("{} per second", grouped((records as f64 / time) as u64));
        let warm = format!("{} after warm-up", grouped(self.allocations_after_warm_up));

        row("records", grouped(records), &speed)?;
        row("data", mib(bytes as f64), &format!("{} per second", mib(bytes as f64 / time)))?;
        row("time", format!("{time:.3} s"), "")?;
        row("CPU time", format!("{cpu_time:.3} s"), &cpu_each)?;
        row(
            "fetches",
            grouped(self.stats.fetches),
            &format!("{} received", mib(self.stats.bytes as f64)),
        )?;
        row("buffers", mib(self.stats.budget.peak as f64), "at the peak")?;
        row("allocations", grouped(self.allocations), &warm)?;
        row("checksum", checksum.to_string(), "")
    }
}

/// A number with commas between its thousands.
pub(crate) fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

fn mib(bytes: f64) -> String {
    format!("{:.1} MiB", bytes / MIB)
}

//! The binary under measurement, and its reports.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use super::process;

pub(super) struct Klamm {
    binary: PathBuf,
    broker: SocketAddr,
}

/// What a `perf` command prints with `--json`.
pub(super) struct Report(pub(super) Value);

/// Of one run at full speed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cost {
    pub(super) cpu_nanos_each: f64,
    pub(super) millions_a_second: f64,
}

/// In milliseconds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Percentiles {
    pub(super) p50: f64,
    pub(super) p99: f64,
    pub(super) p999: f64,
}

impl Klamm {
    pub(super) fn new(binary: PathBuf, broker: SocketAddr) -> Self {
        Self { binary, broker }
    }

    /// Runs `klamm perf {mode}`.
    pub(super) fn perf(&self, mode: &str, topic: &str, flags: &str) -> Result<Report> {
        Report::read(&mut self.perf_command(mode, topic, flags))
    }

    pub(super) fn perf_command(&self, mode: &str, topic: &str, flags: &str) -> Command {
        self.command(&format!("perf {mode} --json -b {} -t {topic} {flags}", self.broker))
    }

    /// The values that it sends at this size, one a line.
    pub(super) fn values(&self, size: u64) -> Result<String> {
        process::read(&mut self.command(&format!("perf values --size {size}")))
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(words.split_whitespace()).env_clear().stdin(Stdio::null());
        // Its warnings belong beside the figures.
        command.stderr(Stdio::inherit());
        command
    }
}

impl Report {
    pub(super) fn read(command: &mut Command) -> Result<Self> {
        Ok(Self(serde_json::from_str(&process::read(command)?)?))
    }

    pub(super) fn number(&self, name: &str) -> Result<f64> {
        self.0[name].as_f64().with_context(|| format!("the report has no {name}: {}", self.0))
    }

    pub(super) fn records(&self) -> Result<u64> {
        Ok(self.number("records")? as u64)
    }

    pub(super) fn per_record(&self, name: &str) -> Result<f64> {
        Ok(self.number(name)? / self.number("records")?)
    }

    pub(super) fn cost(&self) -> Result<Cost> {
        Ok(Cost::new(self.records()?, self.number("seconds")?, self.number("cpu_seconds")?))
    }

    pub(super) fn percentiles(&self) -> Result<Percentiles> {
        let [p50, p99, p999] = ["p50_ms", "p99_ms", "p999_ms"].map(|name| self.number(name));
        Ok(Percentiles { p50: p50?, p99: p99?, p999: p999? })
    }

    /// The settings in force, as `name=value` fields with spaces between them.
    pub(super) fn settings(&self) -> Result<String> {
        let settings = self.0["settings"].as_object().context("the report has no settings")?;
        let field = |(name, value): (_, &Value)| Some(format!("{name}={}", value.as_str()?));
        Ok(settings.iter().filter_map(field).collect::<Vec<_>>().join(" "))
    }
}

impl Cost {
    pub(super) fn new(records: u64, seconds: f64, cpu_seconds: f64) -> Self {
        let records = records as f64;
        Self {
            cpu_nanos_each: cpu_seconds * 1e9 / records,
            millions_a_second: records / seconds / 1e6,
        }
    }
}

impl Percentiles {
    /// By nearest rank, as a histogram's are.
    pub(super) fn of(nanos: &mut [u64]) -> Self {
        nanos.sort_unstable();
        let at =
            |per_mille: usize| nanos[(nanos.len() * per_mille).div_ceil(1000) - 1] as f64 / 1e6;
        Self { p50: at(500), p99: at(990), p999: at(999) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let mut nanos: Vec<u64> = (1..=1500).rev().map(|millis| millis * 1_000_000).collect();
        let Percentiles { p50, p99, p999 } = Percentiles::of(&mut nanos);
        assert_eq!([p50, p99, p999], [750.0, 1485.0, 1499.0]);
    }
}

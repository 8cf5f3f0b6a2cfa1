//! The binary under measurement.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xtask::lab::{S3_BUCKET, S3_KEY_ID, S3_SECRET};

use super::data::{Set, TOPIC};
use super::process;

pub(super) struct Klamm(PathBuf);

/// Where a set is read from.
#[derive(Debug, Clone, Copy)]
pub(super) enum Source {
    Disk,
    S3(SocketAddr),
    Broker(SocketAddr),
}

/// What `perf consume` reports.
pub(super) struct Pass {
    pub(super) seconds: f64,
    pub(super) cpu_seconds: f64,
    pub(super) allocations: u64,
    pub(super) allocations_after_warm_up: u64,
    pub(super) checksum: u64,
}

impl Klamm {
    pub(super) fn new(path: PathBuf) -> Self {
        Self(path)
    }

    /// It sees MinIO's credentials and nothing else of the environment.
    pub(super) fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(&self.0);
        command.args(words).stdin(Stdio::null()).env_clear().envs([
            ("AWS_ACCESS_KEY_ID", S3_KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", S3_SECRET),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ]);
        command
    }

    pub(super) fn reading(&self, words: &[&str], set: &Set, source: Source) -> Command {
        let mut command = self.command(words);
        command.args(["-t", TOPIC]);
        match source {
            Source::Disk => command.args([OsString::from("--from"), set.partition().into()]),
            Source::Broker(address) => command.args(["-b", &address.to_string()]),
            Source::S3(address) => command
                .args(["--from", &format!("s3://{S3_BUCKET}/{}", set.name)])
                .args(["--endpoint", &format!("http://{address}")]),
        };
        command
    }

    /// Reads the whole set with default settings.
    pub(super) fn perf(&self, set: &Set, source: Source) -> Result<Pass> {
        self.perf_of_first(None, set, source)
    }

    /// As [`perf`](Self::perf), or only `limit` records.
    pub(super) fn perf_of_first(
        &self,
        limit: Option<u64>,
        set: &Set,
        source: Source,
    ) -> Result<Pass> {
        let mut command = self.reading(&["perf", "consume", "--json"], set, source);
        let text = process::read(command.args(limit.map(|limit| format!("--count={limit}"))))?;
        let report: serde_json::Value = serde_json::from_str(&text)?;
        let lacks = |name| format!("the report has no {name}: {text}");
        let count = |name| report[name].as_u64().with_context(|| lacks(name));
        let seconds = |name| report[name].as_f64().with_context(|| lacks(name));
        let (records, expected) = (count("records")?, limit.unwrap_or(set.records));
        ensure!(records == expected, "{source:?} gave {records} of {expected} records");
        Ok(Pass {
            seconds: seconds("seconds")?,
            cpu_seconds: seconds("cpu_seconds")?,
            allocations: count("allocations")?,
            allocations_after_warm_up: count("allocations_after_warm_up")?,
            checksum: count("checksum")?,
        })
    }
}

//! `cargo xtask test-kafka`.

use std::process::Command;

use anyhow::{Context, Result};
use xtask::lab::{Broker, Version};

use super::cargo;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The Kafka versions to test against
    #[arg(value_name = "VERSION", default_values_t = Version::ALL)]
    versions: Vec<Version>,
    /// Arguments for the test binary, such as a filter or --nocapture
    #[arg(last = true)]
    test_arguments: Vec<String>,
}

/// Ignored tests that share one broker.
pub(super) struct Suite {
    /// Test targets, whose names are unique in the workspace.
    pub(super) targets: &'static [&'static str],
    /// Modules to leave out. Naming those to run would widen the user's own filter.
    pub(super) skipped: &'static [&'static str],
}

pub(crate) fn run(options: Options) -> Result<()> {
    // Build first: a compile error then costs no broker, and the compiler has the cores to itself.
    cargo::run(suite(Version::default()).command().arg("--no-run"))?;
    for version in options.versions {
        test(version, &suite(version), &options.test_arguments)
            .with_context(|| format!("Kafka {version}"))?;
    }
    Ok(())
}

fn suite(version: Version) -> Suite {
    Suite {
        targets: &["real_kafka", "real_groups"],
        skipped: match version {
            Version::V4_3 => &["matrix::", "before_4::"],
            Version::V3_9 | Version::V0_10_2 => &["matrix::", "since_4::"],
        },
    }
}

pub(super) fn test(version: Version, suite: &Suite, arguments: &[String]) -> Result<()> {
    eprintln!("Starting Kafka {}", version.release());
    let broker = Broker::builder(version)
        .vectors()
        // A KIP-848 member hears of a rebalance in its next heartbeat, by default after 5 s.
        .set("group.consumer.min.heartbeat.interval.ms", 200)
        .set("group.consumer.heartbeat.interval.ms", 200)
        .start()?;
    let mut tests = suite.command();
    tests.args(["--no-fail-fast", "--", "--ignored"]).args(arguments);
    tests.args(suite.skipped.iter().flat_map(|module| ["--skip", module]));
    tests.env("KLAMM_TEST_BROKER", broker.address().to_string());
    tests.env("KLAMM_TEST_BROKER_LOG", broker.dir().join("kafka.log"));
    tests.env("KLAMM_TEST_KAFKA", version.to_string());
    cargo::run_tests(&mut tests).inspect_err(|_| broker.keep_logs())
}

impl Suite {
    pub(super) fn command(&self) -> Command {
        let mut command = cargo::command();
        // Naming packages would pick other features, and so build everything a second time.
        command.args(["test", "--workspace"]);
        command.args(self.targets.iter().flat_map(|target| ["--test", target]));
        command
    }
}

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

pub(crate) fn run(options: Options) -> Result<()> {
    // Build first: a compile error then costs no broker, and the compiler has the cores to itself.
    cargo::run(cargo_test().arg("--no-run"))?;
    for version in options.versions {
        test(version, &options.test_arguments).with_context(|| format!("Kafka {version}"))?;
    }
    Ok(())
}

fn test(version: Version, arguments: &[String]) -> Result<()> {
    eprintln!("Starting Kafka {}", version.release());
    let broker = Broker::builder(version).vectors().start()?;
    let mut tests = cargo_test();
    tests.args(["--", "--ignored"]).args(arguments);
    tests.env("KLAMM_TEST_BROKER", broker.address().to_string());
    tests.env("KLAMM_TEST_KAFKA", version.to_string());
    cargo::run_tests(&mut tests).inspect_err(|_| broker.keep_logs())
}

fn cargo_test() -> Command {
    let mut command = cargo::command();
    command.args(["test", "--package", "klamm-cli", "--test", "real_kafka"]);
    command
}

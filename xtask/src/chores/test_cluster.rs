//! `cargo xtask test-cluster` and `test-security`: suites that start brokers of their own.

use anyhow::Result;

use super::cargo;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Arguments for the test binary, such as a filter or --nocapture
    #[arg(last = true)]
    pub(super) test_arguments: Vec<String>,
}

pub(crate) fn run(target: &str, options: Options) -> Result<()> {
    let mut tests = cargo::command();
    tests.args(["test", "--workspace", "--test", target]);
    // Each test runs up to three JVMs.
    tests.args(["--", "--ignored", "--test-threads", "1"]).args(options.test_arguments);
    cargo::run_tests(&mut tests)
}

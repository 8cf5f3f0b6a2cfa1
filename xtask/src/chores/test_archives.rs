//! `cargo xtask test-archives`.

use anyhow::Result;

use super::cargo;
use super::test_cluster::Options;

pub(crate) fn run(options: Options) -> Result<()> {
    // One command, so that a filter has to match in only one of the two targets.
    let mut tests = cargo::command();
    tests.args(["test", "--no-fail-fast", "--package", "klamm-cli", "--test", "real_archives"]);
    tests.args(["--package", "klamm-segment", "--lib"]);
    // Each test starts servers of its own.
    tests.args(["--", "--ignored", "--test-threads", "1"]).args(options.test_arguments);
    cargo::run_tests(&mut tests)
}

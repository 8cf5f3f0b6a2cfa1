//! `cargo xtask loom`.

use anyhow::Result;
use xtask::paths;

use super::cargo;

pub(crate) fn run() -> Result<()> {
    let mut tests = cargo::command();
    tests.args(["test", "--package", "klamm-pool", "--test", "loom", "--release"]);
    // Other flags in the usual folder would rebuild everything there, and again afterwards.
    tests.env("RUSTFLAGS", "--cfg loom").arg("--target-dir").arg(paths::target().join("loom"));
    cargo::run_tests(&mut tests)
}

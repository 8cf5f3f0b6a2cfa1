//! `cargo xtask fuzz`.

use std::fs;

use anyhow::{Context, Result, ensure};
use xtask::paths;

use super::cargo;

/// Room for the sanitizer's own memory, and little more.
const RSS_LIMIT_MIB: u32 = 2048;

/// Twice the default limit on a frame or an inflated batch: more means that a length was believed.
const ALLOCATION_LIMIT_MIB: u32 = 256;

/// An input that takes this long counts as a hang.
const TIMEOUT_SECONDS: u32 = 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The targets to run [default: all]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, value_name = "N", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub(crate) fn run(Options { mut targets, seconds }: Options) -> Result<()> {
    cargo::read(cargo::nightly().arg("--version")).ok().context(
        "fuzzing needs nightly Rust from rustup: run `rustup toolchain install nightly`",
    )?;
    cargo::read(cargo::nightly().args(["fuzz", "--version"]))
        .ok()
        .context("fuzzing needs cargo-fuzz: run `cargo install cargo-fuzz`")?;

    let known = cargo::read(cargo::nightly().args(["fuzz", "list", "--fuzz-dir", "fuzz"]))?;
    let known: Vec<_> = known.lines().map(String::from).collect();
    for target in &targets {
        ensure!(known.contains(target), "`{target}` is none of the targets: {}", known.join(", "));
    }
    if targets.is_empty() {
        targets = known;
    }
    for target in targets {
        fuzz(&target, seconds).with_context(|| format!("the fuzz target `{target}`"))?;
    }
    Ok(())
}

fn fuzz(target: &str, seconds: u32) -> Result<()> {
    let corpus = paths::root().join("fuzz/corpus").join(target);
    let seeds = paths::root().join("fuzz/seeds").join(target);
    fs::create_dir_all(&corpus)?;

    let mut command = cargo::nightly();
    command.args(["fuzz", "run", "--fuzz-dir", "fuzz", "--features", "libfuzzer"]);
    command.arg("--target-dir").arg(paths::target().join("fuzz"));
    // LTO slows the build, and can break the linking of coverage instrumentation.
    command.env("CARGO_PROFILE_RELEASE_LTO", "false");
    // libFuzzer writes only to the first folder, so the seeds stay as committed.
    command.arg(target).arg(corpus).args(seeds.is_dir().then_some(&seeds));
    cargo::run(command.arg("--").args([
        format!("-max_total_time={seconds}"),
        format!("-rss_limit_mb={RSS_LIMIT_MIB}"),
        format!("-malloc_limit_mb={ALLOCATION_LIMIT_MIB}"),
        format!("-timeout={TIMEOUT_SECONDS}"),
    ]))
}

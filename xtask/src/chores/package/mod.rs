//! `cargo xtask package`.

mod builds;
mod defaults;
mod footprint;
mod install;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xtask::paths;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The checks to run [default: all]
    #[arg(value_name = "CHECK")]
    checks: Vec<Check>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Check {
    /// Each library builds with no feature, and with each alone
    Features,
    /// The examples pass their tests in an application that has only the default features
    Defaults,
    /// The crates build with the Rust version that they state
    OldestRust,
    /// The libraries pass `cargo check` for macOS and Windows
    Systems,
    /// The crates pass `cargo package`, and the command installs from the packages
    Crates,
    /// The command installs from the last commit, by its git URL
    Git,
    /// The command builds as a static binary, with no cmake or OpenSSL
    Musl,
    /// What a consumer pulls in and how long it takes to build, beside rust-rdkafka
    Footprint,
}

pub(crate) fn run(Options { checks }: Options) -> Result<()> {
    for check in if checks.is_empty() { Check::value_variants() } else { &checks } {
        match check {
            Check::Features => builds::features(),
            Check::Defaults => defaults::test_examples(),
            Check::OldestRust => builds::oldest_rust(),
            Check::Systems => builds::other_systems(),
            Check::Crates => install::from_packages(),
            Check::Git => install::from_git(),
            Check::Musl => install::for_musl(),
            Check::Footprint => footprint::compare(),
        }
        .with_context(|| format!("the check {check:?}"))?;
        println!("{check:?}: ok");
    }
    Ok(())
}

/// Cargo's output folder for these builds, which would only crowd the usual one.
fn target() -> PathBuf {
    paths::target().join("package-checks")
}

fn apart(mut cargo: Command) -> Command {
    cargo.env("CARGO_TARGET_DIR", target());
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    cargo
}

/// A folder outside the workspace, so that nothing of the checkout is found by accident.
fn outside() -> Result<tempfile::TempDir> {
    Ok(tempfile::Builder::new().prefix("klamm-package").tempdir()?)
}

fn rustup(arguments: &[&str]) -> Result<()> {
    super::bench::process::read(Command::new("rustup").args(arguments)).map(drop)
}

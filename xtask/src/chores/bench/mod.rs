//! What the benchmarks share.

mod peer;
pub(super) mod process;
mod program;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result};
use xtask::paths;

pub(super) use self::peer::Peer;
pub(super) use self::program::Program;
pub(super) use self::table::{Grid, Sample, Table};
use super::cargo;

/// The absolute path of the `given` binary, or else of a new release build.
pub(super) fn klamm(given: Option<PathBuf>) -> Result<PathBuf> {
    let path = given.map_or_else(build, Ok)?;
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}

/// Whose turn it is, over all rounds. Each round starts with the next entrant, so that neither a slow
/// minute nor a place in the order favours one.
pub(super) fn turns(entrants: usize, rounds: usize) -> impl Iterator<Item = usize> {
    (0..rounds).flat_map(move |round| (0..entrants).map(move |place| (place + round) % entrants))
}

fn build() -> Result<PathBuf> {
    cargo::run(cargo::command().args(["build", "--release", "--package", "klamm-cli"]))?;
    Ok(paths::target().join("release/klamm"))
}

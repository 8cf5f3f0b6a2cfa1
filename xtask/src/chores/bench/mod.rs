//! What the benchmarks share.

mod peer;
pub(super) mod process;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result};
use xtask::paths;

pub(super) use self::peer::Peer;
pub(super) use self::table::{Sample, Table};
use super::cargo;

/// The absolute path of the `given` binary, or else of a new release build.
pub(super) fn klamm(given: Option<PathBuf>) -> Result<PathBuf> {
    let path = given.map_or_else(build, Ok)?;
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}

fn build() -> Result<PathBuf> {
    cargo::run(cargo::command().args(["build", "--release", "--package", "klamm-cli"]))?;
    Ok(paths::target().join("release/klamm"))
}

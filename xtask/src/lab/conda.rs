//! Programs and libraries from conda-forge.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::command;

/// Creates `prefix` with `package` in it. `advice` is for someone who lacks micromamba.
pub(super) fn install(prefix: &Path, package: &str, advice: &str) -> Result<()> {
    command::run_or(
        Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge"])
            .arg("--prefix")
            .arg(prefix)
            .arg(package),
        advice,
    )
}

//! The builds that the tests never make: other features, another compiler, other systems.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use xtask::paths;

use super::{apart, rustup};
use crate::chores::{cargo, workspace};

const OTHER_SYSTEMS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

pub(super) fn features() -> Result<()> {
    for library in workspace::libraries(paths::root())? {
        // One at a time, since Cargo joins the features of the packages that it builds together.
        for feature in [""].into_iter().chain(library.features()) {
            println!("{} with [{feature}]", library.name);
            let mut command = apart(cargo::command());
            command.args(["check", "--locked", "--quiet", "--package", &library.name]);
            let output = command.args(["--no-default-features", "--features", feature]).output()?;
            // A warning fails too.
            let said = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success() && said.is_empty(), "{said}");
        }
    }
    Ok(())
}

pub(super) fn oldest_rust() -> Result<()> {
    let packages = workspace::published(paths::root())?;
    let mut stated = BTreeSet::from_iter(packages.iter().map(|it| it.rust_version.as_deref()));
    let version = stated.pop_first().flatten().filter(|_| stated.is_empty());
    let version = version.context("the crates do not all state the same Rust version")?;
    rustup(&["toolchain", "install", "--profile", "minimal", "--no-self-update", version])?;
    let mut command = apart(cargo::of_toolchain(version));
    // The tests too, since the README asks for no newer Rust to run them.
    cargo::run(command.args(["check", "--locked", "--workspace", "--all-targets", "--keep-going"]))
}

pub(super) fn other_systems() -> Result<()> {
    let libraries = workspace::libraries(paths::root())?;
    let dependencies = workspace::with_dependencies(paths::root())?;
    for system in OTHER_SYSTEMS {
        rustup(&["target", "add", system])?;
        let mut command = apart(cargo::command());
        command.args(["check", "--locked", "--all-features", "--target", system]);
        // This skips the build scripts that compile C, which would need that system's headers.
        for native in dependencies.iter().filter_map(|it| it.links.as_deref()) {
            command.args(["--config", &format!("target.{system}.\"{native}\".rustc-link-lib=[]")]);
        }
        cargo::run(command.args(workspace::select(&libraries)))?;
    }
    Ok(())
}

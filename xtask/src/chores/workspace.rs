//! The published crates of a workspace, as Cargo describes them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::cargo;

#[derive(Debug, Deserialize)]
pub(super) struct Package {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) rust_version: Option<String>,
    /// The native library that its build script provides.
    pub(super) links: Option<String>,
    features: BTreeMap<String, Vec<String>>,
    publish: Option<Vec<String>>,
    targets: Vec<Target>,
}

#[derive(Debug, Deserialize)]
struct Target {
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

impl Package {
    /// Whether others build on it. The command's crate is installed, whatever else it holds.
    pub(super) fn is_library(&self) -> bool {
        !self.targets.iter().any(|target| target.kind == ["bin"])
    }

    /// Those that start with `_` serve this workspace only.
    pub(super) fn features(&self) -> impl Iterator<Item = &str> {
        self.features.keys().map(String::as_str).filter(|name| !name.starts_with('_'))
    }

    pub(super) fn default_features(&self) -> &[String] {
        self.features.get("default").map_or(&[], Vec::as_slice)
    }
}

pub(super) fn published(root: &Path) -> Result<Vec<Package>> {
    let mut packages = describe(root, "--no-deps")?;
    packages.retain(|package| package.publish.is_none());
    Ok(packages)
}

pub(super) fn libraries(root: &Path) -> Result<Vec<Package>> {
    Ok(published(root)?.into_iter().filter(Package::is_library).collect())
}

pub(super) fn with_dependencies(root: &Path) -> Result<Vec<Package>> {
    describe(root, "--all-features")
}

/// The arguments that make Cargo work on these.
pub(super) fn select(packages: &[Package]) -> impl Iterator<Item = &str> {
    packages.iter().flat_map(|package| ["--package", &package.name])
}

pub(super) fn empty_folder(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => fs::create_dir_all(path),
    }
    .with_context(|| format!("cannot make an empty {}", path.display()))
}

fn describe(root: &Path, scope: &str) -> Result<Vec<Package>> {
    let mut command = cargo::command();
    let text =
        cargo::read(command.current_dir(root).args(["metadata", "--format-version=1", scope]))?;
    Ok(serde_json::from_str::<Metadata>(&text)?.packages)
}

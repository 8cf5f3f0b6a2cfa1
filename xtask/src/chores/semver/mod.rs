//! `cargo xtask semver`.
//!
//! cargo-semver-checks judges each crate's own items. It does not see what a crate re-exports from
//! another, which is most of `klamm`, nor the types in a signature. Those and the features are
//! compared here.

mod surface;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::paths;

use self::surface::Promise;
use super::bench::process;
use super::cargo;
use super::workspace::{self, Package};

const JSON: &str = "-Zunstable-options --output-format=json --cap-lints=allow";
/// cargo-semver-checks tells by itself what is private or hidden.
const EVERY_ITEM: &str = "--document-private-items --document-hidden-items";

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The commit to compare the working tree with
    rev: String,
}

struct Library {
    name: String,
    promises: BTreeSet<Promise>,
    /// Rustdoc's JSON of every item.
    json: PathBuf,
}

pub(crate) fn run(Options { rev }: Options) -> Result<()> {
    cargo::read(cargo::command().args(["semver-checks", "--version"]))
        .ok()
        .context("this needs `cargo install --locked cargo-semver-checks`")?;
    let folder = paths::target().join("semver");
    let old_root = export(&rev, &folder)?;
    let old = describe(&old_root, &folder, "old")?;
    let new = describe(paths::root(), &folder, "new")?;

    let mut broken = Vec::new();
    for before in &old {
        let name = &before.name;
        let Some(after) = new.iter().find(|it| it.name == *name) else {
            broken.push(format!("{name} is gone"));
            continue;
        };
        let lost = before.promises.difference(&after.promises);
        broken.extend(lost.map(|it| format!("{name} has not kept {it}")));

        println!("{name}");
        let mut check = cargo::command();
        // No version number excuses a break, so every change is judged as a minor release.
        check.args(["semver-checks", "--release-type", "minor"]);
        check.arg("--baseline-rustdoc").arg(&before.json);
        check.arg("--current-rustdoc").arg(&after.json);
        if !check.status()?.success() {
            broken.push(format!("{name} fails cargo-semver-checks, as shown above"));
        }
    }
    ensure!(broken.is_empty(), "since {rev}:\n  {}", broken.join("\n  "));
    println!("the {} libraries of {rev} keep their API", old.len());
    Ok(())
}

/// Unpacks the commit. Its files get the present time, or Cargo would take them for built already.
fn export(rev: &str, folder: &Path) -> Result<PathBuf> {
    let (root, archive) = (folder.join("tree"), folder.join("tree.tar"));
    workspace::empty_folder(&root)?;
    let mut git = Command::new("git");
    git.current_dir(paths::root()).args(["archive", "--output"]).arg(&archive);
    process::read(git.args(["--end-of-options", rev]))?;
    process::read(Command::new("tar").current_dir(&root).arg("-xmf").arg(&archive))?;
    Ok(root)
}

/// Each library of the workspace at `root`.
fn describe(root: &Path, folder: &Path, side: &str) -> Result<Vec<Library>> {
    // Apart, because Cargo does not tell two checkouts of one workspace from each other.
    let (packages, target) = (workspace::libraries(root)?, folder.join(side));
    let document = |flags: &str| {
        let mut doc = cargo::command();
        doc.current_dir(root).env("CARGO_TARGET_DIR", &target).env("RUSTC_BOOTSTRAP", "1");
        doc.args(["doc", "--locked", "--no-deps", "--lib", "--all-features"]);
        cargo::run(doc.env("RUSTDOCFLAGS", flags).args(workspace::select(&packages)))
    };
    let read = |package: &Package| {
        let json = target.join(format!("doc/{}.json", package.name.replace('-', "_")));
        let mut promises = surface::read(&json)?;
        promises.extend(package.features().map(|it| Promise::Feature(it.to_owned())));
        promises.extend(package.default_features().iter().cloned().map(Promise::DefaultFeature));
        Ok(Library { name: package.name.clone(), promises, json })
    };

    document(JSON)?;
    let libraries = packages.iter().map(read).collect::<Result<_>>()?;
    // This writes over the files that were just read.
    document(&format!("{JSON} {EVERY_ITEM}"))?;
    Ok(libraries)
}

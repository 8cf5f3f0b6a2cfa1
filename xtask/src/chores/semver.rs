//! `cargo xtask semver`.
//!
//! cargo-semver-checks judges each crate's own items. It does not see what a crate re-exports from
//! another, which is most of `klamm`, so those names and the features are compared here.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::paths;

use super::bench::process;
use super::cargo;
use super::workspace::{self, Package};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The commit to compare the working tree with
    rev: String,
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
    for (package, old_json) in &old {
        let name = &package.name;
        let Some((now, new_json)) = new.iter().find(|(it, _)| it.name == *name) else {
            broken.push(format!("{name} is gone"));
            continue;
        };
        let (before, after) = (names(package, old_json)?, names(now, new_json)?);
        broken.extend(before.difference(&after).map(|it| format!("{name} has lost the {it}")));

        println!("{name}");
        let mut check = cargo::command();
        // No version number excuses a break, so every change is judged as a minor release.
        check.args(["semver-checks", "--release-type", "minor"]);
        check.arg("--baseline-rustdoc").arg(old_json).arg("--current-rustdoc").arg(new_json);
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

/// Each library of the workspace at `root`, with rustdoc's JSON for it.
fn describe(root: &Path, folder: &Path, side: &str) -> Result<Vec<(Package, PathBuf)>> {
    // Apart, because Cargo does not tell two checkouts of one workspace from each other.
    let (libraries, target) = (workspace::libraries(root)?, folder.join(side));
    let mut doc = cargo::command();
    doc.current_dir(root).env("CARGO_TARGET_DIR", &target).env("RUSTC_BOOTSTRAP", "1").env(
        "RUSTDOCFLAGS",
        "-Zunstable-options --output-format=json --document-private-items \
         --document-hidden-items --cap-lints=allow",
    );
    doc.args(["doc", "--locked", "--no-deps", "--lib", "--all-features"]);
    cargo::run(doc.args(workspace::select(&libraries)))?;
    let with_json = |library: Package| {
        let json = target.join(format!("doc/{}.json", library.name.replace('-', "_")));
        (library, json)
    };
    Ok(libraries.into_iter().map(with_json).collect())
}

fn names(package: &Package, json: &Path) -> Result<BTreeSet<String>> {
    let doc: Value = serde_json::from_slice(&fs::read(json)?)?;
    let mut names = BTreeSet::new();
    list_module(&doc["index"], &doc["root"], "", &mut names)?;
    names.extend(package.features().map(|it| format!("feature {it}")));
    names.extend(package.default_features().iter().map(|it| format!("default feature {it}")));
    Ok(names)
}

/// Adds the visible names in a module and in those below it.
fn list_module(index: &Value, id: &Value, path: &str, names: &mut BTreeSet<String>) -> Result<()> {
    let members = index[id.to_string()]["inner"]["module"]["items"].as_array();
    for id in members.context("rustdoc's JSON has a form that is not known")? {
        let item = &index[id.to_string()];
        if item["visibility"] != "public" || item["attrs"].to_string().contains("doc(hidden)") {
            continue;
        }
        let Some(name) = item["name"].as_str().or(item["inner"]["use"]["name"].as_str()) else {
            continue;
        };
        names.insert(format!("name {path}{name}"));
        if item["inner"]["module"].is_object() {
            list_module(index, id, &format!("{path}{name}::"), names)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn re_exports_count_and_hidden_or_private_items_do_not() {
        let module = |name, attrs, items| json!({"name": name, "visibility": "public", "attrs": attrs, "inner": {"module": {"items": items}}});
        let import =
            |name, visibility| json!({"visibility": visibility, "inner": {"use": {"name": name}}});
        let index = json!({
            "0": module("klamm", json!([]), json!([1, 2, 3, 4])),
            "1": import("Chunk", "public"),
            "2": import("Given", "crate"),
            "3": module("store", json!([]), json!([1])),
            "4": module("internal", json!([{"other": "#[doc(hidden)]"}]), json!([1])),
        });
        let mut names = BTreeSet::new();
        list_module(&index, &json!(0), "", &mut names).unwrap();
        assert_eq!(Vec::from_iter(names), ["name Chunk", "name store", "name store::Chunk"]);
    }
}

//! The ways to get the command. Each must give a `klamm demo` that runs outside the checkout.

use std::env::consts::ARCH;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::paths;

use super::{apart, outside, rustup, target};
use crate::chores::bench::process;
use crate::chores::{cargo, workspace};

const CLI: &str = "klamm-cli";

pub(super) fn from_git() -> Result<()> {
    let (root, url) = (outside()?, format!("file://{}", paths::root().display()));
    let mut install = apart(cargo::command());
    install.current_dir(&root).args(["install", "--locked", "--root", ".", "--git", &url, CLI]);
    cargo::run(&mut install)?;
    demo(&root.path().join("bin/klamm"))
}

/// Like a plain `cargo install`, this takes the newest versions of the dependencies.
pub(super) fn from_packages() -> Result<()> {
    let packages = workspace::published(paths::root())?;
    let mut package = apart(cargo::command());
    cargo::run(package.args(["package", "--locked"]).args(workspace::select(&packages)))?;

    let root = outside()?;
    let mut install = apart(cargo::command());
    install.current_dir(&root).args(["install", "--debug", "--root", "."]);
    for package in &packages {
        let name = format!("{}-{}", package.name, package.version);
        let archive = target().join(format!("package/{name}.crate"));
        process::read(Command::new("tar").current_dir(&root).arg("-xmzf").arg(archive))?;
        let folder = root.path().join(&name);
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            ensure!(folder.join(file).is_file(), "{name} lacks {file}");
        }
        if package.name == CLI {
            install.arg("--path").arg(folder);
        } else {
            install
                .args(["--config", &format!("patch.crates-io.{}.path={folder:?}", package.name)]);
        }
    }
    cargo::run(&mut install)?;
    demo(&root.path().join("bin/klamm"))
}

pub(super) fn for_musl() -> Result<()> {
    let system = format!("{ARCH}-unknown-linux-musl");
    let selection = ["--locked", "--package", CLI, "--target", &system];
    let mut tree = cargo::command();
    let tree = cargo::read(tree.args(["tree", "--edges=no-dev", "--prefix=none"]).args(selection))?;
    for name in ["cmake", "openssl-sys", "aws-lc-sys"] {
        ensure!(!tree.lines().any(|it| it.split(' ').next() == Some(name)), "it needs {name}");
    }
    rustup(&["target", "add", &system])?;
    cargo::run(apart(cargo::command()).arg("build").args(selection))
        .context("on Debian, the C compiler for it is in musl-tools")?;
    let binary = target().join(system).join("debug/klamm");
    let headers = process::read(Command::new("readelf").args(["-l", "-d"]).arg(&binary))?;
    ensure!(!headers.contains("INTERP") && !headers.contains("NEEDED"), "it is not static");
    demo(&binary)
}

fn demo(binary: &Path) -> Result<()> {
    let said = process::read(Command::new(binary).arg("demo").current_dir(&outside()?))?;
    ensure!(said.contains("records"), "the demo said: {said}");
    print!("{said}");
    Ok(())
}

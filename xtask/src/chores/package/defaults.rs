//! klamm as an application gets it. In the workspace, the tests turn every feature on.

use std::fs;

use anyhow::Result;
use xtask::paths;

use super::{apart, outside};
use crate::chores::cargo;

/// Between them they produce, consume and commit in a group.
const EXAMPLES: [&str; 3] = ["billing", "json", "produce"];

pub(super) fn test_examples() -> Result<()> {
    let (folder, crates) = (outside()?, paths::root().join("crates"));
    let (klamm, testkit) = (crates.join("klamm"), crates.join("klamm-testkit"));
    let mut manifest = format!(
        r#"[package]
name = "application"
edition = "2024"

[dependencies]
klamm = {{ path = {klamm:?} }}
klamm-testkit = {{ path = {testkit:?} }}
serde = {{ version = "1", features = ["derive"] }}
serde_json = "1"
tokio = {{ version = "1", features = ["macros", "rt-multi-thread", "signal", "sync"] }}
"#
    );
    for name in EXAMPLES {
        let path = klamm.join(format!("examples/{name}.rs"));
        manifest += &format!("\n[[bin]]\nname = {name:?}\npath = {path:?}\n");
    }
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    fs::copy(paths::root().join("Cargo.lock"), folder.path().join("Cargo.lock"))?;
    cargo::run_tests(apart(cargo::command()).current_dir(&folder).arg("test"))
}

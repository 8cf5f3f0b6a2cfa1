//! What depending on klamm costs a consumer, beside rust-rdkafka with the same codecs and TLS.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use xtask::paths;

use super::outside;
use crate::chores::bench::{Table, process};
use crate::chores::cargo;

const RDKAFKA: &str = r#"rdkafka = { version = "0.40", features = ["ssl", "zstd"] }"#;

/// What a consumer with the default features must not pull in.
const UNWANTED: [&str; 6] =
    ["klamm-segment", "object_store", "hyper", "klamm-testkit", "klamm-cli", "clap"];

pub(super) fn compare() -> Result<()> {
    let klamm = format!("klamm = {{ path = {:?} }}", paths::root().join("crates/klamm"));
    let mut table = Table::new(["Client", "Crates", "CPU seconds", "Seconds"]);
    for (name, dependency) in [("klamm", &*klamm), ("rust-rdkafka", RDKAFKA)] {
        let folder = outside()?;
        write_application(folder.path(), dependency)?;
        let in_folder = || {
            let mut command = cargo::command();
            command.current_dir(&folder).env_remove("CARGO_TARGET_DIR");
            command
        };
        cargo::read(in_folder().arg("fetch"))?;
        let tree = cargo::read(in_folder().args(["tree", "--edges=no-dev", "--prefix=none"]))?;
        let crates =
            BTreeSet::from_iter(tree.lines().skip(1).map(|it| it.trim_end_matches(" (*)")));
        for used in crates.iter().filter_map(|line| line.split(' ').next()) {
            ensure!(!UNWANTED.contains(&used), "a consumer with {name} pulls in {used}");
        }
        let cost = process::time(in_folder().args(["build", "--release"]), 1)?;
        let (cpu, wall) = (format!("{:.0}", cost.cpu), format!("{:.0}", cost.wall));
        table.push([name.into(), crates.len().to_string(), cpu, wall]);
    }
    print!("{table}");
    Ok(())
}

/// Its `main` is empty, since only the dependencies are measured.
fn write_application(folder: &Path, dependency: &str) -> Result<()> {
    let manifest = format!(
        r#"[package]
name = "consumer"
edition = "2024"

[dependencies]
{dependency}
tokio = {{ version = "1", features = ["macros", "rt-multi-thread"] }}
"#
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(paths::root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::create_dir(folder.join("src"))?;
    Ok(fs::write(folder.join("src/main.rs"), "fn main() {}\n")?)
}

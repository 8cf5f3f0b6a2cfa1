//! Where things are. Relative paths in variables start at the workspace root, because a test runs
//! in its own crate's folder.

use std::env;
use std::path::{Path, PathBuf};

/// The workspace root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's output folder.
pub fn target() -> PathBuf {
    from_variable("CARGO_TARGET_DIR").unwrap_or_else(|| root().join("target"))
}

/// Logs that real brokers wrote (`logs/`), and what Java reads from them (`expected/`).
pub fn vectors() -> PathBuf {
    root().join("crates/klamm-records/tests/vectors")
}

/// Kafka's jars and Java 8.
pub(crate) fn lab_cache() -> PathBuf {
    from_variable("KLAMM_LAB_CACHE").unwrap_or_else(|| target().join("lab/cache"))
}

/// The brokers' settings, logs and data.
pub(crate) fn lab_data() -> PathBuf {
    from_variable("KLAMM_LAB_DATA").unwrap_or_else(|| target().join("lab/data"))
}

pub(crate) fn from_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| root().join(value))
}

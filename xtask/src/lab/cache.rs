//! Downloads that happen once, however many tests ask at the same time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{FlockOperation, flock};

use crate::paths;

/// The folder `name` in the cache. If it is not complete yet, `install` creates and fills it.
pub(super) fn entry(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = paths::lab_cache();
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock = File::create(cache.join(format!("{name}.lock")))?;
    flock(&lock, FlockOperation::LockExclusive)?;

    // A conda prefix cannot be renamed into place, so a marker says that the install finished.
    let dir = cache.join(name);
    let marker = dir.join(".complete");
    if !marker.exists() {
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        install(&dir)?;
        File::create(marker)?;
    }
    Ok(dir)
}

//! The folder of a broker that a test started.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, process, thread};

use anyhow::{Context, Result};

use super::pid_file;
use crate::paths;

/// An empty folder that is deleted on drop, unless a test is failing and its logs may be wanted.
#[derive(Debug)]
pub(super) struct Scratch {
    dir: PathBuf,
    keep: bool,
}

impl Scratch {
    pub(super) fn new() -> Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);

        let parent = paths::lab_data().join("scratch");
        sweep(&parent);
        let count = COUNT.fetch_add(1, Ordering::Relaxed);
        let dir = parent.join(format!("{}-{count}", process::id()));
        // An earlier process may have had our id.
        _ = fs::remove_dir_all(&dir);
        fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        Ok(Self { dir, keep: false })
    }

    pub(super) fn path(&self) -> &Path {
        &self.dir
    }

    pub(super) fn keep(&mut self) {
        self.keep = true;
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.keep || thread::panicking() {
            eprintln!("Kafka's logs stay in {} until the next run", self.dir.display());
        } else {
            _ = fs::remove_dir_all(&self.dir);
        }
    }
}

/// Deletes what processes that have ended left behind.
fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let owner = name.to_str().and_then(|name| name.split_once('-')?.0.parse().ok());
        if owner.is_some_and(|pid| pid_file::command_line(pid).is_none()) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

//! The kernel's settings, and what it has to give.

use std::path::Path;

use super::{Fact, Folder, Root};
use crate::commands::doctor::size::Size;

#[derive(Debug)]
pub(crate) struct Host {
    pub(super) root: Root,
    pub(super) name: Option<String>,
    pub(crate) swappiness: Fact<u64>,
    pub(crate) swap: Fact<Size>,
    pub(crate) max_map_count: Fact<u64>,
    pub(crate) memory: Fact<Size>,
    /// What is free or holds cached files: as much as the page cache can have.
    pub(crate) available: Fact<Size>,
    /// What a broker would inherit from whoever started klamm.
    pub(crate) file_limit: Fact<FileLimit>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct FileLimit {
    pub(crate) soft: u64,
    pub(crate) hard: u64,
}

impl Host {
    pub(crate) fn read(root: &Root) -> Fact<Self> {
        if !root.outside("/proc/meminfo").exists() {
            let meminfo = root.outside("/proc/meminfo");
            return Err(format!("these checks need Linux, and there is no {}", meminfo.display()));
        }
        let size = |label| {
            let text = root.field("/proc/meminfo", label)?;
            Size::parse(&text).ok_or_else(|| format!("/proc/meminfo has no size after `{label}`"))
        };
        let file_limit = match root.is_ours() {
            true => FileLimit::read(root, "self"),
            false => {
                Err("no broker runs here, and klamm's own limit is not that host's".to_owned())
            }
        };
        Ok(Self {
            root: root.clone(),
            name: root.read("/proc/sys/kernel/hostname").ok().map(|it| it.trim().to_owned()),
            swappiness: root.number("/proc/sys/vm/swappiness"),
            swap: size("SwapTotal:"),
            max_map_count: root.number("/proc/sys/vm/max_map_count"),
            memory: size("MemTotal:"),
            available: size("MemAvailable:"),
            file_limit,
        })
    }

    pub(crate) fn folder(&self, path: &Path) -> Folder {
        // In a mounted /proc, `self` is still klamm, with the mounts of klamm's container.
        let viewer = if self.root.is_ours() { "self" } else { "1" };
        let table = self.root.read(format!("/proc/{viewer}/mountinfo"));
        Folder::find(path, &Ok(self.root.clone()), &table)
    }
}

impl FileLimit {
    pub(super) fn read(root: &Root, process: &str) -> Fact<Self> {
        let path = format!("/proc/{process}/limits");
        let line = root.field(&path, "Max open files")?;
        let number =
            |word: &str| if word == "unlimited" { Some(u64::MAX) } else { word.parse().ok() };
        let mut numbers = line.split_whitespace().map_while(number);
        let (soft, hard) =
            numbers.next().zip(numbers.next()).ok_or_else(|| format!("{path} gives no limit"))?;
        Ok(Self { soft, hard })
    }
}

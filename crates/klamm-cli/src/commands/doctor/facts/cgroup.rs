//! The memory and processors that a container or a service is held to.

use std::path::{Component, Path, PathBuf};

use super::{Fact, Root};
use crate::commands::doctor::size::Size;

const BASE: &str = "/sys/fs/cgroup";

#[derive(Debug, Default)]
pub(super) struct Limits {
    pub(super) memory: Option<Size>,
    pub(super) processors: Option<u64>,
}

impl Limits {
    /// The tightest limits of a process's group and those above it, in cgroup v1 or v2.
    pub(super) fn read(host: &Root, pid: u32, files: &Fact<Root>) -> Self {
        let table = host.read(format!("/proc/{pid}/cgroup")).unwrap_or_default();
        let places = |controller: &str| {
            let mut places: Vec<_> = groups(&table, controller).map(|it| (host, it)).collect();
            // A container sees its own group at the top, even where the host's tree is out of reach.
            places.extend(files.iter().map(|files| (files, Path::new(BASE).join(controller))));
            places.into_iter()
        };
        let bytes = |name| move |(root, dir): (&Root, PathBuf)| root.number(dir.join(name)).ok();
        let memory_v2 = places("").filter_map(bytes("memory.max"));
        let memory_v1 = places("memory").filter_map(bytes("memory.limit_in_bytes"));
        let processors_v2 = places("").filter_map(|(root, dir)| {
            let text = root.read(dir.join("cpu.max")).ok()?;
            let (quota, period) = text.trim().split_once(' ')?;
            processors(quota.parse().ok()?, period.parse().ok()?)
        });
        let processors_v1 = places("cpu").filter_map(|(root, dir)| {
            let number = |name| root.number(dir.join(name)).ok();
            processors(number("cpu.cfs_quota_us")?, number("cpu.cfs_period_us")?)
        });
        Self {
            memory: memory_v2.chain(memory_v1).min().map(Size),
            processors: processors_v2.chain(processors_v1).min(),
        }
    }
}

/// The folders of the group and its ancestors. In v2, the controller's name is empty.
pub(super) fn groups<'a>(
    table: &'a str,
    controller: &'a str,
) -> impl Iterator<Item = PathBuf> + 'a {
    let group = table.lines().find_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        controllers.split(',').any(|it| it == controller).then_some(Path::new(path))
    });
    // From within a container, the groups outside it start with `..`.
    let group = group.filter(|path| path.components().all(|it| matches!(it, Component::Normal(_))));
    group
        .into_iter()
        .flat_map(Path::ancestors)
        .map(move |it| Path::new(BASE).join(controller).join(it))
}

fn processors(quota: u64, period: u64) -> Option<u64> {
    (period > 0).then(|| quota.div_ceil(period))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_group_leads_out_of_the_tree() {
        let folders = |table| groups(table, "").collect::<Vec<_>>();
        assert_eq!(folders("0::/a"), ["/sys/fs/cgroup/a", BASE].map(PathBuf::from));
        assert_eq!(folders("0::/"), [PathBuf::from(BASE)]);
        assert!(folders("0::/../a").is_empty() && folders("0:://etc").is_empty());
    }
}

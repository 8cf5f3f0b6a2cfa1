//! Which mount a folder is on.

use std::path::{Path, PathBuf};

use super::{Fact, Root};

#[derive(Debug, Clone)]
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) mount: Fact<Mount>,
}

#[derive(Debug, Clone)]
pub(crate) struct Mount {
    id: u64,
    parent: u64,
    pub(crate) point: PathBuf,
    pub(crate) file_system: String,
    /// Only the mount's own flags. Those of the file system can hold a password.
    pub(crate) flags: Vec<String>,
}

impl Folder {
    /// `table` is the `mountinfo` of a process that sees the tree `files`.
    pub(super) fn find(path: &Path, files: &Fact<Root>, table: &Fact<String>) -> Self {
        let mount = || {
            let table = table.as_ref()?;
            let real = files.as_ref()?.resolve(path)?;
            mount_of(&real, table).ok_or_else(|| format!("no mount holds {}", real.display()))
        };
        Self { path: path.to_owned(), mount: mount() }
    }
}

/// Walks down the tree of mounts. The longest match will not do, as a later mount can hide it.
pub(super) fn mount_of(path: &Path, table: &str) -> Option<Mount> {
    let mut above: Vec<_> =
        table.lines().filter_map(parse).filter(|it| path.starts_with(&it.point)).collect();
    above.sort_by_key(|it| it.point.components().count());
    let has_parent =
        |mount: &Mount| above.iter().any(|it| it.id == mount.parent && it.id != mount.id);
    let mut mount = above.remove(above.iter().position(|it| !has_parent(it))?);
    while let Some(child) = above.iter().position(|it| it.parent == mount.id) {
        mount = above.remove(child);
    }
    Some(mount)
}

fn parse(line: &str) -> Option<Mount> {
    let (own, of_file_system) = line.split_once(" - ")?;
    let mut fields = own.split(' ');
    Some(Mount {
        id: fields.next()?.parse().ok()?,
        parent: fields.next()?.parse().ok()?,
        point: unescape(fields.nth(2)?).into(),
        flags: fields.next()?.split(',').map(str::to_owned).collect(),
        file_system: of_file_system.split(' ').next()?.to_owned(),
    })
}

/// The backslash comes last, so that what it uncovers is not read as an escape.
fn unescape(field: &str) -> String {
    let escapes =
        [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\043", "#"), (r"\134", "\\")];
    escapes.iter().fold(field.to_owned(), |text, (escape, plain)| text.replace(escape, plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mount_is_the_one_that_the_kernel_would_reach() {
        let table = r"21 20 8:1 / /data rw shared:1 master:2 - xfs /dev/a rw
20 1 8:0 / / rw - ext4 /dev/b rw
22 21 8:2 / /data/a\040b\134040 rw - btrfs /dev/c rw
not a mount
23 20 8:3 / /old/deep rw - zfs /dev/d rw
24 20 8:4 / /old rw - nfs4 a:/b rw
25 24 8:5 / /old rw - tmpfs tmpfs rw";
        let cases = [
            ("/data/logs", "xfs"),
            ("/database", "ext4"),
            (r"/data/a b\040/x", "btrfs"),
            ("/old/deep/x", "tmpfs"),
        ];
        for (path, expected) in cases {
            assert_eq!(mount_of(Path::new(path), table).unwrap().file_system, expected, "{path}");
        }
        assert!(mount_of(Path::new("/data"), "").is_none());
    }
}

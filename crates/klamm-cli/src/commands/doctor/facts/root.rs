//! A file tree that need not be ours: a host mounted into a container, or a container on a host.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::Fact;

/// Above the mount table of a host that runs thousands of containers.
const MAX_BYTES: u64 = 32 << 20;
/// As in Linux.
const MAX_LINKS: usize = 40;

#[derive(Debug, Clone)]
pub(crate) struct Root(PathBuf);

impl Root {
    pub(crate) fn new(dir: impl Into<PathBuf>) -> Self {
        Self(dir.into())
    }

    pub(crate) fn is_ours(&self) -> bool {
        self.0 == Path::new("/")
    }

    /// Where a path of this tree is in ours. The system follows its links, as those in /proc need.
    pub(super) fn outside(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// The path without links. An absolute link starts again at this root, and not at ours.
    pub(crate) fn resolve(&self, path: &Path) -> Fact<PathBuf> {
        let (mut done, mut todo, mut links) = (PathBuf::from("/"), steps(path), 0);
        while let Some(step) = todo.pop() {
            if step == ".." {
                done.pop();
                continue;
            }
            let outside = self.outside(done.join(&step));
            if !fs::symlink_metadata(&outside).map_err(unreadable(path))?.is_symlink() {
                done.push(step);
                continue;
            }
            links += 1;
            if links > MAX_LINKS {
                return Err(format!("{} leads through over {MAX_LINKS} links", path.display()));
            }
            let target = fs::read_link(&outside).map_err(unreadable(path))?;
            if target.has_root() {
                done = PathBuf::from("/");
            }
            todo.extend(steps(&target));
        }
        Ok(done)
    }

    /// Opens only a plain file: reading a pipe would wait, and take its data from its real reader.
    pub(super) fn open(&self, path: &Path) -> Fact<File> {
        let outside = self.outside(self.resolve(path)?);
        if !fs::metadata(&outside).map_err(unreadable(path))?.is_file() {
            return Err(format!("{} is not a plain file", path.display()));
        }
        File::open(outside).map_err(unreadable(path))
    }

    pub(super) fn read(&self, path: impl AsRef<Path>) -> Fact<String> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        self.open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(format!("{} is larger than {} MiB", path.display(), MAX_BYTES >> 20));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A file that holds one number.
    pub(super) fn number(&self, path: impl AsRef<Path>) -> Fact<u64> {
        let path = path.as_ref();
        self.read(path)?.trim().parse().map_err(|_| format!("{} holds no number", path.display()))
    }

    /// The rest of the line that starts with `label`.
    pub(super) fn field(&self, path: &str, label: &str) -> Fact<String> {
        let text = self.read(path)?;
        let rest = text.lines().find_map(|line| line.strip_prefix(label));
        Ok(rest.ok_or_else(|| format!("{path} has no `{label}`"))?.trim().to_owned())
    }

    pub(super) fn link(&self, path: &str) -> Fact<PathBuf> {
        fs::read_link(self.outside(path)).map_err(unreadable(Path::new(path)))
    }

    pub(super) fn names(&self, dir: impl AsRef<Path>) -> Fact<Vec<String>> {
        let dir = dir.as_ref();
        let entries = fs::read_dir(self.outside(self.resolve(dir)?)).map_err(unreadable(dir))?;
        Ok(entries.flatten().map(|it| it.file_name().to_string_lossy().into_owned()).collect())
    }
}

/// Last first.
fn steps(path: &Path) -> Vec<OsString> {
    let parts = path.components().rev();
    let steps = parts.filter(|it| matches!(it, Component::Normal(_) | Component::ParentDir));
    steps.map(|it| it.as_os_str().to_owned()).collect()
}

pub(super) fn unreadable(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| match error.kind() {
        io::ErrorKind::NotFound => format!("{} does not exist", path.display()),
        io::ErrorKind::PermissionDenied => {
            format!("{} may not be read; run as the broker's user or as root", path.display())
        }
        _ => format!("cannot read {}: {error}", path.display()),
    }
}

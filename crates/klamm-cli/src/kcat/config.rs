//! Which files hold the properties.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::getopt::Line;

/// Those of `-F`, or else the one that the environment names, or else the one in the home folder.
pub(super) fn files(line: &Line) -> Vec<PathBuf> {
    let is_none = |name: &&OsStr| *name == "-" || *name == "none";
    let given: Vec<_> = line.all('F').filter(|name| !is_none(name)).map(PathBuf::from).collect();
    if !given.is_empty() {
        return given;
    }
    let named = variable("KCAT_CONFIG").or_else(|| variable("KAFKACAT_CONFIG"));
    // `-F none` turns off only the search, as in kcat.
    let found = || in_home(&variable("HOME").filter(|_| !line.has('F'))?);
    named.or_else(found).into_iter().collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn in_home(home: &Path) -> Option<PathBuf> {
    let paths = ["kcat.conf", "kafkacat.conf"].map(|name| home.join(".config").join(name));
    paths.into_iter().find(|path| path.exists())
}

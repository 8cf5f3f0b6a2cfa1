//! The readers of what the kernel, a JVM and a broker write, for the fuzzer. Only `host` opens files.

use std::path::{Path, PathBuf};

use super::jvm::Machine;
use super::launch::Launch;
use super::{Config, GcLog, Host, Jvm, Process, Root, cgroup, gc_log, mounts, process};
use crate::commands::doctor::size::Size;

/// The log folders in a broker's properties, and all else that is read from them.
pub fn config(text: &str) -> (Option<Vec<String>>, String) {
    let config = match Config::parse(text, &[]) {
        Ok(config) => config,
        Err(why) => return (None, why),
    };
    let folders = config.log_dirs().ok().map(|it| it.into_iter().map(String::from).collect());
    let release = config.release("inter.broker.protocol.version");
    let facts = (config.id(), config.segment(), config.may_listen_on(9092), release);
    (folders, format!("{facts:?}"))
}

/// All that is read of the host whose root is `folder`, and of its process 1.
pub fn host(folder: &Path) -> String {
    let host = Host::read(&Root::new(folder));
    let process = host.as_ref().map(|host| Process::read(host, 1).map(|it| (it.folders(), it)));
    format!("{host:?} {process:?}")
}

/// What is made of a broker's command line. Every file that it names holds `file`.
pub fn jvm(command: &str, environment: &str, file: &str, java: u32) -> Option<String> {
    let read = |_: &str| Ok(file.to_owned());
    let mut launch = Launch::of_broker(command, read)?;
    launch.complete(Ok(environment.to_owned()), Some(java), read);
    let machine = Machine { memory: Ok(Size::gib(8)), processors: Some(2) };
    let log = gc_log::path(&launch, Some(java), 1);
    Some(format!("{:?} {log:?}", Jvm::new(&launch, &Ok(java), &machine)))
}

/// How many Full GCs a log has, if a file called `name` is part of the log at `pattern`.
pub fn full_gcs(pattern: &str, name: &str, text: &[u8]) -> Option<u64> {
    let mut log = GcLog::default();
    log.scan(text).ok()?;
    gc_log::is_part_of(pattern, name).then(|| log.causes.values().sum())
}

/// The mount point of `path` in a `mountinfo`.
pub fn mount_point(path: &Path, table: &str) -> Option<PathBuf> {
    mounts::mount_of(path, table).map(|mount| mount.point)
}

/// The folders that a process's `cgroup` file leads to.
pub fn cgroups(table: &str, controller: &str) -> Vec<PathBuf> {
    cgroup::groups(table, controller).collect()
}

/// How many processors a list names.
pub fn processors(list: &str) -> Option<u64> {
    process::count_listed(list)
}

/// The bytes in a size, and how it is shown.
pub fn size(text: &str) -> Option<(u64, String)> {
    Size::parse(text).map(|size| (size.0, size.to_string()))
}

//! A broker's process, as /proc shows it. Nothing here signals the JVM or attaches to it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::cgroup::Limits;
use super::jvm::{self, Machine};
use super::launch::Launch;
use super::{Config, Fact, FileLimit, Folder, GcLog, Host, Jvm, Root, gc_log};
use crate::commands::doctor::size::Size;

#[derive(Debug)]
pub(crate) struct Process {
    pub(crate) pid: u32,
    pub(crate) java: Fact<u32>,
    pub(crate) jvm: Jvm,
    /// Why the JVM may have options that were not seen.
    pub(crate) gaps: Vec<String>,
    pub(crate) gc_log: Fact<GcLog>,
    pub(crate) file_limit: Fact<FileLimit>,
    pub(crate) open_files: Option<usize>,
    /// Its cgroup's, if that is below the host's memory. The page cache counts against it.
    pub(crate) memory_limit: Option<Size>,
    /// From its properties file and its `--override`s.
    pub(crate) config: Fact<Config>,
    /// The topic of its cluster that takes the largest message, once that has been asked.
    pub(crate) largest_in_topics: Option<(Size, String)>,
    pub(super) view: View,
}

/// The files as a process sees them, which in a container are not the host's.
#[derive(Debug)]
pub(super) struct View {
    pub(super) files: Fact<Root>,
    folder: Fact<PathBuf>,
    mounts: Fact<String>,
}

impl Process {
    /// Every broker that this user can see, by process id.
    pub(crate) fn all(host: &Host) -> Fact<Vec<Self>> {
        let names = host.root.names("/proc")?;
        let mut pids: Vec<u32> = names.iter().filter_map(|it| it.parse().ok()).collect();
        pids.sort_unstable();
        Ok(pids.into_iter().filter_map(|pid| Self::read(host, pid).ok()).collect())
    }

    pub(crate) fn read(host: &Host, pid: u32) -> Fact<Self> {
        let (root, own) = (&host.root, |name: &str| format!("/proc/{pid}/{name}"));
        let command = root.read(own("cmdline"))?;
        let launch = Launch::of_broker(&command, |path| View::of(root, pid).read(path));
        let mut launch = launch.ok_or("it is not a `java` that runs kafka.Kafka")?;
        let view = View::of(root, pid);

        let java = root.link(&own("exe")).and_then(|it| jvm::version(view.files.as_ref()?, &it));
        launch.complete(root.read(own("environ")), java.clone().ok(), |path| view.read(path));
        let limits = Limits::read(root, pid, &view.files);
        let memory_limit =
            limits.memory.filter(|it| host.memory.as_ref().is_ok_and(|all| it < all));
        let limits = match launch.switch("UseContainerSupport") {
            Some(false) => Limits::default(),
            _ => Limits { memory: memory_limit, ..limits },
        };
        let status = |label| root.field(&own("status"), label).ok();
        let allowed = status("Cpus_allowed_list:").and_then(|it| count_listed(&it));
        let machine = Machine {
            memory: limits.memory.map_or_else(|| host.memory.clone(), Ok),
            processors: allowed.into_iter().chain(limits.processors).min(),
        };
        let inner_pid = status("NSpid:").and_then(|it| it.split_whitespace().last()?.parse().ok());
        let gc_log =
            gc_log::path(&launch, java.clone().ok(), inner_pid.unwrap_or(pid)).and_then(|path| {
                GcLog::read(view.files.as_ref()?, &view.absolute(&path)?, started(root, pid)?)
            });
        Ok(Self {
            pid,
            jvm: Jvm::new(&launch, &java, &machine),
            java,
            gc_log,
            file_limit: FileLimit::read(root, &pid.to_string()),
            open_files: root.names(own("fd")).ok().map(|it| it.len()),
            memory_limit,
            config: config(&launch.arguments, &view),
            gaps: launch.gaps,
            largest_in_topics: None,
            view,
        })
    }

    pub(super) fn folders(&self) -> Fact<Vec<Folder>> {
        let View { files, mounts, .. } = &self.view;
        let folder = |dir| Ok(Folder::find(&self.view.absolute(dir)?, files, mounts));
        self.config.as_ref()?.log_dirs()?.into_iter().map(folder).collect()
    }
}

impl View {
    fn of(host: &Root, pid: u32) -> Self {
        let mounts = host.read(format!("/proc/{pid}/mountinfo"));
        let own = format!("/proc/{pid}/root");
        // That link is closed to other users, but the host's tree will do if the mounts are the same.
        let files = host.link(&own).map(|_| Root::new(host.outside(&own))).or_else(|why| {
            let is_the_hosts = mounts.is_ok() && mounts == host.read("/proc/1/mountinfo");
            if is_the_hosts { Ok(host.clone()) } else { Err(why) }
        });
        Self { files, folder: host.link(&format!("/proc/{pid}/cwd")), mounts }
    }

    pub(super) fn absolute(&self, path: &str) -> Fact<PathBuf> {
        let path = Path::new(path);
        if path.has_root() { Ok(path.to_owned()) } else { Ok(self.folder.as_ref()?.join(path)) }
    }

    fn read(&self, path: &str) -> Fact<String> {
        self.files.as_ref()?.read(self.absolute(path)?)
    }
}

/// The arguments are a file, and then `--override name=value` or `--override=name=value`.
fn config(arguments: &[String], view: &View) -> Fact<Config> {
    let file = arguments.first().filter(|it| !it.starts_with('-'));
    let file = file.ok_or("the command line names no properties file")?;
    let pairs = arguments[1..].iter().map(|it| it.strip_prefix("--override=").unwrap_or(it));
    let overrides: Vec<_> = pairs.filter_map(|it| it.split_once('=')).collect();
    Config::parse(&view.read(file)?, &overrides).map_err(|why| format!("{file}, {why}"))
}

/// By the uptime, as the time of the boot is cut to seconds and a restart can take less than one.
fn started(root: &Root, pid: u32) -> Fact<SystemTime> {
    /// `USER_HZ`, which is fixed for programs whatever the kernel's own tick.
    const TICKS_A_SECOND: f64 = 100.0;
    let path = format!("/proc/{pid}/stat");
    let (stat, now, uptime) = (root.read(&path)?, SystemTime::now(), root.read("/proc/uptime")?);
    let time = || {
        // The name in brackets may hold anything. The start is the 20th field after it.
        let ticks: f64 = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()?;
        let uptime: f64 = uptime.split_whitespace().next()?.parse().ok()?;
        now.checked_sub(Duration::try_from_secs_f64(uptime - ticks / TICKS_A_SECOND).ok()?)
    };
    time().ok_or_else(|| format!("{path} does not say when the process started"))
}

/// How many processors a list such as `0-3,8` names.
pub(super) fn count_listed(list: &str) -> Option<u64> {
    let width = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(u64::from(last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?) + 1)
    };
    list.split(',').map(width).sum()
}

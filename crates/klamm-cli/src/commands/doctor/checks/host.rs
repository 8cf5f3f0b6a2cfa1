//! The kernel, its limits and the disks.

use crate::commands::doctor::facts::{Fact, FileLimit, Folder, Host, Local, Mount, Process};
use crate::commands::doctor::finding::{Section, Verdict, quoted};
use crate::commands::doctor::size::Size;

const MIN_MAPS: u64 = 655_360;
const MIN_FILES: u64 = 100_000;
const FILES_WHY: &str = "each segment and each connection holds a file open, and a broker that runs \
     out refuses clients or takes a log folder offline";

pub(super) fn swappiness(host: &Host) -> Fact<Verdict> {
    let value = host.swappiness.clone()?;
    let idle = if host.swap == Ok(Size(0)) { ", though there is no swap now" } else { "" };
    let why = match value {
        1..=10 => return Ok(Verdict::ok(format_args!("vm.swappiness is {value}"))),
        0 => "at 0, the kernel may kill the broker for memory before it swaps anything",
        _ => {
            "the kernel swaps out the broker's heap to keep cached files, and a collection then \
              waits for the disk"
        }
    };
    Ok(Verdict::warn(format_args!("vm.swappiness is {value}{idle}"), why, sysctl("swappiness", 1)))
}

pub(super) fn max_map_count(host: &Host) -> Fact<Verdict> {
    let value = host.max_map_count.clone()?;
    let seen = format!("vm.max_map_count is {value}");
    let why = "each segment maps two index files, and a broker that runs out of maps dies with \
         \"Map failed\"";
    Ok(match value {
        MIN_MAPS.. => Verdict::ok(seen),
        _ => Verdict::warn(seen, why, sysctl("max_map_count", MIN_MAPS)),
    })
}

fn sysctl(name: &str, value: u64) -> String {
    format!("`sysctl -w vm.{name}={value}`, and keep that setting in /etc/sysctl.d")
}

/// The JVM raises its soft limit to the hard one when it starts.
pub(super) fn inherited_files(host: &Host) -> Fact<Verdict> {
    let FileLimit { hard, .. } = host.file_limit.clone()?;
    let seen = format!("a broker started from this shell could open {hard} files");
    Ok(if hard >= MIN_FILES { Verdict::ok(seen) } else { too_few_files(seen, MIN_FILES) })
}

pub(super) fn open_files(process: &Process) -> Fact<Verdict> {
    let FileLimit { soft, .. } = process.file_limit.clone()?;
    let open = process.open_files.map(|it| it as u64);
    let in_use = open.map(|it| format!(", and has {it} open")).unwrap_or_default();
    let (seen, open) = (format!("it may open {soft} files{in_use}"), open.unwrap_or(0));
    let is_ample = soft >= MIN_FILES && open <= soft / 5 * 4;
    Ok(if is_ample { Verdict::ok(seen) } else { too_few_files(seen, MIN_FILES.max(open * 2)) })
}

fn too_few_files(seen: String, wanted: u64) -> Verdict {
    let fix = format!(
        "set `LimitNOFILE={wanted}` in the broker's systemd unit, or start it after `ulimit -n {wanted}`"
    );
    Verdict::warn(seen, FILES_WHY, fix)
}

pub(super) fn page_cache(
    local: &Local,
    process: Option<&Process>,
    segment: Fact<Size>,
) -> Fact<Verdict> {
    let (room, segment) = (local.page_cache(process)?, segment?);
    let limit = process.and_then(|it| it.memory_limit);
    let within = limit.map(|it| format!(" within its cgroup's {it}")).unwrap_or_default();
    let seen = format!("there is room for {room}{within}, and a segment is {segment}");
    if room >= segment {
        return Ok(Verdict::ok(seen));
    }
    let why = "the segment being written does not fit in memory, so even consumers and followers \
         that keep up read from disk";
    let more = if limit.is_some() { "raise its memory limit" } else { "free or add memory" };
    let lack = Size(segment.0 - room.0);
    let fix = format!("{more} by at least {lack}, or lower -Xmx or log.segment.bytes");
    Ok(Verdict::warn(seen, why, fix))
}

pub(super) fn folder(folder: &Folder) -> Section {
    let mount = || folder.mount.as_ref().map_err(String::clone);
    Section::new(format_args!("log folder {}", folder.path.display()))
        .with("file-system", mount().map(file_system))
        .with("noatime", mount().map(noatime))
}

fn file_system(mount: &Mount) -> Verdict {
    let seen = format!("{}, mounted at {}", mount.file_system, mount.point.display());
    let why = match &*mount.file_system {
        "xfs" | "ext4" => return Verdict::ok(seen),
        "tmpfs" | "ramfs" => "it is memory, so the logs go with the next reboot",
        "overlay" => "it is a container's own layer, so the logs go with the container",
        "nfs" | "nfs4" | "cifs" | "smb3" => {
            "Kafka renames and deletes files that it has open, which can fail on a network file system"
        }
        _ => "Kafka is tuned and tested on XFS and ext4, and others can stall its appends",
    };
    Verdict::warn(seen, why, "move the folder to an XFS or ext4 volume, and name it in log.dirs")
}

fn noatime(mount: &Mount) -> Verdict {
    let has = |flag: &&str| mount.flags.iter().any(|it| it == flag);
    let mode = ["noatime", "relatime"].into_iter().find(has).unwrap_or("strictatime");
    let seen = format!("{} is mounted with {mode}", mount.point.display());
    if mode == "noatime" {
        return Verdict::ok(seen);
    }
    let why =
        "reading a segment that has just grown writes its access time, which Kafka never uses";
    let point = quoted(mount.point.display());
    let fix =
        format!("`mount -o remount,noatime {point}`, and add noatime to its line in /etc/fstab");
    Verdict::warn(seen, why, fix)
}

//! A host's files, all of which are as they should be until a test changes one.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use tempfile::TempDir;

use super::Report;
use crate::{Klamm, klamm};

const OPTIONS: &str =
    "-Xms6g -Xmx6g -XX:+UseG1GC -Xlog:gc*:file=/logs/gc.log:time,tags:filecount=10";
const MOUNTS: &str = "1 1 8:0 / / rw,relatime - ext4 /dev/sda rw\n\
                      2 1 8:1 / /data rw,noatime shared:1 - xfs /dev/sdb rw\n";

pub(super) struct Host(TempDir);

impl Host {
    pub(super) fn new() -> Self {
        let host = Self(TempDir::new().unwrap());
        host.memory(32 << 10, 24 << 10);
        host.write("proc/uptime", "3700.00 9.00\n");
        host.write("proc/sys/vm/swappiness", "1\n");
        host.write("proc/sys/vm/max_map_count", "655360\n");
        host.write("proc/1/cmdline", "/sbin/init\0");
        host.write("proc/1/mountinfo", MOUNTS);
        host.write("data/kafka/meta.properties", "version=1\n");
        host
    }

    /// With a broker as process 7, which started an hour ago.
    pub(super) fn with_broker() -> Self {
        let host = Self::new();
        host.options(OPTIONS);
        host.file_limit(100_000);
        host.java("17.0.15");
        host.write("proc/7/environ", "HOME=/\0");
        host.write("proc/7/mountinfo", MOUNTS);
        host.write("proc/7/status", "Name:\tjava\nNSpid:\t7\nCpus_allowed_list:\t0-3,8\n");
        host.write("proc/7/stat", &format!("7 (ja) va) S {}10000 5 6\n", "0 ".repeat(18)));
        host.link("proc/7/root", "../..");
        host.link("proc/7/cwd", "/etc");
        host.link("proc/7/exe", "/jdk/bin/java");
        host.write("etc/server.properties", "log.dirs=/data/kafka\n");
        host.write("logs/gc.log", "[0.1s][gc] GC(0) Pause Young (Normal) 9M->4M(6144M) 1.500ms\n");
        host
    }

    pub(super) fn doctor(&self, flags: &str) -> Klamm {
        klamm(&format!("doctor {flags} --root")).arg(self.0.path())
    }

    #[track_caller]
    pub(super) fn report(&self, flags: &str) -> Report {
        Report(self.doctor(&format!("--json {flags}")).json())
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(super) fn write(&self, path: &str, text: &str) -> &Self {
        fs::write(self.path(path), text).unwrap();
        self
    }

    pub(super) fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.path(path)).unwrap();
        self
    }

    pub(super) fn link(&self, path: &str, target: &str) -> &Self {
        symlink(target, self.path(path)).unwrap();
        self
    }

    pub(super) fn memory(&self, total_mib: u64, available_mib: u64) -> &Self {
        let (total, available) = (total_mib << 10, available_mib << 10);
        let text =
            format!("MemTotal:  {total} kB\nMemAvailable:  {available} kB\nSwapTotal: 8 kB\n");
        self.write("proc/meminfo", &text)
    }

    /// Mounts over `/data`, or below it.
    pub(super) fn mount(&self, point: &str, kind: &str, flag: &str) -> &Self {
        let table = format!("{MOUNTS}3 2 8:2 / {point} rw,{flag} - {kind} x rw,password=hunter2\n");
        self.write("proc/1/mountinfo", &table).write("proc/7/mountinfo", &table)
    }

    pub(super) fn java(&self, version: &str) -> &Self {
        self.write(
            "jdk/release",
            &format!("JAVA_VERSION_DATE=\"2025\"\nJAVA_VERSION=\"{version}\"\n"),
        )
    }

    /// Replaces the broker's JVM options.
    pub(super) fn options(&self, options: &str) -> &Self {
        let line = format!("/usr/bin/java {options} -cp a.jar:b.jar kafka.Kafka server.properties");
        self.write("proc/7/cmdline", &nul_ended(&line))
    }

    pub(super) fn arguments(&self, more: &str) -> &Self {
        self.append("proc/7/cmdline", &nul_ended(more))
    }

    pub(super) fn configure(&self, lines: &str) -> &Self {
        self.append("etc/server.properties", &format!("{lines}\n"))
    }

    pub(super) fn file_limit(&self, soft: u64) -> &Self {
        let text = format!(
            "Limit  Soft Limit  Hard Limit  Units\nMax open files  {soft}  unlimited  files\n"
        );
        self.write("proc/7/limits", &text)
    }

    fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, &(fs::read_to_string(self.path(path)).unwrap() + text))
    }
}

fn nul_ended(words: &str) -> String {
    words.split_whitespace().flat_map(|word| [word, "\0"]).collect()
}

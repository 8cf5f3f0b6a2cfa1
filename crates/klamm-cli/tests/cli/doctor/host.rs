//! The kernel, the limits and the disks.

use super::Host;

#[test]
fn swappiness_is_fine_from_1_to_10() {
    let host = Host::new();
    let with = |value| host.write("proc/sys/vm/swappiness", value).report("");
    with("10\n").passes("swappiness", &["is 10"]);
    with("11\n").warns("swappiness", &["is 11", "sysctl -w vm.swappiness=1`"]);
    with("0\n").warns("swappiness", &["is 0", "kill"]);
    with("high\n").skips("swappiness", &["/proc/sys/vm/swappiness holds no number"]);
}

#[test]
fn the_limit_on_maps_is_checked() {
    let host = Host::new();
    host.report("").passes("max-map-count", &["655360"]);
    host.write("proc/sys/vm/max_map_count", "655359")
        .report("")
        .warns("max-map-count", &["655359"]);
    host.remove("proc/sys/vm/max_map_count").report("").skips("max-map-count", &["does not exist"]);
}

#[test]
fn the_limit_on_files_is_the_brokers_own() {
    let host = Host::with_broker();
    host.write("proc/7/fd/0", "").report("").passes("open-files", &["100000 files", "has 1 open"]);
    host.file_limit(4096).report("").warns("open-files", &["4096", "LimitNOFILE=100000"]);
    Host::new().report("").skips("open-files", &["klamm's own limit"]);
}

#[test]
fn the_page_cache_has_to_hold_a_segment() {
    let host = Host::new();
    host.memory(8192, 1024).report("").passes("page-cache", &["room for 1 GiB"]);
    host.memory(8192, 1000).report("").warns("page-cache", &["1000 MiB", "by at least 24 MiB"]);

    let host = Host::with_broker();
    host.memory(8192, 1000).configure("log.segment.bytes=536870912");
    host.report("").passes("page-cache", &["a segment is 512 MiB"]);
}

#[test]
fn a_cgroup_leaves_the_page_cache_what_the_heap_does_not_take() {
    let versions = [
        ("0::/pods/kafka\n", "sys/fs/cgroup/pods/memory.max", "max"),
        (
            "5:cpu:/\n4:memory:/pods/kafka\n",
            "sys/fs/cgroup/memory/pods/kafka/memory.limit_in_bytes",
            "9223372036854771712",
        ),
    ];
    for (groups, file, unlimited) in versions {
        let host = Host::with_broker();
        host.write("proc/7/cgroup", groups);
        host.write(file, unlimited).report("").passes("page-cache", &["room for 24 GiB, and"]);
        let report = host.write(file, "6979321856\n").report("");
        report.warns("page-cache", &["512 MiB within its cgroup's 6.5 GiB", "memory limit"]);
    }
}

#[test]
fn a_log_folder_wants_xfs_or_ext4_with_noatime() {
    let host = Host::with_broker();
    let report = host.report("");
    report.passes("file-system", &["log folder /data/kafka", "xfs"]).passes("noatime", &["/data "]);
    let report = host.mount("/data", "nfs4", "relatime").report("");
    report.warns("file-system", &["nfs4", "network"]);
    report.warns("noatime", &["with relatime", "`mount -o remount,noatime /data`"]);
    host.mount("/data", "ext4", "nodiratime").report("").warns("noatime", &["strictatime"]);
}

#[test]
fn a_named_folder_is_followed_through_links_within_the_root() {
    let host = Host::with_broker();
    host.write("data/it's new/x", "").link("var/kafka", "/data/kafka/../it's new");
    let report = host.mount(r"/data/it's\040new", "zfs", "relatime").report("--log-dir /var/kafka");
    report.warns("file-system", &["log folder /var/kafka", "zfs, mounted at /data/it's new"]);
    report.warns("noatime", &[r"noatime '/data/it'\''s new'`"]);
    assert_eq!(report.findings("noatime", "ok").count(), 0);

    host.link("loop", "/loop").doctor("--log-dir /loop").run().fails(2, &["40 links"]);
}

#[test]
fn the_folders_are_those_of_the_file_or_its_overrides() {
    let host = Host::with_broker();
    host.write("etc/near/x", "").arguments("--override log.dirs=near,/gone");
    let report = host.report("");
    report.warns("noatime", &["log folder /etc/near"]).skips("noatime", &["/gone does not exist"]);

    let host = Host::with_broker();
    host.configure("log.dirs=${env:DIRS}").report("").skips("log-folder", &["--log-dir"]);
    let report = host.remove("etc/server.properties").report("");
    report.skips("log-folder", &["/etc/server.properties does not exist"]).passes("heap", &[]);
}

#[test]
fn a_broker_in_a_container_has_its_own_files_and_mounts() {
    let host = Host::with_broker();
    host.remove("proc/7/root").report("").passes("file-system", &["xfs"]);
    host.write("proc/7/mountinfo", "9 8 0:5 / / rw - overlay overlay rw\n");
    host.report("").skips("log-folder", &["/proc/7/root"]);
    host.link("proc/7/root", "../../box").write("box/etc/server.properties", "log.dir=/kafka");
    host.write("box/kafka/x", "").report("").warns("file-system", &["folder /kafka", "overlay"]);
}

#[test]
fn without_proc_the_rest_is_still_checked() {
    let report = Host::new().remove("proc/meminfo").report("");
    report.skips("host", &["need Linux"]).skips("broker-process", &["need Linux"]);
    report.passes("durability", &[]);
}

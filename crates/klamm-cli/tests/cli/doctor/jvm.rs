//! A broker's process.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use super::Host;

const FULL: &str = "[9s][gc,start] GC(3) Pause Full (G1 Compaction Pause)\n\
                    [9s][gc] GC(3) Pause Full (G1 Compaction Pause) 6G->5G(6G) 2500.100ms\n";

#[test]
fn the_heap_is_fine_from_6_to_8_gb() {
    let host = Host::with_broker();
    let with = |options| host.options(options).report("");
    with("-Xmx1G -Xmx8G").passes("heap", &["8 GiB"]);
    with("-Xmx8G -Xmx1G").warns("heap", &["1 GiB", "-Xms6g -Xmx6g"]);
    with("-XX:MaxRAMPercentage=75.0").warns("heap", &["24 GiB (as a share", "-Xmx8g"]);
    with("").passes("heap", &["8 GiB (by default"]);
    host.write("proc/7/cgroup", "0::/\n").write("sys/fs/cgroup/memory.max", "8589934592");
    with("-XX:MaxRAMPercentage=75.0").passes("heap", &["6 GiB"]);
    with("-XX:MaxRAMPercentage=75.0 -XX:-UseContainerSupport").warns("heap", &["24 GiB"]);
}

#[test]
fn options_come_from_the_environment_and_from_files_in_javas_order() {
    let host = Host::with_broker();
    let with = |environment| host.write("proc/7/environ", environment).report("");
    with("JAVA_TOOL_OPTIONS=-Xmx1g\0").passes("heap", &["6 GiB"]);
    with("_JAVA_OPTIONS=-Da='b -Xmx3g' -Xmx2g -Dc=\"d -Xmx3g\"\0").warns("heap", &["2 GiB"]);
    host.options("");
    with("JAVA_TOOL_OPTIONS=-Xmx1g\0").warns("heap", &["1 GiB"]);
    with("JDK_JAVA_OPTIONS=-Xmx2g\0JAVA_TOOL_OPTIONS=-Xmx1g\0").warns("heap", &["2 GiB"]);
    host.java("1.8.0_472").report("").warns("heap", &["on Java 8", "1 GiB"]);

    host.write("etc/args", "-Xmx3g # -Xmx4g\n--add-opens a/b=c\n").options("@args");
    host.report("").warns("heap", &["3 GiB"]);
    let report = host.options("-XX:VMOptionsFile=/gone").remove("proc/7/environ").report("");
    report.skips("jvm-options", &["/gone"]).skips("jvm-options", &["/proc/7/environ"]);
}

#[test]
fn the_collector_is_the_one_named_or_the_default_for_the_version_and_machine() {
    let host = Host::with_broker();
    let with = |options| host.options(options).report("");
    with("-XX:+UseSerialGC -XX:-UseSerialGC -XX:+UseZGC").passes("collector", &["ZGC"]);
    let report = with("-XX:+UseConcMarkSweepGC");
    report.warns("collector", &["CMS", "-XX:+UseG1GC"]).skips("region-size", &["CMS"]);
    with("").passes("collector", &["G1 (by default)"]);
    host.java("1.8.0_472").report("").warns("collector", &["Parallel (the default of Java 8)"]);
    host.remove("jdk/release").report("").skips("collector", &["Java version"]);
    host.write("jdk/jre/lib/rt.jar", "").report("").warns("collector", &["Parallel"]);
    host.write("proc/7/cgroup", "0::/\n").write("sys/fs/cgroup/cpu.max", "50000 100000\n");
    host.java("21").report("").warns("collector", &["Serial", "one processor"]);
}

#[test]
fn the_largest_message_has_to_be_under_half_a_region() {
    let host = Host::with_broker();
    let with = |line| host.configure(line).report("");
    with("message.max.bytes=2097151").passes("region-size", &["4 MiB (by default)"]);
    with("message.max.bytes=2097152").warns("region-size", &["2 MiB", "G1HeapRegionSize=8m"]);
    host.options("-XX:G1HeapRegionSize=16M").report("").passes("region-size", &["16 MiB, and"]);
    with("message.max.bytes=50000000").warns("region-size", &["bring message.max.bytes under 16"]);

    let report = Host::with_broker().java("1.8.0_472").report("");
    report.warns("region-size", &["2 MiB (by default)", "G1HeapRegionSize=4m"]);
}

#[test]
fn full_gcs_are_counted_over_this_runs_rotated_files() {
    let host = Host::with_broker();
    host.write("logs/gc.log.0", FULL).write("logs/zookeeper-gc.log", FULL);
    let old = File::options().write(true).open(host.path("logs/gc.log.0")).unwrap();
    old.set_modified(SystemTime::now() - Duration::from_secs(3601)).unwrap();
    host.report("").passes("full-gc", &["none in /logs/gc.log (1 file)"]);

    let report = host.write("logs/gc.log.1", &FULL.repeat(2)).report("");
    report.warns("full-gc", &["2 Full GCs", "(2 files)", "2500 ms", "Occupancy"]);
}

#[test]
fn java_8s_log_is_read_too() {
    let host = Host::with_broker();
    host.java("1.8.0_472").options("-Xloggc:../logs/%p.log -XX:+UseGCLogFileRotation");
    host.write("proc/7/status", "NSpid:\t7\t1\n");
    let with = |line| host.write("logs/pid1.log.0.current", line).report("");
    with("0.1: [GC (Allocation Failure) 4K->3K(9K), 0.01 secs]").passes("full-gc", &["none"]);
    with("0.1: [Full GC (System.gc())  605K->256K(8192K), 0.25 secs]")
        .warns("full-gc", &["1 Full GC ", "250 ms", "ExplicitGCInvokesConcurrent"]);
    with("0.1: [Full GC (Metadata GC Threshold)  5K->2K(9K), 0.25 secs]")
        .warns("full-gc", &["MetaspaceSize"]);
}

#[test]
fn a_log_that_cannot_be_read_is_not_called_clean() {
    let host = Host::with_broker();
    host.remove("logs/gc.log").report("").skips("full-gc", &["written nothing to /logs/gc.log"]);
    assert!(Command::new("mkfifo").arg(host.path("logs/gc.log")).status().unwrap().success());
    host.report("").skips("full-gc", &["not a plain file"]);
    host.options("-Xlog:gc").report("").skips("full-gc", &["-Xlog:gc:file=PATH"]);
}

#[test]
fn every_broker_is_found_unless_one_is_named() {
    let host = Host::with_broker();
    host.write("proc/8/cmdline", "java\0-Xmx1g\0kafka.Kafka\0/etc/b.properties\0");
    host.write("proc/9/cmdline", "java\0-cp\0kafka.Kafka\0Other\0kafka.Kafka\0");
    host.write("proc/10/cmdline", "sudo\0java\0kafka.Kafka\0");
    let heaps = |flags| ["ok", "warn"].map(|it| host.report(flags).findings("heap", it).count());
    assert_eq!([heaps(""), heaps("--pid 7"), heaps("--pid 8")], [[1, 1], [1, 0], [0, 1]]);
    Host::new().report("").skips("broker-process", &["kafka.Kafka"]);
}

#[test]
fn a_controller_is_not_held_to_a_brokers_heap() {
    let host = Host::with_broker();
    let report = host.options("-Xmx1g").configure("process.roles=controller").report("--strict");
    report.skips("broker-process", &["only a controller"]).passes("noatime", &[]);
}

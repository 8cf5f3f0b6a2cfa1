//! `klamm doctor` on the lab's broker, whose JVM has 1 GiB and the serial collector.

#![cfg(target_os = "linux")]

#[path = "../../cli/doctor/report.rs"]
mod report;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use klamm_records::NewRecord;
use xtask::lab::Version;

use self::report::Report;
use crate::topic::Topic;
use crate::{broker, consume, kafka, klamm};

fn lab_file(name: &str) -> PathBuf {
    PathBuf::from(env::var("KLAMM_TEST_BROKER_LOG").unwrap()).with_file_name(name)
}

/// Other tests' topics and groups come and go meanwhile, which may cause warnings on stderr.
fn doctor(flags: &str) -> Report {
    let pid = fs::read_to_string(lab_file("kafka.pid")).unwrap();
    let run = klamm(&format!("doctor -q --json --pid {pid} {flags}"));
    Report(run.json())
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn the_process_and_its_folder_are_seen_as_they_were_started() {
    let (report, data) = (doctor(""), lab_file("data"));
    let java = if kafka() == Version::V0_10_2 { "on Java 8" } else { "on Java " };
    report.warns("heap", &[java, "1 GiB"]).warns("collector", &["Serial"]);
    report.skips("full-gc", &["no GC log"]).passes("page-cache", &["a segment is 1 GiB"]);
    assert_eq!(report.counts()[2], 4, "the region, the GC log, the cluster and the profile");

    let df = Command::new("df").arg("--output=fstype").arg(&data).output().unwrap();
    let kind = String::from_utf8(df.stdout).unwrap().lines().last().unwrap().trim().to_owned();
    let status = if kind == "xfs" || kind == "ext4" { "ok" } else { "warn" };
    report.has("file-system", status, &[data.to_str().unwrap(), &format!("\n{kind}, mounted")]);
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn the_cluster_is_checked_and_a_lag_is_sized() {
    let mut topic = Topic::create("doctor");
    let value = [7; 1024];
    for _ in 0..4 {
        topic.append(0, (0..512).map(|_| NewRecord::new().value(&value)));
    }
    let group = &topic.name;
    consume(&topic.name, &format!("-q -G {group} -o beginning -c 1")).run().bytes();

    let report = doctor(&format!("-b {} --page-cache 1900KiB", broker()));
    report.warns("lag", &[&format!("group {group}: about 2.0 MiB"), "2047 offsets"]);
    report.passes("replica-fetchers", &["alone"]).passes("version-gap", &[]);
    report.has("segment-size", "ok", &["log.segment.bytes is 1 GiB"]);
    if kafka() == Version::V0_10_2 {
        report.warns("message-format", &["predates"]).skips("topics", &["before Kafka 0.11"]);
        report.skips("dynamic-settings", &["its file"]);
    } else {
        report.has("message-format", "ok", &["broker 1"]).has("segment-size", "ok", &["topics "]);
    }
}

//! `klamm perf consume --from`.

use std::fs;

use klamm_testkit::Cluster;
use serde_json::Value;
use tempfile::TempDir;
use xtask::lab::S3Mock;

use super::on_s3;
use crate::klamm;
use crate::segments::{self, files, logs, tiered};

#[test]
fn the_checksum_from_disk_is_that_from_a_broker() {
    let (cluster, folder) = (Cluster::start().unwrap(), logs().join("odd-fields-0"));
    cluster.create_topic("t", 1);
    for log in files(&folder, "log") {
        cluster.append_raw("t", 0, &fs::read(log).unwrap());
    }
    let sums = |it: &Value| ["records", "bytes", "checksum"].map(|name| it[name].as_u64().unwrap());
    let served =
        sums(&klamm(&format!("perf consume --json -t t -b {}", cluster.bootstrap())).json());
    assert!(!served.contains(&0));

    let passes = klamm("perf consume -q --json --passes 2 --from").arg(folder).text();
    let read: Vec<_> = passes.lines().map(|it| sums(&serde_json::from_str(it).unwrap())).collect();
    assert_eq!(read, [served; 2]);
}

#[test]
fn nothing_is_allocated_after_warm_up() {
    let logs = TempDir::new().unwrap();
    segments::write(logs.path(), "t-0", 0..40_000);
    let report = klamm("perf consume --json --memory 1MiB --from").arg(logs.path()).json();
    assert!(report["fetches"].as_u64().unwrap() >= 20, "{report}");
    assert_eq!(report["allocations_after_warm_up"], 0, "{report}");
}

#[test]
fn no_byte_is_downloaded_to_find_the_end() {
    let folder = tiered("kip405/remote");
    let stored: u64 = files(&folder, "log").iter().map(|it| it.metadata().unwrap().len()).sum();
    for command in ["consume -f %o", "perf consume"] {
        let server = S3Mock::start(&folder).unwrap();
        on_s3(command, &server, "s3://tier").text();
        let logs = server.downloads().into_iter().filter(|it| it.key.ends_with(".log"));
        assert_eq!(logs.map(|it| it.range.end - it.range.start).sum::<u64>(), stored, "{command}");
    }
}

//! `klamm perf consume -G`.

use klamm_testkit::Cluster;
use serde_json::Value;

use super::{assert_left_at, member};
use crate::{Klamm, cluster_with, klamm};

fn perf(cluster: &Cluster, flags: &str) -> Klamm {
    klamm(&format!("perf consume -b {} -t t --json {flags}", cluster.bootstrap()))
}

#[test]
fn each_pass_reads_and_commits_everything() {
    let cluster = cluster_with(["a", "b", "c"]);
    let assigned = perf(&cluster, "").json();
    let passes = perf(&cluster, "-G g --passes 2").text();
    let sums =
        passes.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()["checksum"].take());
    assert_eq!(Value::from_iter(sums), Value::from(vec![assigned["checksum"].clone(); 2]));
    assert_left_at(&cluster, 3);

    assert_eq!(perf(&cluster, "-G g -c 2").json()["records"], 2);
    assert_left_at(&cluster, 2);
}

#[test]
fn nothing_is_allocated_after_warm_up() {
    let cluster = cluster_with(["a".repeat(6000)]);
    (0..400).for_each(|_| _ = cluster.append("t", 0, ["some value"; 50]));
    let no_chores = "-X heartbeat.interval.ms=15000 -X auto.commit.interval.ms=600000";
    let report =
        perf(&cluster, &format!("-G g -X max.partition.fetch.bytes=1000 {no_chores}")).json();
    assert!(report["fetches"].as_u64().unwrap() >= 400, "{report}");
    // A partition's first commit may come late. There are 200 fetches in that half.
    assert!(report["allocations_after_warm_up"].as_u64().unwrap() < 100, "{report}");
}

#[test]
fn what_would_read_only_a_part_is_refused() {
    let cluster = cluster_with(["a"]);
    perf(&cluster, "-G g -o stored").run().fails(2, &["-o stored"]);
    let other = member(&cluster, "").spawn();
    assert_eq!(other.line(), "a\n");
    perf(&cluster, "-G g").run().fails(1, &["group g has members", "scratch"]);
    assert_eq!(cluster.group("g").unwrap().generation, 1);
}

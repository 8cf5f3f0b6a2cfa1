//! `klamm perf consume`.

use klamm_testkit::{ApiKey, Cluster, Header, NewRecord};
use serde_json::Value;

use crate::{Klamm, cluster_with, klamm};

fn perf(cluster: &Cluster, flags: &str) -> Klamm {
    klamm(&format!("perf consume -b {} -t t {flags}", cluster.bootstrap()))
}

fn sums(report: &Value) -> [u64; 3] {
    ["records", "bytes", "checksum"].map(|name| report[name].as_u64().unwrap())
}

#[test]
fn the_checksum_adds_offsets_lengths_and_last_bytes() {
    let headers = [Header::new("name", Some(b"1234")), Header::new("null", None)];
    let full = NewRecord::new().key("kk").value(&[1, 2, 200]).headers(&headers);
    let cluster = cluster_with([full, NewRecord::new(), NewRecord::new().value(""), full]);

    let report = perf(&cluster, "--json").json();
    assert_eq!(sums(&report), [4, 2 * 9, (1 + 2 + 3) + 2 * (9 + 200)]);
    for name in ["seconds", "cpu_seconds", "allocations", "fetches", "fetched_bytes"] {
        assert!(report[name].as_f64().unwrap() > 0.0, "{name}");
    }
    assert_eq!(sums(&perf(&cluster, "--json -c 2").json()), [2, 9, 1 + 9 + 200]);
    assert_eq!(sums(&perf(&cluster, "--json -o end").json()), [0, 0, 0]);
}

#[test]
fn a_pass_ends_at_the_end_that_it_saw_first() {
    let cluster = cluster_with(["a"]);
    let first_reply = cluster.on_next(ApiKey::FETCH).hold();
    cluster.append("t", 0, ["b"]);
    let running = perf(&cluster, "--json -X max.partition.fetch.bytes=70").spawn();
    first_reply.until_held().wait();
    cluster.append("t", 0, ["too late"]);
    first_reply.release();
    assert_eq!(sums(&serde_json::from_str(&running.finish().text()).unwrap())[0], 2);
}

#[test]
fn each_pass_has_a_new_consumer_and_is_reported_at_once() {
    let cluster = cluster_with(["a"]);
    let running = perf(&cluster, "--json --passes 4000000000").spawn();
    for pass in 1..=3 {
        let report = serde_json::from_str(&running.line()).unwrap();
        assert_eq!(sums(&report), [1, 1, 1 + u64::from(b'a')]);
        assert!(cluster.accepted_connections() >= pass);
    }
    drop(running);
    assert_eq!(perf(&cluster, "--json --passes 2").text().lines().count(), 2);
}

#[test]
fn nothing_is_allocated_after_warm_up() {
    // The second reply buffer is otherwise made whenever a reply first overtakes the reader. A large
    // first batch has it made at once, beside the one that the offset lookups took.
    let cluster = cluster_with(["a".repeat(6000)]);
    for _ in 0..400 {
        cluster.append("t", 0, ["some value"; 50]);
    }
    let report = perf(&cluster, "--json -X max.partition.fetch.bytes=2000").json();
    assert!(report["fetches"].as_u64().unwrap() >= 200, "{report}");
    assert_eq!(report["allocations_after_warm_up"], 0, "{report}");
}

#[test]
fn the_table_is_for_people() {
    let cluster = cluster_with(["a"; 1005]);
    let table = perf(&cluster, "").text();
    let row = |name| table.lines().find(|row| row.starts_with(name)).unwrap();
    assert!(row("records").contains(" 1,005 ") && row("CPU time").ends_with("ns per record"));
    assert!(perf(&cluster, "-o end").text().starts_with("records"));
}

#[test]
fn workers_and_following_count_what_one_task_does() {
    let cluster = klamm_testkit::Cluster::start().unwrap();
    cluster.create_topic("t", 3);
    (0..3).for_each(|partition| _ = cluster.append("t", partition, ["a", "bc"]));
    let perf =
        |flags| klamm(&format!("perf consume -b {} -t t --json {flags}", cluster.bootstrap()));
    let alone = perf("").json();
    for flags in ["--workers 2", "--follow -c 6"] {
        let report = perf(flags).json();
        assert_eq!((&report["records"], &report["checksum"]), (&6.into(), &alone["checksum"]));
    }
    let following = perf("--follow -c 7").spawn();
    cluster.until_waiting_fetches(1).wait();
    cluster.append("t", 1, ["late"]);
    assert!(String::from_utf8(following.finish().stdout).unwrap().contains(r#""records":7"#));
}

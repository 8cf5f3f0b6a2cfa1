//! Which topics are read, and from where.

use std::time::{Duration, Instant};

use klamm_testkit::{ApiKey, Cluster};

use super::{SETTINGS, assert_left_at, committed, member};
use crate::{cluster_with, consume, klamm, sorted_lines};

#[test]
fn topics_come_by_flag_by_position_and_by_the_start_of_their_name() {
    let cluster = Cluster::start().unwrap();
    for topic in ["a", "ab", "b", "c", "pay", "payments", "prepay", "x", "xy"] {
        cluster.create_topic(topic, 1);
        cluster.append(topic, 0, [topic]);
    }
    let words = format!("consume -b {} -q -e {SETTINGS} -t a -G g b ^pay ^x$", cluster.bootstrap());
    assert_eq!(sorted_lines(&klamm(&words).text()), ["a", "b", "pay", "payments", "x"]);
}

#[test]
fn a_wrong_topic_fails_before_joining() {
    let cluster = cluster_with(["a"]);
    member(&cluster, "-e absent").run().fails(1, &["topic absent does not exist"]);
    member(&cluster, "^[").run().fails(2, &["pattern", "^["]);
    assert_eq!((cluster.group("g"), cluster.topics().len()), (None, 1));
}

#[test]
fn without_a_commit_the_reset_policy_applies() {
    let cluster = cluster_with(["a"]);
    assert_eq!(consume(&cluster, "-G g -q -e").text(), "");
    assert_left_at(&cluster, 1);
    consume(&cluster, "-G new -X auto.offset.reset=none").run().fails(1, &["auto.offset.reset"]);
}

#[test]
fn a_start_overrides_the_commit_but_only_once() {
    let cluster = cluster_with(["a", "b", "c"]);
    cluster.set_committed("g", "t", 0, 3);
    let running = member(&cluster, "-o 1 -c 3").spawn();
    assert_eq!(running.message(), "rebalance: assigned t-0\n");
    assert_eq!([running.line(), running.line()], ["b\n", "c\n"]);
    cluster.rebalance("g");
    assert_eq!(running.message(), "rebalance: revoked t-0\n");
    assert_eq!(running.message(), "rebalance: assigned t-0\n");
    cluster.append("t", 0, ["d"]);
    assert_eq!(running.finish().stdout, b"d\n");
    assert_left_at(&cluster, 4);
}

#[test]
fn a_start_that_a_rebalance_overtakes_still_applies() {
    let cluster = cluster_with(["a", "b"]);
    cluster.set_committed("g", "t", 0, 2);
    let lookup = cluster.on_next(ApiKey::LIST_OFFSETS).hold();
    let running = member(&cluster, "-o beginning -e").spawn();
    lookup.until_held().wait();
    cluster.rebalance("g");
    while !running.message().contains("revoked") {}
    lookup.release();
    assert_eq!(running.finish().stdout, b"a\nb\n");
}

#[test]
fn stored_offsets_are_read_and_committed_without_joining() {
    let cluster = cluster_with(["a", "b", "c"]);
    cluster.set_committed("g", "t", 0, 1);
    assert_eq!(consume(&cluster, "-p 0 -o stored -X group.id=g -c 1").text(), "b\n");
    assert_eq!((committed(&cluster), cluster.request_count(ApiKey::JOIN_GROUP)), (Some(2), 0));
    assert_eq!(member(&cluster, "-q -e -o stored").text(), "c\n");
}

#[test]
fn a_group_id_alone_commits_nothing() {
    let cluster = cluster_with(["a", "b"]);
    cluster.set_committed("g", "t", 0, 1);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "group.id=g").unwrap();
    assert_eq!(consume(&cluster, "-e -F").arg(file.path()).text(), "a\nb\n");
    let perf = klamm(&format!("perf consume -b {} -t t --json -F", cluster.bootstrap()));
    assert_eq!(perf.arg(file.path()).json()["records"], 2);
    assert_eq!(cluster.request_count(ApiKey::FIND_COORDINATOR), 0);
}

#[test]
fn stored_offsets_are_committed_on_ctrl_c_without_waiting_for_a_long_poll() {
    let cluster = cluster_with(["a", "b"]);
    cluster.set_committed("g", "t", 0, 1);
    let running = consume(&cluster, "-o stored -X group.id=g -X fetch.max.wait.ms=300000").spawn();
    assert_eq!(running.line(), "b\n");
    cluster.until_waiting_fetches(1).wait();
    let signalled = Instant::now();
    running.interrupt();
    assert_eq!(running.finish().text(), "");
    assert!(signalled.elapsed() < Duration::from_secs(8));
    assert_eq!(committed(&cluster), Some(2));
}

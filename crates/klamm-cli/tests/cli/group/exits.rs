//! However a run ends, what it has written is committed, and nothing else.

use std::fs::{self, File};
use std::io::{self, Read};
use std::time::{Duration, Instant};

use klamm_testkit::{ApiKey, ErrorCode};
use rustix::process::Signal;

use super::{SETTINGS, assert_left_at, committed, member, numbered};
use crate::cluster_with;
use crate::support::process::klamm_after;

#[test]
fn a_count_commits_exactly_that_many() {
    let cluster = cluster_with(["a", "b", "c", "d", "e"]);
    assert_eq!(member(&cluster, "-q -c 2").text(), "a\nb\n");
    assert_left_at(&cluster, 2);
    assert_eq!(member(&cluster, "-q -c 1 --jsonl").json()["offset"], 2);
    assert_left_at(&cluster, 3);
}

#[test]
fn the_end_commits_everything_and_the_assignment_is_told() {
    let cluster = cluster_with(["a"]);
    cluster.append_transactional("t", 0, 7, ["b"]);
    cluster.commit_transaction("t", 0, 7);
    let finished = member(&cluster, "-e").run();
    assert_eq!((finished.code, &*finished.stdout), (Some(0), &b"a\nb\n"[..]));
    assert_eq!(finished.stderr, "rebalance: assigned t-0\n");
    assert_left_at(&cluster, 3);
}

#[test]
fn records_of_any_size_are_committed() {
    let cluster = cluster_with(["x".repeat(200_000)]);
    cluster.append("t", 0, vec![""; 10_000]);
    assert_eq!(member(&cluster, "-q -e -f %s").text().len(), 200_000);
    assert_left_at(&cluster, 10_001);
}

#[test]
fn a_signal_commits_and_leaves_without_waiting_for_a_long_poll() {
    for signal in [Signal::INT, Signal::TERM] {
        let cluster = cluster_with(["a", "b"]);
        let running = member(&cluster, "-q -X fetch.max.wait.ms=300000").spawn();
        assert_eq!([running.line(), running.line()], ["a\n", "b\n"]);
        cluster.until_waiting_fetches(1).wait();
        let signalled = Instant::now();
        running.signal(signal);
        assert_eq!(running.finish().text(), "");
        assert!(signalled.elapsed() < Duration::from_secs(8));
        assert_left_at(&cluster, 2);
    }
}

#[test]
fn a_closed_pipe_commits_what_it_had_taken() {
    let cluster = cluster_with(["a", "b"]);
    let (mut reader, writer) = io::pipe().unwrap();
    let running = member(&cluster, "-q").stdout(writer).spawn();
    reader.read_exact(&mut [0; 4]).unwrap();
    drop(reader);
    cluster.append("t", 0, ["too late"]);
    running.finish().text();
    assert_left_at(&cluster, 2);
}

#[test]
fn a_disk_that_fills_up_commits_the_whole_records_on_it() {
    // The write that is cut short is one of the buffer, or one of a large value.
    for len in [1000, 70_000] {
        let cluster = cluster_with(numbered(700_000 / len, len));
        let file = tempfile::NamedTempFile::new().unwrap();
        let words = format!("consume -b {} -G g t {SETTINGS}", cluster.bootstrap());
        let limited = klamm_after("trap '' XFSZ; ulimit -f 333", &words);
        let finished = limited.stdout(File::create(&file).unwrap()).run();
        finished.fails(1, &["cannot write to stdout"]);
        let written = fs::read(&file).unwrap().len();
        assert!(written > len && !written.is_multiple_of(len), "{written}");
        assert_left_at(&cluster, written / len);
    }
}

#[test]
fn a_failed_last_commit_is_an_error() {
    let cluster = cluster_with(["a", "b"]);
    cluster.set_committed("g", "t", 0, 1);
    cluster.on_next(ApiKey::OFFSET_COMMIT).always().error(ErrorCode::GROUP_AUTHORIZATION_FAILED);
    let words = ["the last commit failed", "GROUP_AUTHORIZATION_FAILED"];
    assert_eq!(member(&cluster, "-e").run().fails(1, &words), "b\n");
    assert_left_at(&cluster, 1);
}

#[test]
fn a_refusal_ends_the_run_unless_it_can_pass() {
    let cluster = cluster_with(["a"]);
    cluster.on_next(ApiKey::JOIN_GROUP).error(ErrorCode::GROUP_AUTHORIZATION_FAILED);
    assert_eq!(member(&cluster, "-e").run().fails(1, &["cannot join group g"]), "");

    cluster.on_next(ApiKey::JOIN_GROUP).error(ErrorCode::GROUP_MAX_SIZE_REACHED);
    let finished = member(&cluster, "-e").run();
    assert_eq!((finished.code, &*finished.stdout), (Some(0), &b"a\n"[..]));
    assert!(finished.stderr.starts_with("warning: cannot join group g"), "{}", finished.stderr);
}

#[test]
fn without_auto_commit_nothing_is_committed() {
    let cluster = cluster_with(["a"]);
    assert_eq!(member(&cluster, "-q -e -X enable.auto.commit=false").text(), "a\n");
    assert_eq!((committed(&cluster), cluster.request_count(ApiKey::OFFSET_COMMIT)), (None, 0));
}

#[test]
fn allocations_do_not_grow_with_the_records() {
    let allocations = |batches| {
        let cluster = cluster_with(["a".repeat(6000)]);
        (0..batches).for_each(|_| _ = cluster.append("t", 0, ["some value"; 50]));
        let flags = "-v -e -X max.partition.fetch.bytes=1000 -X heartbeat.interval.ms=9000";
        let notes = member(&cluster, flags).run().stderr;
        assert_left_at(&cluster, 1 + 50 * batches);
        let before = notes.split_once(" allocations").unwrap().0;
        before.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()
    };
    // Joining varies a little, and the longer run has 600 more fetches.
    let (short, long) = (allocations(20), allocations(620));
    assert!(long < short + 200, "{short} and then {long}");
}

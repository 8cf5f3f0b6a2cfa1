//! Lines that cannot be sent, and records that are not delivered.

use std::io::{self, Write};

use klamm_testkit::{ApiKey, Cluster, ErrorCode};

use super::{cluster, produce, values};

#[test]
fn a_line_that_is_too_long_ends_the_run_or_is_skipped() {
    let input = format!("a\n{}\nb\n", "x".repeat(400_000));
    let (cluster, flags) = (cluster(1), "-X max.request.size=1000");
    let words = ["stdin, line 2: ", "max.request.size", "1 record was delivered, and 1 failed"];
    produce(&cluster, flags).input(&input).run().fails(1, &words);
    let finished = produce(&cluster, flags).arg("-E").input(&input).run();
    finished.fails(1, &["2 records were delivered, and 1 failed"]);
    assert!(finished.stderr.contains("error: stdin, line 2: "), "{}", finished.stderr);
    assert_eq!(values(&cluster), ["a", "a", "b"]);
}

#[cfg(unix)]
#[test]
fn input_without_end_is_not_read_to_its_end() {
    for flags in ["", "-l", "--jsonl"] {
        produce(&cluster(1), flags).arg("/dev/zero").run().fails(1, &["too long", "0 records"]);
    }
}

#[test]
fn a_failed_delivery_ends_the_run_while_stdin_is_idle() {
    let (cluster, (stdin, mut pipe)) = (cluster(1), io::pipe().unwrap());
    let running = produce(&cluster, "").stdin(stdin).spawn();
    pipe.write_all(b"a\n").unwrap();
    cluster.until_end_offset("t", 0, 1).wait();
    cluster.on_next(ApiKey::PRODUCE).partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    pipe.write_all(b"\nb\n").unwrap();
    let words = ["line 3: ", "TOPIC_AUTHORIZATION_FAILED", "1 record was delivered, and 1 failed"];
    running.finish().fails(1, &words);
}

#[test]
fn with_capital_e_it_does_not() {
    let (cluster, (stdin, mut pipe)) = (cluster(1), io::pipe().unwrap());
    cluster.on_next(ApiKey::PRODUCE).partition_error(ErrorCode::INVALID_TIMESTAMP);
    let running = produce(&cluster, "-E").stdin(stdin).spawn();
    pipe.write_all(b"a\n").unwrap();
    while !running.message().contains("stdin, line 1: ") {}
    pipe.write_all(b"b\nc\n").unwrap();
    drop(pipe);
    running.finish().fails(1, &["2 records were delivered, and 1 failed"]);
    assert_eq!(values(&cluster), ["b", "c"]);
}

#[test]
fn a_broker_that_goes_away_is_waited_for() {
    let (cluster, (stdin, mut pipe)) = (cluster(1), io::pipe().unwrap());
    let running = produce(&cluster, "").stdin(stdin).spawn();
    pipe.write_all(b"a\n").unwrap();
    cluster.until_end_offset("t", 0, 1).wait();
    cluster.stop_broker(1);
    pipe.write_all(b"b\n").unwrap();
    drop(pipe);
    assert!(running.message().starts_with("warning: "));
    cluster.restart_broker(1).unwrap();
    assert_eq!(running.finish().code, Some(0));
    assert_eq!(values(&cluster), ["a", "b"]);
}

#[test]
fn unless_a_timeout_is_set_and_then_the_doubt_is_told() {
    let cluster = cluster(1);
    let _hold = cluster.on_next(ApiKey::PRODUCE).hold();
    let flags = "-X delivery.timeout.ms=500 -X request.timeout.ms=400 -X retries=0";
    let counts = "0 records were delivered, and 1 failed, of which 1 may have been written";
    produce(&cluster, flags).input("a").run().fails(1, &["line 1: ", counts]);
}

#[test]
fn a_wrong_topic_or_partition_fails_before_any_input() {
    let cluster = Cluster::builder().auto_create_topics(false).start().unwrap();
    produce(&cluster, "-X max.block.ms=2000").run().fails(1, &["topic t: it was not there"]);
    cluster.create_topic("t", 2);
    produce(&cluster, "-p 2").run().fails(1, &["no partition 2; its last is 1"]);
}

#[test]
fn records_that_the_cluster_lost_after_it_took_them_fail_the_run() {
    let (cluster, (stdin, mut pipe)) = (cluster(1), io::pipe().unwrap());
    let running = produce(&cluster, "").stdin(stdin).spawn();
    for (line, end) in [(b"a\n", 1), (b"b\n", 2)] {
        pipe.write_all(line).unwrap();
        cluster.until_end_offset("t", 0, end).wait();
    }
    cluster.elect_unclean("t", 0, 1, 1);
    pipe.write_all(b"c\n").unwrap();
    drop(pipe);
    running.finish().fails(1, &["lacks records that were acknowledged"]);
    assert_eq!(values(&cluster), ["a", "c"]);
}

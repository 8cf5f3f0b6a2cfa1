//! Signals and pipes.

use std::io::{self, Write};

use klamm_testkit::ApiKey;

use super::{cluster, file, produce, values};

#[test]
fn ctrl_c_delivers_the_whole_lines_that_were_read() {
    let (cluster, (stdin, mut pipe)) = (cluster(1), io::pipe().unwrap());
    let running = produce(&cluster, "-T -D ; -X linger.ms=3600000").stdin(stdin).spawn();
    pipe.write_all(b"a;b\n;half").unwrap();
    assert_eq!(running.line(), "ab\n");
    assert_eq!(cluster.request_count(ApiKey::PRODUCE), 0);
    running.interrupt();
    assert_eq!(running.finish().code, Some(0));
    assert_eq!(values(&cluster), ["a", "b\n"]);
}

/// Ctrl-C reaches the whole pipeline. With `-Z`, the half line would be a tombstone.
#[test]
fn half_a_line_is_not_sent_when_ctrl_c_ends_its_writer_too() {
    for _ in 0..10 {
        let (cluster, (stdin, mut pipe)) = (cluster(1), io::pipe().unwrap());
        let running = produce(&cluster, "-T -D ; -K : -Z").stdin(stdin).spawn();
        pipe.write_all(b"k:whole\n;k:").unwrap();
        assert_eq!(running.line(), "k:whole\n");
        running.interrupt();
        drop(pipe);
        assert_eq!(running.finish().code, Some(0));
        assert_eq!(cluster.records("t", 0).len(), 1);
    }
}

#[test]
fn input_that_ctrl_c_leaves_unread_is_a_failure() {
    let input = file("a\n");
    for is_split in [false, true] {
        let (cluster, (stdin, mut pipe)) = (cluster(1), io::pipe().unwrap());
        let command = match is_split {
            true => produce(&cluster, "-l -").arg(input.path()),
            false => produce(&cluster, "-"),
        };
        let running = command.stdin(stdin).spawn();
        // More than a pipe holds, so the command has begun to read.
        pipe.write_all(&[b'x'; 300_000]).unwrap();
        running.interrupt();
        running.finish().fails(1, &["interrupted before the end of", "0 records"]);
    }
}

#[test]
fn a_file_that_ctrl_c_leaves_half_sent_is_a_failure() {
    let (cluster, input) = (cluster(1), file(format!("{:999}\n", "").repeat(20_000)));
    let hold = cluster.on_next(ApiKey::PRODUCE).hold();
    let running = produce(&cluster, "--memory 1MiB -l").arg(input.path()).spawn();
    hold.until_held().wait();
    running.interrupt();
    assert!(running.message().contains("waiting for the brokers"));
    hold.release();
    let finished = running.finish();
    let counts = format!("\n{} records were delivered\n", values(&cluster).len());
    finished.fails(1, &["interrupted before the end of", &counts]);
}

#[test]
fn a_closed_stdout_is_no_success_since_input_is_left() {
    let (cluster, (reader, stdout)) = (cluster(1), io::pipe().unwrap());
    drop(reader);
    produce(&cluster, "-T").input("a\n").stdout(stdout).run().fails(1, &["1 record was delivered"]);
}

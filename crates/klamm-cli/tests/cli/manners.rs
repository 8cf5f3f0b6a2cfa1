//! Pipes, full disks, signals and messages.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;

use klamm_testkit::{ApiKey, Cluster};

use crate::{cluster_with, consume, klamm};

/// A wait that outlasts the tests' patience.
const LONG_POLL: &str = "-X fetch.max.wait.ms=300000";

/// Far more than a pipe holds.
fn large_cluster() -> Cluster {
    cluster_with(vec!["x".repeat(999); 2000])
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let cluster = large_cluster();
    let (mut reader, writer) = io::pipe().unwrap();
    let running = consume(&cluster, "").stdout(writer).spawn();
    reader.read_exact(&mut [0]).unwrap();
    drop(reader);
    running.finish().text();
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_is_noticed_with_nothing_to_write() {
    let cluster = cluster_with(["only"]);
    let (mut reader, writer) = io::pipe().unwrap();
    let running = consume(&cluster, LONG_POLL).stdout(writer).spawn();
    reader.read_exact(&mut [0; 5]).unwrap();
    drop(reader);
    running.finish().text();
}

#[test]
fn reports_take_a_closed_pipe_quietly_too() {
    let cluster = cluster_with(["a"]);
    for command in ["consume -X list", &format!("perf consume -b {} -t t", cluster.bootstrap())] {
        let (_, writer) = io::pipe().unwrap();
        klamm(command).stdout(writer).text();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let (small, large) = (cluster_with(["a"]), large_cluster());
    let perf = klamm(&format!("perf consume -b {} -t t", small.bootstrap()));
    // The write that fails is the last flush, one before a wait, one of a full buffer, or a report.
    for command in [consume(&small, "-c 1"), consume(&small, ""), consume(&large, ""), perf] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        command.stdout(full).run().fails(1, &["cannot write to stdout", "os error 28"]);
    }
}

#[test]
fn ctrl_c_does_not_wait_for_a_long_poll() {
    let cluster = cluster_with(["a"]);
    let running = consume(&cluster, LONG_POLL).spawn();
    assert_eq!(running.line(), "a\n");
    cluster.until_waiting_fetches(1).wait();
    running.interrupt();
    assert_eq!(running.finish().text(), "");
}

#[test]
fn sigterm_acts_as_ctrl_c_does() {
    let cluster = cluster_with(["a"]);
    let running = consume(&cluster, "").spawn();
    assert_eq!(running.line(), "a\n");
    running.signal(rustix::process::Signal::TERM);
    assert_eq!(running.finish().text(), "");
}

#[test]
fn ctrl_c_leaves_whole_records() {
    let cluster = large_cluster();
    let (mut reader, writer) = io::pipe().unwrap();
    // With this format the buffer fills up in the middle of a line.
    let running = consume(&cluster, r"-f <%s>\n").stdout(writer).spawn();
    reader.read_exact(&mut [0]).unwrap();
    running.interrupt();
    assert!(io::read_to_string(reader).unwrap().ends_with(">\n"));
    running.finish().text();
}

#[test]
fn ctrl_c_ends_the_wait_for_a_broker() {
    let cluster = cluster_with(["a"]);
    cluster.on_next(ApiKey::API_VERSIONS).always().never_answer();
    let running = consume(&cluster, "").spawn();
    cluster.until_requests(ApiKey::API_VERSIONS, 1).wait();
    running.interrupt();
    assert_eq!(running.finish().text(), "");
}

#[test]
fn a_second_ctrl_c_does_not_wait_for_a_blocked_stdout() {
    let cluster = large_cluster();
    let (mut reader, writer) = io::pipe().unwrap();
    let running = consume(&cluster, "").stdout(writer).spawn();
    reader.read_exact(&mut [0]).unwrap();
    // Two signals of one kind can arrive as one.
    running.interrupt();
    running.signal(rustix::process::Signal::TERM);
    assert!(matches!(running.finish().code, Some(130 | 143)));
}

#[test]
fn records_that_are_ready_share_a_write_unless_it_is_unbuffered() {
    let cluster = cluster_with(["a", "b", "c"]);
    for (flags, writes) in [
        ("-e", &["a\nb\nc\n"][..]),
        ("-eu", &["a\n", "b\n", "c\n"]),
        ("-euq -G g -o beginning", &["a\n", "b\n", "c\n"]),
    ] {
        // Each write to this socket stays a message of its own.
        let (reader, writer) = UnixDatagram::pair().unwrap();
        consume(&cluster, flags).stdout(OwnedFd::from(writer)).text();
        reader.set_nonblocking(true).unwrap();
        let mut bytes = [0; 64];
        let next = || reader.recv(&mut bytes).ok().map(|len| bytes[..len].to_vec());
        let written = std::iter::from_fn(next).map(|it| String::from_utf8(it).unwrap());
        assert_eq!(Vec::from_iter(written), writes, "{flags}");
    }
}

#[test]
fn a_count_does_not_wait_for_a_long_poll() {
    let cluster = cluster_with(["a"]);
    assert_eq!(consume(&cluster, &format!("-c 1 {LONG_POLL}")).text(), "a\n");
}

#[test]
fn a_lost_broker_is_reported_and_waited_for() {
    let cluster = cluster_with(["before"]);
    let running = consume(&cluster, "-c 2").spawn();
    assert_eq!(running.line(), "before\n");
    cluster.drop_connections(1);
    let message = running.message();
    assert!(message.starts_with("warning: ") && message.contains("retrying"), "{message}");
    cluster.append("t", 0, ["after"]);
    let finished = running.finish();
    assert_eq!((finished.code, &*finished.stdout), (Some(0), &b"after\n"[..]));
}

#[test]
fn quiet_hides_warnings_but_not_errors() {
    let cluster = cluster_with(["a"]);
    cluster.on_next(ApiKey::FETCH).close();
    assert_eq!(consume(&cluster, "-e -q").text(), "a\n");
    consume(&cluster, "-q -p 1").run().fails(1, &["partition 1"]);
}

#[test]
fn verbose_adds_notes() {
    let cluster = cluster_with(["a"]);
    let running = consume(&cluster, "-v -X metadata.max.age.ms=100").spawn();
    assert_eq!(running.line(), "a\n");
    cluster.add_partitions("t", 1);
    let message = std::iter::repeat_with(|| running.message()).find(|it| it.contains("is new"));
    assert!(message.unwrap().starts_with("note: "));
}

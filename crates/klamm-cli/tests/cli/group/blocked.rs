//! A reader that does not keep up, and hand-overs.

use std::io::{self, PipeReader, Read};

use klamm_testkit::{Cluster, GroupState};
use rustix::io::ioctl_fionread;

use super::{assert_left_at, await_heartbeats, committed, member, numbered};
use crate::support::process::Running;
use crate::{cluster_with, sorted_lines};

const LEN: usize = 1000;

fn unread(reader: &PipeReader) -> usize {
    ioctl_fionread(reader).unwrap() as usize
}

/// A member that has filled its pipe, and has sent heartbeats since.
fn blocked(cluster: &Cluster, flags: &str) -> (Running, PipeReader) {
    let (reader, writer) = io::pipe().unwrap();
    let running = member(cluster, flags).stdout(writer).spawn();
    await_full(cluster, &reader);
    (running, reader)
}

fn await_full(cluster: &Cluster, reader: &PipeReader) {
    let is_full = (0..200).any(|_| {
        let before = unread(reader);
        await_heartbeats(cluster, 5);
        before > 0 && unread(reader) == before
    });
    assert!(is_full);
}

#[test]
fn background_commits_follow_the_pipe() {
    let cluster = cluster_with(numbered(2000, LEN));
    let (_running, mut reader) = blocked(&cluster, "-X auto.commit.interval.ms=10");
    cluster.until_committed("g", "t", 0, (unread(&reader) / LEN) as i64).wait();
    reader.read_exact(&mut [0; 20 * LEN]).unwrap();
    await_full(&cluster, &reader);
    cluster.until_committed("g", "t", 0, 20 + (unread(&reader) / LEN) as i64).wait();
}

#[test]
fn ctrl_c_commits_what_the_pipe_holds_and_leaves() {
    for (len, is_torn) in [(LEN, false), (25_000, true)] {
        let cluster = cluster_with(numbered(1_500_000 / len, len));
        let (running, mut reader) = blocked(&cluster, "-q");
        // Room for only a part of the buffer, which a single write would block in the middle of.
        reader.read_exact(&mut [0; 20 * LEN]).unwrap();
        await_full(&cluster, &reader);
        running.interrupt();
        running.finish().text();
        let written = 20 * LEN + unread(&reader);
        assert_eq!(!written.is_multiple_of(len), is_torn);
        assert_left_at(&cluster, written / len);
    }
}

#[test]
fn ctrl_c_finishes_a_record_if_the_reader_takes_it() {
    let cluster = cluster_with(numbered(50, 25_000));
    let (running, reader) = blocked(&cluster, "-q");
    running.interrupt();
    let printed = io::read_to_string(reader).unwrap();
    running.finish().text();
    assert!(printed.ends_with('\n'));
    assert_left_at(&cluster, printed.lines().count());
}

#[test]
fn a_revocation_waits_for_the_flush() {
    // Once the reader has taken a pipeful, the last of these are in the buffer and the pipe is full.
    let cluster = cluster_with(numbered(180, LEN));
    let (running, mut reader) = blocked(&cluster, "-q -X revoke.timeout.ms=0");
    cluster.rebalance("g");
    await_heartbeats(&cluster, 3);
    let mut printed = vec![0; unread(&reader)];
    reader.read_exact(&mut printed).unwrap();
    await_full(&cluster, &reader);
    assert_eq!(cluster.group("g").unwrap().state, GroupState::PreparingRebalance);

    reader.read_exact(&mut vec![0; 180 * LEN - printed.len()]).unwrap();
    cluster.until_group("g", |group| group.is_stable_with(1)).wait();
    assert_eq!(committed(&cluster), Some(180));
    drop(running);
}

#[test]
fn two_members_hand_over_without_a_repeat_or_a_loss() {
    for assignor in ["range", "cooperative-sticky"] {
        let cluster = Cluster::start().unwrap();
        cluster.create_topic("t", 2);
        let values: Vec<_> = numbered(2000, LEN).collect();
        for (batch, partition) in values.chunks(50).zip([0, 1].into_iter().cycle()) {
            cluster.append("t", partition, batch.iter().map(String::as_str));
        }
        let flags = format!(
            "-X partition.assignment.strategy={assignor} -X max.partition.fetch.bytes=60000"
        );
        let (first, mut reader) = blocked(&cluster, &flags);
        let second = member(&cluster, &flags).spawn();
        cluster.until_group("g", |group| group.members.len() == 2).wait();

        // The first goes on slowly until it has handed a partition over, and leaves in mid-stream.
        let mut printed = String::new();
        while !cluster.group("g").unwrap().members.iter().all(|it| it.assigned.len() == 1) {
            (&mut reader).take(20_000).read_to_string(&mut printed).unwrap();
            await_heartbeats(&cluster, 4);
        }
        first.interrupt();
        assert_eq!(first.finish().code, Some(0));
        reader.read_to_string(&mut printed).unwrap();
        let by_first = printed.lines().count();
        assert!(by_first < 1000);

        printed.extend((by_first..values.len()).map(|_| second.line()));
        second.interrupt();
        assert_eq!(second.finish().stdout, b"");
        assert!(sorted_lines(&printed) == values, "{assignor}");
        assert_left_at(&cluster, 1000);
    }
}

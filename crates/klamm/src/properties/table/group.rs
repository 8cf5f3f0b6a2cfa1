//! The properties of groups and commits.

use super::Action::Consumer;
use super::Row;
use crate::properties::entry::Entry;
use crate::properties::field::field;
use crate::{Assignor, Error};

#[rustfmt::skip]
pub(super) const GROUPS: &[Row] = &[
    Row::new("group.id", Consumer(field!(group_id, Entry::label)))
        .about("The group to subscribe in, and to keep offsets under"),
    Row::new("group.protocol", Consumer(field!(group.protocol, Entry::word)))
        .default("classic")
        .about("With `consumer`, the broker assigns the partitions (KIP-848). It needs Kafka 4.0"),
    Row::new("partition.assignment.strategy",
        Consumer(field!(group.assignors, assignors)))
        .default("range,cooperative-sticky")
        .about("What a classic member offers, in order of preference: `range`, `roundrobin`, \
                `cooperative-sticky`, or Java's classes for them. Partitions keep flowing through \
                a rebalance only if the last stands alone"),
    Row::new("group.remote.assignor", Consumer(field!(group.remote_assignor, Entry::label)))
        .about("The broker's assignor to ask for under KIP-848, such as `uniform` or `range`"),
    Row::new("group.instance.id", Consumer(field!(group.instance_id, Entry::label)))
        .about("Makes the member static: if it restarts within its session, it gets its partitions \
                back without a rebalance"),
    Row::new("session.timeout.ms", Consumer(field!(group.session_timeout, |e| e.millis(100))))
        .default("45000")
        .about("How long the member may go unheard before it loses its partitions. Under KIP-848, \
                keep it at or below the broker's `group.consumer.session.timeout.ms`"),
    Row::new("heartbeat.interval.ms",
        Consumer(field!(group.heartbeat_interval, |e| e.millis(1))))
        .default("3000")
        .about("How often a classic member sends a heartbeat. It is cut to a third of the session \
                and poll timeouts"),
    Row::new("max.poll.interval.ms",
        Consumer(field!(group.max_poll_interval, |e| e.millis(100))))
        .default("300000")
        .about("How long the application may go without polling before the member leaves"),
    Row::new("enable.auto.commit auto.commit.enable",
        Consumer(field!(group.auto_commit, Entry::flag)))
        .default("true")
        .about("Whether what is marked as done is committed in the background, before a revocation \
                and on closing. Unmarked records never are"),
    Row::new("auto.commit.interval.ms",
        Consumer(field!(group.commit_interval, |e| e.millis(0))))
        .default("5000")
        .about("How often marks are committed in the background. As in Java, 0 means as soon as \
                possible, where librdkafka takes it for never"),
    Row::new("revoke.timeout.ms", Consumer(field!(group.revoke_timeout, |e| e.millis(0))))
        .default("30000")
        .about("How long a revocation waits for outstanding marks. Only klamm has it"),
    Row::new("commit.stall.timeout.ms",
        Consumer(field!(group.commit_stall_timeout, |e| e.millis(1))))
        .default("60000")
        .about("How long an unmarked record may hold a commit back before it is reported. Only \
                klamm has it"),
];

fn assignors(entry: &Entry) -> Result<Vec<Assignor>, Error> {
    let assignor = |name: &str| {
        let class = name.strip_prefix("org.apache.kafka.clients.consumer.");
        match class.unwrap_or(name) {
            "RangeAssignor" => Some(Assignor::Range),
            "RoundRobinAssignor" => Some(Assignor::RoundRobin),
            "CooperativeStickyAssignor" => Some(Assignor::CooperativeSticky),
            name => Assignor::from_name(&name.to_ascii_lowercase()),
        }
    };
    let mut assignors = Vec::new();
    for name in entry.text().split(',').map(str::trim) {
        let expected = "a list of range, roundrobin and cooperative-sticky";
        let assignor = assignor(name).ok_or_else(|| entry.bad_value(expected))?;
        if !assignors.contains(&assignor) {
            assignors.push(assignor);
        }
    }
    Ok(assignors)
}

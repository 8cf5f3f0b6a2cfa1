//! The properties of groups and commits.

use super::Action::Set;
use super::Row;
use crate::properties::entry::Entry;
use crate::{Assignor, Error, GroupProtocol};

// In the closures, `b` is the builder and `e` is the entry.
#[rustfmt::skip]
pub(super) const GROUPS: &[Row] = &[
    Row::new("group.id", Set(|b, e| e.label().map(|id| b.group_id = id)))
        .about("The group to subscribe in, and to keep offsets under"),
    Row::new("group.protocol", Set(|b, e| {
        let protocols = [("classic", GroupProtocol::Classic), ("consumer", GroupProtocol::Consumer)];
        e.choice(&protocols).map(|protocol| b.group.protocol = protocol)
    }))
        .default("classic")
        .about("With `consumer`, the broker assigns the partitions (KIP-848). It needs Kafka 4.0"),
    Row::new("partition.assignment.strategy",
        Set(|b, e| assignors(e).map(|list| b.group.assignors = list)))
        .default("range,cooperative-sticky")
        .about("What a classic member offers, in order of preference: `range`, `roundrobin`, \
                `cooperative-sticky`, or Java's classes for them. Partitions keep flowing through \
                a rebalance only if the last stands alone"),
    Row::new("group.remote.assignor", Set(|b, e| e.label().map(|it| b.group.remote_assignor = it)))
        .about("The broker's assignor to ask for under KIP-848, such as `uniform` or `range`"),
    Row::new("group.instance.id", Set(|b, e| e.label().map(|id| b.group.instance_id = id)))
        .about("Makes the member static: if it restarts within its session, it gets its partitions \
                back without a rebalance"),
    Row::new("session.timeout.ms", Set(|b, e| e.millis(100).map(|it| b.group.session_timeout = it)))
        .default("45000")
        .about("How long the member may go unheard before it loses its partitions. Under KIP-848, \
                keep it at or below the broker's `group.consumer.session.timeout.ms`"),
    Row::new("heartbeat.interval.ms",
        Set(|b, e| e.millis(1).map(|time| b.group.heartbeat_interval = time)))
        .default("3000")
        .about("How often a classic member sends a heartbeat. It is cut to a third of the session \
                and poll timeouts"),
    Row::new("max.poll.interval.ms",
        Set(|b, e| e.millis(100).map(|time| b.group.max_poll_interval = time)))
        .default("300000")
        .about("How long the application may go without polling before the member leaves"),
    Row::new("enable.auto.commit auto.commit.enable",
        Set(|b, e| e.flag().map(|enabled| b.group.auto_commit = enabled)))
        .default("true")
        .about("Whether what is marked as done is committed in the background, before a revocation \
                and on closing. Unmarked records never are"),
    Row::new("auto.commit.interval.ms",
        Set(|b, e| e.millis(0).map(|time| b.group.commit_interval = time)))
        .default("5000")
        .about("How often marks are committed in the background"),
    Row::new("revoke.timeout.ms", Set(|b, e| e.millis(0).map(|it| b.group.revoke_timeout = it)))
        .default("30000")
        .about("How long a revocation waits for outstanding marks. Only klamm has it"),
    Row::new("commit.stall.timeout.ms",
        Set(|b, e| e.millis(1).map(|time| b.group.stall_timeout = time)))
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

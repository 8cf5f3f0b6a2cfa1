//! Kafka's own consumer as a member.

use std::process::Command;

use xtask::lab::{self, Version};

use crate::kit::protocol::Protocol;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_groups/clients/Member.java");

pub(super) fn command(protocol: Protocol, topics: &[String], settings: &[String]) -> Command {
    let mut java = lab::tool(Version::V4_3, SOURCE).unwrap();
    java.arg(topics.join(",")).args(settings).arg("fetch.max.wait.ms=100");
    let assignor = match protocol {
        Protocol::Range => "RangeAssignor",
        Protocol::RoundRobin => "RoundRobinAssignor",
        Protocol::CooperativeSticky => "CooperativeStickyAssignor",
        Protocol::Kip848 => {
            java.arg("group.protocol=consumer");
            return java;
        }
    };
    java.arg(format!("partition.assignment.strategy=org.apache.kafka.clients.consumer.{assignor}"));
    java.arg("heartbeat.interval.ms=200");
    java
}

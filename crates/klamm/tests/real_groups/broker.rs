//! The broker that the tests share.

use std::collections::BTreeMap;
use std::{env, fs};

use klamm::{ConsumerBuilder, TopicPartition};
use xtask::lab::Version;

use crate::kit::protocol::Protocol;

pub(crate) fn address() -> String {
    variable("KLAMM_TEST_BROKER")
}

pub(crate) fn version() -> Version {
    variable("KLAMM_TEST_KAFKA").parse().unwrap()
}

/// A name for a group or a topic that no other test, and no earlier run, has used.
pub(crate) fn unique(purpose: &str, protocol: Protocol) -> String {
    format!("{purpose}-{}-{}", protocol.name(), std::process::id())
}

pub(crate) fn consumer(group: &str, protocol: Protocol) -> ConsumerBuilder {
    protocol.consumer(&address(), group)
}

pub(crate) async fn committed(group: &str) -> BTreeMap<TopicPartition, i64> {
    let onlooker = consumer(group, Protocol::Range).connect().await.unwrap();
    let committed = onlooker.committed().await.unwrap();
    committed.into_iter().map(|(name, it)| (name, it.offset().0)).collect()
}

/// The member id of each leader that a classic group has had. No API tells, but the log does.
pub(crate) fn leaders(group: &str) -> Vec<String> {
    let log = fs::read_to_string(variable("KLAMM_TEST_BROKER_LOG")).unwrap();
    let leader = |line: &str| {
        let (_, rest) = line.split_once("Assignment received from leader ")?;
        Some(rest.split_once(&format!(" for group {group} for "))?.0.to_owned())
    };
    log.lines().filter_map(leader).collect()
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("`cargo xtask test-kafka` sets {name}"))
}

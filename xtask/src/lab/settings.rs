//! The settings that every broker of the lab starts from.

use std::time::Duration;

use super::node::Node;
use super::properties::Properties;

/// How long a killed broker still counts as alive: short for quick fail-overs, yet long enough for
/// a busy machine.
pub(super) const SESSION: Duration = Duration::from_secs(6);

/// For a cluster of one node.
pub(super) fn standalone(node: &Node) -> Properties {
    let mut properties = Properties::default();
    properties
        .set("log.dirs", node.data_dir().display())
        .set("advertised.listeners", format!("PLAINTEXT://{}", node.address))
        .set("auto.create.topics.enable", true)
        .set("num.partitions", 3)
        .set("offsets.topic.num.partitions", 1)
        .set("offsets.topic.replication.factor", 1)
        // Tests write timestamps of any age, which must neither expire nor roll a segment.
        .set("log.retention.ms", -1)
        .set("log.roll.ms", i64::MAX)
        // The default takes 128 MiB at the start.
        .set("log.cleaner.dedupe.buffer.size", 4 << 20);
    if node.kafka.version.is_legacy() {
        with_zookeeper(node, &mut properties);
    } else {
        with_kraft(node, &mut properties);
    }
    properties
}

fn with_kraft(node: &Node, properties: &mut Properties) {
    properties
        .set("node.id", 1)
        .set("process.roles", "broker,controller")
        .set("listeners", format!("PLAINTEXT://{},CONTROLLER://{}", node.address, node.coordinator))
        .set("controller.listener.names", "CONTROLLER")
        .set("controller.quorum.voters", format!("1@{}", node.coordinator))
        .set("broker.heartbeat.interval.ms", 500)
        .set("broker.session.timeout.ms", SESSION.as_millis())
        .set("group.initial.rebalance.delay.ms", 0)
        .set("log.message.timestamp.after.max.ms", i64::MAX)
        .set("log.message.timestamp.before.max.ms", i64::MAX);
    for topic in ["transaction.state.log", "share.coordinator.state.topic"] {
        for setting in ["num.partitions", "replication.factor", "min.isr"] {
            properties.set(&format!("{topic}.{setting}"), 1);
        }
    }
}

fn with_zookeeper(node: &Node, properties: &mut Properties) {
    properties
        .set("broker.id", 1)
        .set("listeners", format!("PLAINTEXT://{}", node.address))
        .set("zookeeper.connect", node.coordinator)
        .set("zookeeper.connection.timeout.ms", 60_000)
        .set("zookeeper.session.timeout.ms", SESSION.as_millis())
        .set("delete.topic.enable", true)
        .set("log.message.timestamp.difference.max.ms", i64::MAX);
}

/// For ZooKeeper itself.
pub(super) fn zookeeper(node: &Node) -> Properties {
    let mut properties = Properties::default();
    properties
        .set("dataDir", node.dir.join("zookeeper").display())
        .set("clientPortAddress", node.coordinator.ip())
        .set("clientPort", node.coordinator.port())
        // Sessions expire on a tick.
        .set("tickTime", 500)
        .set("forceSync", "no");
    properties
}

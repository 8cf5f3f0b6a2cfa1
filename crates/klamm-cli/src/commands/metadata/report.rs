//! A cluster, for people and for scripts.

use klamm::{BrokerId, ErrorCode, Metadata, PartitionMetadata, TopicMetadata};
use serde_json::{Value, json};

use crate::output::Align::{Left, Right};
use crate::output::Tone::{Bad, Good, Heading, Plain, Warning};
use crate::output::{Table, Tone, or_dash};

pub(super) fn tables(metadata: &Metadata, by_partition: bool) -> String {
    let id = metadata.cluster_id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
    let source = metadata.answered_by.as_ref().map(|it| format!(", as seen from {it}"));
    let heading = Heading.paint(&format!("cluster{id}{}", source.unwrap_or_default()));
    let topics = match &metadata.topics[..] {
        [] => "There is no topic to show.\n".to_owned(),
        all if by_partition => partitions(all).to_string(),
        all => topics(all).to_string(),
    };
    format!("{heading}\n{}\n{topics}", brokers(metadata))
}

pub(super) fn json(metadata: &Metadata) -> Value {
    let brokers = metadata.brokers.iter().map(|it| {
        json!({ "id": it.id.0, "host": it.address.host(), "port": it.address.port(), "rack": it.rack })
    });
    json!({
        "cluster_id": metadata.cluster_id,
        "controller": metadata.controller.map(|id| id.0),
        "answered_by": metadata.answered_by.as_ref().map(ToString::to_string),
        "brokers": Value::from_iter(brokers),
        "topics": Value::from_iter(metadata.topics.iter().map(topic_json)),
    })
}

fn topic_json(topic: &TopicMetadata) -> Value {
    let ids = |brokers: &[BrokerId]| Value::from_iter(brokers.iter().map(|id| id.0));
    let partitions = topic.partitions.iter().map(|it| {
        json!({
            "partition": it.id.0,
            "leader": it.leader.map(|id| id.0),
            "leader_epoch": it.leader_epoch.map(|epoch| epoch.0),
            "replicas": ids(&it.replicas),
            "in_sync_replicas": ids(&it.in_sync_replicas),
            "error": it.error.map(|code| code.to_string()),
        })
    });
    json!({
        "name": topic.name,
        "id": topic.id.map(|id| id.to_string()),
        "internal": topic.is_internal,
        "error": topic.error.map(|code| code.to_string()),
        "partitions": Value::from_iter(partitions),
    })
}

fn brokers(metadata: &Metadata) -> Table<4> {
    let mut table = Table::new([("BROKER", Right), ("ADDRESS", Left), ("RACK", Left), ("", Left)]);
    for broker in &metadata.brokers {
        let role = if metadata.controller == Some(broker.id) { "controller" } else { "" };
        let rack = or_dash(broker.rack.as_ref());
        table.push([&broker.id.to_string(), &broker.address.to_string(), &rack, role]);
    }
    table
}

fn topics(topics: &[TopicMetadata]) -> Table<4> {
    let mut table =
        Table::new([("TOPIC", Left), ("PARTITIONS", Right), ("REPLICAS", Right), ("STATE", Left)]);
    for topic in topics {
        let replicas = topic.partitions.iter().map(|it| it.replicas.len()).max();
        let (tone, state) = summary(topic);
        table.push_toned([
            (Plain, &topic.name),
            (Plain, &topic.partitions.len().to_string()),
            (Plain, &or_dash(replicas)),
            (tone, &state),
        ]);
    }
    table
}

fn partitions(topics: &[TopicMetadata]) -> Table<6> {
    let mut table = Table::new([
        ("TOPIC", Left),
        ("PARTITION", Right),
        ("LEADER", Right),
        ("REPLICAS", Left),
        ("IN SYNC", Left),
        ("STATE", Left),
    ]);
    let list = |brokers: &[BrokerId]| or_dash(Some(joined(brokers)).filter(|it| !it.is_empty()));
    for topic in topics {
        if topic.partitions.is_empty() {
            let ((tone, state), dash) = (summary(topic), (Plain, "-"));
            table.push_toned([(Plain, &topic.name), dash, dash, dash, dash, (tone, &state)]);
        }
        for partition in &topic.partitions {
            table.push_toned([
                (Plain, &topic.name),
                (Plain, &partition.id.to_string()),
                (Plain, &or_dash(partition.leader)),
                (Plain, &list(&partition.replicas)),
                (Plain, &list(&partition.in_sync_replicas)),
                state(partition),
            ]);
        }
    }
    table
}

pub(super) fn joined(brokers: &[BrokerId]) -> String {
    brokers.iter().map(BrokerId::to_string).collect::<Vec<_>>().join(",")
}

fn state(partition: &PartitionMetadata) -> (Tone, &'static str) {
    // An old broker leaves a dead replica out of both lists, and sets this code.
    let lacks_one = partition.in_sync_replicas.len() < partition.replicas.len()
        || partition.error == Some(ErrorCode::REPLICA_NOT_AVAILABLE);
    match partition.leader {
        None => (Bad, "offline"),
        Some(_) if lacks_one => (Warning, "under-replicated"),
        Some(_) => (Good, "ok"),
    }
}

/// The worst state among a topic's partitions, and how many are in it.
fn summary(topic: &TopicMetadata) -> (Tone, String) {
    let count = |tone| {
        let mut alike = topic.partitions.iter().map(state).filter(|it| it.0 == tone);
        let (_, word) = alike.next()?;
        Some((tone, format!("{} {word}", 1 + alike.count())))
    };
    match topic.error {
        Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION) => (Bad, "does not exist".to_owned()),
        Some(code) => (Bad, code.to_string()),
        None => [Bad, Warning].into_iter().find_map(count).unwrap_or((Good, "ok".to_owned())),
    }
}

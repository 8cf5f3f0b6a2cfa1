//! The layouts of `kcat -L` and `kcat -L -J`.

use std::borrow::Cow;
use std::fmt;

use klamm::{Address, BrokerId, ErrorCode, Metadata, PartitionMetadata, TopicMetadata};
use serde_json::Value;

use super::report::joined;
use crate::output::{printable, printable_json};

#[derive(Debug)]
pub(super) struct Listing {
    /// With brokers and topics in the order of the answer, which kcat keeps.
    metadata: Metadata,
    query: Option<String>,
    /// The broker that answered, and librdkafka's name for it.
    source: (BrokerId, String),
}

impl Listing {
    pub(super) fn new(mut metadata: Metadata, topics: &[String], protocol: Option<&str>) -> Self {
        metadata.brokers.sort_by_key(|broker| broker.place);
        metadata.topics.sort_by_key(|topic| topic.place);
        let scheme = protocol.filter(|it| *it != "plaintext").map(|it| format!("{it}://"));
        let dialled = metadata.answered_by.as_ref();
        let name = scheme.unwrap_or_default() + &dialled.map(unbracketed).unwrap_or_default();
        let source = match metadata.brokers.iter().find(|it| Some(&it.address) == dialled) {
            Some(broker) => (broker.id, format!("{name}/{}", broker.id)),
            None => (BrokerId::NONE, format!("{name}/bootstrap")),
        };
        Self { metadata, query: (!topics.is_empty()).then(|| topics.join(",")), source }
    }

    /// As in kcat, the fields have a set order and no newline follows.
    pub(super) fn json(&self) -> String {
        let Self { metadata, query, source: (id, name) } = self;
        let brokers = metadata.brokers.iter().map(|it| named(it.id, &unbracketed(&it.address)));
        format!(
            r#"{{"originating_broker":{},"query":{{"topic":{}}},"controllerid":{},"brokers":{},"topics":{}}}"#,
            named(*id, name),
            quoted(query.as_deref().unwrap_or("*")),
            metadata.controller.unwrap_or(BrokerId::NONE).0,
            array(brokers),
            array(metadata.topics.iter().map(topic_json)),
        )
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { metadata, query, source: (id, name) } = self;
        let (query, name) = (printable(query.as_deref().unwrap_or("all topics")), printable(name));
        writeln!(f, "Metadata for {query} (from broker {}: {name}):", id.0)?;
        writeln!(f, " {} brokers:", metadata.brokers.len())?;
        for broker in &metadata.brokers {
            let role = if metadata.controller == Some(broker.id) { " (controller)" } else { "" };
            let address = printable(&unbracketed(&broker.address));
            writeln!(f, "  broker {} at {address}{role}", broker.id)?;
        }
        writeln!(f, " {} topics:", metadata.topics.len())?;
        metadata.topics.iter().try_for_each(|topic| write_topic(f, topic))
    }
}

fn write_topic(f: &mut fmt::Formatter<'_>, topic: &TopicMetadata) -> fmt::Result {
    let (name, count) = (printable(&topic.name), topic.partitions.len());
    write!(f, "  topic \"{name}\" with {count} partitions:")?;
    match topic.error {
        Some(code @ ErrorCode::LEADER_NOT_AVAILABLE) => writeln!(f, " {} (try again)", words(code)),
        Some(code) => writeln!(f, " {}", words(code)),
        None => writeln!(f),
    }?;
    topic.partitions.iter().try_for_each(|it| {
        let (replicas, in_sync) = (joined(&it.replicas), joined(&it.in_sync_replicas));
        let error = it.error.map(|code| format!(", {}", words(code))).unwrap_or_default();
        let (id, leader) = (it.id, leader(it));
        writeln!(
            f,
            "    partition {id}, leader {leader}, replicas: {replicas}, isrs: {in_sync}{error}"
        )
    })
}

fn topic_json(topic: &TopicMetadata) -> String {
    let ids = |brokers: &[BrokerId]| array(brokers.iter().map(|id| format!(r#"{{"id":{id}}}"#)));
    let partitions = array(topic.partitions.iter().map(|it| {
        format!(
            r#"{{"partition":{},{}"leader":{},"replicas":{},"isrs":{}}}"#,
            it.id,
            error_field(it.error),
            leader(it),
            ids(&it.replicas),
            ids(&it.in_sync_replicas),
        )
    }));
    let (name, error) = (quoted(&topic.name), error_field(topic.error));
    format!(r#"{{"topic":{name},{error}"partitions":{partitions}}}"#)
}

fn named(id: BrokerId, name: &str) -> String {
    format!(r#"{{"id":{},"name":{}}}"#, id.0, quoted(name))
}

fn error_field(code: Option<ErrorCode>) -> String {
    code.map(|code| format!(r#""error":{},"#, quoted(&words(code)))).unwrap_or_default()
}

fn array(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(","))
}

fn quoted(text: &str) -> String {
    printable_json(&Value::from(text))
}

fn leader(partition: &PartitionMetadata) -> i32 {
    partition.leader.unwrap_or(BrokerId::NONE).0
}

fn unbracketed(address: &Address) -> String {
    format!("{}:{}", address.host(), address.port())
}

/// librdkafka's text for the codes that Metadata gives.
fn words(code: ErrorCode) -> Cow<'static, str> {
    Cow::Borrowed(match code {
        ErrorCode::UNKNOWN_SERVER_ERROR => "Unknown broker error",
        ErrorCode::UNKNOWN_TOPIC_OR_PARTITION => "Broker: Unknown topic or partition",
        ErrorCode::LEADER_NOT_AVAILABLE => "Broker: Leader not available",
        ErrorCode::REPLICA_NOT_AVAILABLE => "Broker: Replica not available",
        ErrorCode::INVALID_TOPIC_EXCEPTION => "Broker: Invalid topic",
        ErrorCode::TOPIC_AUTHORIZATION_FAILED => "Broker: Topic authorization failed",
        ErrorCode::LISTENER_NOT_FOUND => "Broker: No matching listener",
        code => return format!("Broker: {code}").into(),
    })
}

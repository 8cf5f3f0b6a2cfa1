//! Metadata. v4 can forbid creating topics, v12 looks up by id, and v13 has a top-level error.

use klamm_protocol::metadata::{
    MetadataRequest, MetadataRequestTopic, MetadataResponse, MetadataResponseBroker,
    MetadataResponsePartition, MetadataResponseTopic,
};
use klamm_protocol::{ApiKey, BrokerId, ErrorCode, PartitionId};

use super::{Api, Call};
use crate::broker::topics::{Partition, Topic, Topics};
use crate::broker::{HOST, State};

impl Api for MetadataRequest {
    fn concerns(&self, _: &Topics, topic: &str, _: PartitionId) -> bool {
        let names_it = |wanted: &MetadataRequestTopic| wanted.name.as_deref() == Some(topic);
        self.topics.as_ref().is_none_or(|topics| topics.iter().any(names_it))
    }

    fn answer(&self, state: &mut State, call: &Call) -> MetadataResponse {
        if let Some(code) = call.effect.error().filter(|_| call.version >= 13) {
            return MetadataResponse::default().error_code(code);
        }
        let frozen = state.broker(call.broker).frozen_metadata.clone();
        let mut response = frozen.unwrap_or_else(|| state.describe());
        // v0 has no null, and so means all topics by an empty list.
        if let Some(topics) = self.topics.as_ref().filter(|t| call.version > 0 || !t.is_empty()) {
            let may_create = self.allow_auto_topic_creation && state.settings.auto_create_topics;
            let look_up = |wanted| match find(&response.topics, wanted) {
                Some(topic) => topic.clone(),
                None => missing(state, wanted, may_create),
            };
            response.topics = topics.iter().map(look_up).collect();
        }
        response.topics.iter_mut().for_each(|topic| apply_fault(topic, call));
        response.throttle_time_ms(call.effect.throttle_time_ms())
    }
}

impl State {
    /// The answer to a request for all topics.
    pub(crate) fn describe(&self) -> MetadataResponse {
        let running = self.brokers.iter().filter(|broker| broker.running);
        let brokers = running.map(|broker| {
            MetadataResponseBroker::default()
                .node_id(broker.id)
                .host(HOST.into())
                .port(broker.port.into())
                .rack(broker.rack.clone())
        });
        let brokers = Vec::from_iter(brokers);
        MetadataResponse::default()
            .cluster_id(Some("klamm-testkit".into()))
            .controller_id(brokers.first().map_or(BrokerId::NONE, |broker| broker.node_id))
            .brokers(brokers)
            .topics(self.topics.iter().map(|topic| self.describe_topic(topic)).collect())
    }

    fn describe_topic(&self, topic: &Topic) -> MetadataResponseTopic {
        let partitions = (0..).zip(&topic.partitions).map(|(index, partition)| {
            self.describe_partition(partition).partition_index(PartitionId(index))
        });
        MetadataResponseTopic::default()
            .name(Some(topic.name.to_string()))
            .topic_id(topic.id)
            .partitions(partitions.collect())
    }

    fn describe_partition(&self, partition: &Partition) -> MetadataResponsePartition {
        let ids = self.brokers.iter().map(|broker| broker.id);
        let replicas =
            Vec::from_iter(ids.filter(|&id| self.settings.replicated || id == partition.leader));
        let (in_sync, offline) = replicas.iter().partition(|&&id| self.broker(id).running);
        let (leader, code) = match self.live_leader(partition) {
            Some(leader) => (leader.id, ErrorCode::NONE),
            None => (BrokerId::NONE, ErrorCode::LEADER_NOT_AVAILABLE),
        };
        MetadataResponsePartition::default()
            .error_code(code)
            .leader_id(leader)
            .leader_epoch(partition.log.epochs().current())
            .replica_nodes(replicas)
            .isr_nodes(in_sync)
            .offline_replicas(offline)
    }
}

fn find<'a>(
    topics: &'a [MetadataResponseTopic],
    wanted: &MetadataRequestTopic,
) -> Option<&'a MetadataResponseTopic> {
    topics.iter().find(|topic| match wanted.topic_id.known() {
        Some(id) => topic.topic_id == id,
        None => topic.name == wanted.name,
    })
}

/// Reports a topic as missing. That is the answer even if the request creates it.
fn missing(
    state: &mut State,
    wanted: &MetadataRequestTopic,
    create: bool,
) -> MetadataResponseTopic {
    let topic =
        MetadataResponseTopic::default().name(wanted.name.clone()).topic_id(wanted.topic_id);
    let name = wanted.name.as_deref().filter(|_| wanted.topic_id.known().is_none());
    topic.error_code(match name {
        None => ErrorCode::UNKNOWN_TOPIC_ID,
        Some(name) if !is_valid(name) => ErrorCode::INVALID_TOPIC_EXCEPTION,
        Some(name) if create && state.topics.get(name).is_none() => {
            state.create_topic(name, state.settings.default_partitions);
            // Old brokers create the topic before they answer, and new ones afterwards.
            if state.settings.reaches(ApiKey::METADATA, 12) {
                ErrorCode::UNKNOWN_TOPIC_OR_PARTITION
            } else {
                ErrorCode::LEADER_NOT_AVAILABLE
            }
        }
        Some(_) => ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
    })
}

fn apply_fault(topic: &mut MetadataResponseTopic, call: &Call) {
    if let Some(code) = call.effect.error() {
        topic.error_code = code;
        topic.partitions.clear();
    }
    let name = topic.name.as_deref().unwrap_or_default();
    for partition in &mut topic.partitions {
        if let Err(code) = call.effect.check(name, partition.partition_index) {
            partition.error_code = code;
            if code == ErrorCode::LEADER_NOT_AVAILABLE {
                partition.leader_id = BrokerId::NONE;
            }
        }
    }
}

fn is_valid(name: &str) -> bool {
    (1..=249).contains(&name.len())
        && !matches!(name, "." | "..")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

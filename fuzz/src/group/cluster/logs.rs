//! The topics, and what has become of each record.

use std::collections::BTreeMap;

use klamm_cluster::Metadata;
use klamm_group::machine::MetadataQuery;
use klamm_group::{Subscription, TopicPartition};
use klamm_protocol::metadata::{
    MetadataResponse, MetadataResponsePartition, MetadataResponseTopic,
};
use klamm_protocol::{ApiVersion, ErrorCode, PartitionId, Uuid};

pub(in crate::group) const TOPICS: [&str; 3] = ["orders", "refunds", "orders-eu"];
const PATTERN: &str = "orders.*";
const MAX_PARTITIONS: usize = 5;
const TOPIC_IDS_FROM: ApiVersion = 10;

/// A partition: the index of its topic, and its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::group) struct Slot(pub(in crate::group) usize, pub(in crate::group) i32);

/// What one offset holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::group) enum Entry {
    /// A marker, or a record that compaction took.
    Hole,
    Fresh,
    Delivered,
    Done,
}

/// A subscription.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::group) struct Wish {
    pub(in crate::group) names: Vec<String>,
    pub(in crate::group) has_pattern: bool,
}

#[derive(Debug, Default)]
pub(in crate::group) struct Logs(pub(in crate::group) BTreeMap<Slot, Vec<Entry>>);

impl Slot {
    pub(in crate::group) fn named(topic: &str, partition: PartitionId) -> Self {
        Self(TOPICS.iter().position(|name| *name == topic).expect("a known topic"), partition.0)
    }

    pub(in crate::group) fn of(name: &TopicPartition) -> Self {
        Self::named(name.topic(), name.partition())
    }

    pub(in crate::group) fn name(self) -> TopicPartition {
        TopicPartition::new(TOPICS[self.0], self.1)
    }
}

impl Wish {
    pub(in crate::group) fn covers(&self, slot: Slot) -> bool {
        let topic = TOPICS[slot.0];
        self.names.iter().any(|name| name == topic)
            || (self.has_pattern && topic.starts_with("orders"))
    }

    pub(in crate::group) fn subscriptions(&self) -> Vec<Subscription> {
        let pattern = self.has_pattern.then(|| Subscription::pattern(PATTERN));
        self.names.iter().map(Subscription::from).chain(pattern).collect()
    }
}

impl Logs {
    /// Adds a partition, and so creates the topic if this is its first.
    pub(in crate::group) fn grow(&mut self, topic: usize) {
        let count = self.count(topic);
        if count < MAX_PARTITIONS {
            self.0.insert(Slot(topic, count as i32), Vec::new());
        }
    }

    pub(in crate::group) fn log(&mut self, slot: Slot) -> &mut Vec<Entry> {
        self.0.get_mut(&slot).expect("a partition that exists")
    }

    /// A broker that lags does not know of each topic's last partition.
    pub(in crate::group) fn metadata(
        &self,
        query: &MetadataQuery,
        version: ApiVersion,
        lags: bool,
    ) -> Metadata {
        let count = |topic| self.count(topic).saturating_sub(lags.into());
        let is_wanted = |topic: &usize| match query {
            MetadataQuery::All => self.count(*topic) > 0,
            MetadataQuery::Topics(names) => names.iter().any(|name| name == TOPICS[*topic]),
        };
        let describe = |topic: usize| {
            let named = MetadataResponseTopic::default().name(Some(TOPICS[topic].to_owned()));
            let partition = |id| MetadataResponsePartition::default().partition_index(id);
            let partitions = (0..count(topic) as i32).map(PartitionId).map(partition);
            match named.partitions(partitions.collect()) {
                it if it.partitions.is_empty() => {
                    it.error_code(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
                }
                it if version >= TOPIC_IDS_FROM => it.topic_id(topic_id(topic)),
                it => it,
            }
        };
        let topics = (0..TOPICS.len()).filter(is_wanted).map(describe);
        Metadata::from_response(MetadataResponse::default().topics(topics.collect()), version)
    }

    fn count(&self, topic: usize) -> usize {
        self.0.keys().filter(|slot| slot.0 == topic).count()
    }
}

pub(super) fn topic_id(topic: usize) -> Uuid {
    Uuid([topic as u8 + 1; 16])
}

pub(super) fn topic_of(id: Uuid) -> usize {
    usize::from(id.0[0]) - 1
}

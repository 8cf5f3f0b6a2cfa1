//! The assigned topics, by name, by id, and by a small key of our own.

use std::collections::BTreeMap;
use std::ops::{Index, RangeInclusive};
use std::sync::Arc;

use klamm_chunk::{PartitionId, TopicPartition};
use klamm_cluster::shared::OlderReports;
use klamm_protocol::Uuid;

/// Stands for a topic while it is assigned. It is never used for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TopicKey(u64);

/// Stands for a partition. In order of keys, a topic's partitions are together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) topic: TopicKey,
    pub(super) partition: PartitionId,
}

impl TopicKey {
    pub(super) fn with(self, partition: PartitionId) -> Key {
        Key { topic: self, partition }
    }

    pub(super) fn all(self) -> RangeInclusive<Key> {
        self.with(PartitionId(i32::MIN))..=self.with(PartitionId(i32::MAX))
    }
}

#[derive(Debug, Default)]
pub(super) struct Topic {
    pub(super) name: Arc<str>,
    pub(super) id: Option<Uuid>,
    /// If the whole topic is assigned, the index from which partitions are new.
    pub(super) follow_from: Option<PartitionId>,
    /// Ids that the name had before. A stale broker can still report them.
    retired: Vec<Uuid>,
    retired_reports: OlderReports,
}

/// What a reported id says about a topic.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Identity {
    Same,
    /// It is the first id that the topic has been seen with.
    Learned,
    Recreated,
    /// The report is about a topic that has since been deleted.
    Stale,
}

#[derive(Debug, Default)]
pub(super) struct Topics {
    topics: BTreeMap<TopicKey, Topic>,
    by_name: BTreeMap<Arc<str>, TopicKey>,
    by_id: BTreeMap<Uuid, TopicKey>,
    added: u64,
}

/// A broker that is staler than this many deletions of one topic is not worth remembering for.
const MAX_RETIRED: usize = 16;

impl Topics {
    pub(super) fn add(&mut self, name: &str) -> TopicKey {
        self.by_name(name).unwrap_or_else(|| {
            self.added += 1;
            let (key, name) = (TopicKey(self.added), Arc::<str>::from(name));
            self.by_name.insert(name.clone(), key);
            self.topics.insert(key, Topic { name, ..Topic::default() });
            key
        })
    }

    pub(super) fn remove(&mut self, key: TopicKey) {
        if let Some(topic) = self.topics.remove(&key) {
            self.by_name.remove(&topic.name);
            self.by_id.remove(&topic.id.unwrap_or_default());
        }
    }

    pub(super) fn by_name(&self, name: &str) -> Option<TopicKey> {
        self.by_name.get(name).copied()
    }

    /// The topic that a reply means, which names it in one of the two ways.
    pub(super) fn resolve(&self, name: &str, id: Uuid) -> Option<TopicKey> {
        id.known().map_or_else(|| self.by_name(name), |id| self.by_id.get(&id).copied())
    }

    pub(super) fn key(&self, partition: &TopicPartition) -> Option<Key> {
        Some(self.by_name(partition.topic())?.with(partition.partition()))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(|name| &**name)
    }

    pub(super) fn follow(&mut self, key: TopicKey, from: Option<PartitionId>) {
        self.topics.entry(key).and_modify(|topic| topic.follow_from = from);
    }

    /// Takes in a reported id. `failing` is whether the present one does not work.
    pub(super) fn identify(&mut self, key: TopicKey, id: Option<Uuid>, failing: bool) -> Identity {
        let (Some(topic), Some(id)) = (self.topics.get_mut(&key), id) else {
            return Identity::Same;
        };
        let is_same = topic.id == Some(id);
        if !topic.retired_reports.believes(!is_same && topic.retired.contains(&id), failing) {
            return Identity::Stale;
        }
        if is_same {
            return Identity::Same;
        }
        self.by_id.insert(id, key);
        let Some(old) = topic.id.replace(id) else { return Identity::Learned };
        self.by_id.remove(&old);
        topic.retired.insert(0, old);
        topic.retired.truncate(MAX_RETIRED);
        Identity::Recreated
    }
}

/// A topic stays for as long as any of its partitions is assigned.
impl Index<TopicKey> for Topics {
    type Output = Topic;

    fn index(&self, key: TopicKey) -> &Topic {
        &self.topics[&key]
    }
}

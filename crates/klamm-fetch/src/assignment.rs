//! What to read, from where, and up to where.

use std::collections::BTreeMap;

use klamm_chunk::{Checkpoint, Offset, PartitionId, TopicPartition};

/// A topic or one of its partitions, with where to start and stop.
///
/// Without a [`start`](Self::start), the [`ResetPolicy`](crate::ResetPolicy) picks one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Assignment {
    pub(crate) topic: String,
    pub(crate) partition: Option<PartitionId>,
    pub(crate) start: Option<Start>,
    pub(crate) stored: BTreeMap<PartitionId, Checkpoint>,
    pub(crate) stop: Stop,
}

/// Where reading starts, or where a seek goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// At the first record that is still there.
    Beginning,
    /// After the last record.
    End,
    /// At this offset, or at the first record after it if compaction took it.
    Offset(Offset),
    /// At a checkpoint's offset. If it has an epoch, the log is first checked for truncation.
    Checkpoint(Checkpoint),
    /// This many offsets before the end, or at the beginning if there are fewer.
    BeforeEnd(u64),
    /// At the first record with this time or a later one, in milliseconds since the Unix epoch, or at
    /// the end if there is none.
    Timestamp(i64),
}

/// Where reading stops. The record at a stop is not delivered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Nowhere: wait for new records.
    #[default]
    Never,
    /// At the end that the partition has when reading starts.
    End,
    /// Wherever the end is when reading first reaches it.
    CaughtUp,
    /// At this offset, waiting for it if the partition is shorter.
    Offset(Offset),
    /// Where [`Start::Timestamp`] would start.
    Timestamp(i64),
}

impl Assignment {
    /// Every partition of a topic. Unless there is a [`stop`](Self::stop), partitions that are added
    /// later are read too, from their beginning.
    pub fn topic(topic: impl Into<String>) -> Self {
        let (topic, stored) = (topic.into(), BTreeMap::new());
        Self { topic, partition: None, start: None, stored, stop: Stop::Never }
    }

    /// One partition.
    pub fn partition(topic: impl Into<String>, partition: impl Into<PartitionId>) -> Self {
        Self { partition: Some(partition.into()), ..Self::topic(topic) }
    }

    /// Where each partition starts, unless [`resume_from`](Self::resume_from) has a place for it.
    pub fn start(self, start: impl Into<Start>) -> Self {
        Self { start: Some(start.into()), ..self }
    }

    /// Where single partitions start: offsets that were kept from an earlier run. Other topics'
    /// entries are ignored, and the first for a partition wins.
    ///
    /// The other partitions begin at the [`start`](Self::start), or without one where the reset policy
    /// says, which by default is the end.
    pub fn resume_from(
        mut self,
        stored: impl IntoIterator<Item = (TopicPartition, impl Into<Checkpoint>)>,
    ) -> Self {
        for (name, checkpoint) in stored.into_iter().filter(|(name, _)| name.topic() == self.topic)
        {
            self.stored.entry(name.partition()).or_insert(checkpoint.into());
        }
        self
    }

    /// Where each partition stops.
    pub fn stop(self, stop: impl Into<Stop>) -> Self {
        Self { stop: stop.into(), ..self }
    }

    /// The topic's name.
    pub fn topic_name(&self) -> &str {
        &self.topic
    }

    /// Whether it has a [`start`](Self::start).
    #[doc(hidden)]
    pub fn has_start(&self) -> bool {
        self.start.is_some()
    }

    pub(crate) fn start_of(&self, partition: PartitionId) -> Option<Start> {
        self.stored.get(&partition).copied().map(Start::Checkpoint).or(self.start)
    }
}

impl From<&str> for Assignment {
    fn from(topic: &str) -> Self {
        Self::topic(topic)
    }
}

impl From<String> for Assignment {
    fn from(topic: String) -> Self {
        Self::topic(topic)
    }
}

impl From<TopicPartition> for Assignment {
    fn from(partition: TopicPartition) -> Self {
        Self::partition(partition.topic(), partition.partition())
    }
}

impl From<Offset> for Start {
    fn from(offset: Offset) -> Self {
        Self::Offset(offset)
    }
}

impl From<Checkpoint> for Start {
    fn from(checkpoint: Checkpoint) -> Self {
        Self::Checkpoint(checkpoint)
    }
}

impl From<Offset> for Stop {
    fn from(offset: Offset) -> Self {
        Self::Offset(offset)
    }
}

//! Names for a partition, and for a stretch of it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use klamm_wire::{LeaderEpoch, Offset, PartitionId};

/// One partition of one topic. Cloning it does not allocate. It prints as `orders-3`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicPartition {
    topic: Arc<str>,
    partition: PartitionId,
}

impl TopicPartition {
    /// Names a partition.
    pub fn new(topic: impl Into<Arc<str>>, partition: impl Into<PartitionId>) -> Self {
        Self { topic: topic.into(), partition: partition.into() }
    }

    /// The topic's name.
    #[inline]
    pub fn topic(&self) -> &str {
        &self.topic
    }

    /// The partition's index.
    #[inline]
    pub fn partition(&self) -> PartitionId {
        self.partition
    }
}

impl fmt::Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.partition)
    }
}

impl fmt::Debug for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One unbroken run through one partition. An assignment, a seek or a reset starts another.
///
/// A source never uses a number twice, even for different partitions, so a generation also tells
/// which topic a [`Position`] belongs to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation(pub u64);

/// The stretch of a partition that a chunk, or the first part of one, accounts for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub(crate) partition: PartitionId,
    pub(crate) generation: Generation,
    pub(crate) start: Offset,
    pub(crate) end: Offset,
    pub(crate) leader_epoch: Option<LeaderEpoch>,
}

impl Position {
    /// The partition's index.
    pub fn partition(&self) -> PartitionId {
        self.partition
    }

    /// The run that the records were read in.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// The offsets accounted for, including holes, markers and aborted records.
    pub fn offsets(&self) -> Range<Offset> {
        self.start..self.end
    }

    /// Where to resume once these records are done.
    pub fn next_offset(&self) -> Offset {
        self.end
    }

    /// The epoch of the leader that appended the records. Legacy formats have none.
    pub fn leader_epoch(&self) -> Option<LeaderEpoch> {
        self.leader_epoch
    }
}

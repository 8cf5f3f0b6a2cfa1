//! Names for a partition, and for a stretch of it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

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
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation(pub u64);

/// One holding of one partition, from its assignment to its loss. No two in a process are equal, so
/// a tenure also tells which topic and which consumer a [`Position`] belongs to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tenure(u64);

impl Tenure {
    /// Never the default, which positions have until a [`Progress`](crate::Progress) takes them.
    pub(crate) fn next() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

/// The stretch of a partition that a chunk, or the first part of one, accounts for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub(crate) partition: PartitionId,
    pub(crate) tenure: Tenure,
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

    /// The holding of the partition that the records were read in.
    pub fn tenure(&self) -> Tenure {
        self.tenure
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

/// A place to resume at: the next offset to read, and the leader epoch of the record before it.
///
/// With the epoch, a consumer that resumes can tell whether the log was truncated meanwhile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Checkpoint {
    offset: Offset,
    leader_epoch: Option<LeaderEpoch>,
}

impl Checkpoint {
    /// A checkpoint without an epoch.
    pub fn new(offset: impl Into<Offset>) -> Self {
        Self { offset: offset.into(), leader_epoch: None }
    }

    /// The same offset with this epoch.
    #[must_use]
    pub fn with_leader_epoch(self, leader_epoch: Option<LeaderEpoch>) -> Self {
        Self { leader_epoch: leader_epoch.and_then(LeaderEpoch::known), ..self }
    }

    /// The next offset to read.
    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// The leader epoch of the record before it, if that is known.
    pub fn leader_epoch(&self) -> Option<LeaderEpoch> {
        self.leader_epoch
    }
}

impl From<Offset> for Checkpoint {
    fn from(offset: Offset) -> Self {
        Self::new(offset)
    }
}

/// The place after the position's records.
impl From<Position> for Checkpoint {
    fn from(position: Position) -> Self {
        Self { offset: position.end, leader_epoch: position.leader_epoch }
    }
}

//! An offset on its way to the coordinator, and one that is there.

use klamm_chunk::{Checkpoint, Offset, Position, TopicPartition};

/// One offset to commit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Commit {
    pub(crate) target: Target,
    pub(crate) metadata: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    At(TopicPartition, Checkpoint),
    After(Position),
}

impl Commit {
    /// Commits `next` as the next offset to read.
    pub fn at(partition: TopicPartition, next: impl Into<Checkpoint>) -> Self {
        Self { target: Target::At(partition, next.into()), metadata: String::new() }
    }

    /// Commits everything up to the end of a position, marked or not. It is refused if the position is
    /// from an earlier ownership of its partition, or from before a reset.
    pub fn after(position: Position) -> Self {
        Self { target: Target::After(position), metadata: String::new() }
    }

    /// Text to store with the offset. By default a broker takes 4,096 bytes.
    pub fn metadata(self, metadata: impl Into<String>) -> Self {
        Self { metadata: metadata.into(), ..self }
    }
}

/// What a group has committed for one partition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Committed {
    pub(crate) checkpoint: Checkpoint,
    pub(crate) metadata: String,
}

impl Committed {
    /// The next offset to read.
    pub fn offset(&self) -> Offset {
        self.checkpoint.offset()
    }

    /// The offset with its leader epoch, to seek to.
    pub fn checkpoint(&self) -> Checkpoint {
        self.checkpoint
    }

    /// The text that was stored with it.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }
}

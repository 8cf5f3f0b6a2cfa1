//! Records, and the news that comes between them.

use std::fmt;

use klamm_chunk::{Chunk, Offset, TopicPartition};

/// What a reader gets. Events of one partition come in order with its records.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// Some records.
    Chunk(Chunk),
    /// Everything that the partition had is delivered. It comes again after more records.
    #[non_exhaustive]
    EndOfPartition {
        /// The partition.
        partition: TopicPartition,
        /// The offset that the next record will have.
        offset: Offset,
    },
    /// The partition has reached its [`Stop`](crate::Stop), and is not fetched unless it is sought.
    #[non_exhaustive]
    Finished {
        /// The partition.
        partition: TopicPartition,
        /// Its position.
        offset: Offset,
    },
    /// The position was no longer in the log, and has moved. It is logged as a warning too.
    #[non_exhaustive]
    Reset {
        /// The partition.
        partition: TopicPartition,
        /// Where it was.
        from: Offset,
        /// Where it is now.
        to: Offset,
        /// Why it moved.
        cause: ResetCause,
    },
    /// An assigned topic has gained a partition, which is now read from its beginning.
    #[non_exhaustive]
    PartitionAdded {
        /// The partition.
        partition: TopicPartition,
    },
}

/// Why a position was no longer in the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResetCause {
    /// Retention or a deletion passed it, or it lies beyond the end.
    OutOfRange,
    /// An unclean election replaced the end of the log. Records already delivered from the new
    /// position on are no longer in it.
    Truncated,
    /// The topic was deleted and created again.
    TopicRecreated,
}

impl fmt::Display for ResetCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfRange => "the offset is out of range",
            Self::Truncated => "the log was truncated by a leader change",
            Self::TopicRecreated => "the topic was deleted and created again",
        })
    }
}

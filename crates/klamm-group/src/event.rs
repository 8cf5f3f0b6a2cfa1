//! What a member tells its application.

use klamm_chunk::{Offset, TopicPartition};

/// A change in what a member holds, or a commit that is held up. Lists are sorted and never empty.
///
/// Each partition that is `Assigned` is later either `Revoked` or `Lost`, once, unless the member
/// closes first.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// These are added to the member's partitions. The source has just started them.
    #[non_exhaustive]
    Assigned {
        /// The partitions.
        partitions: Vec<TopicPartition>,
    },
    /// These deliver no more, and are about to go. The member holds on to them until the application
    /// polls again and has marked what it was given, or until time runs out.
    #[non_exhaustive]
    Revoking {
        /// The partitions.
        partitions: Vec<TopicPartition>,
    },
    /// These are handed over, after the last commit.
    #[non_exhaustive]
    Revoked {
        /// The partitions.
        partitions: Vec<TopicPartition>,
    },
    /// These are gone without a last commit, and another member may have them already.
    #[non_exhaustive]
    Lost {
        /// The partitions.
        partitions: Vec<TopicPartition>,
    },
    /// The record at this offset has gone unmarked for long, and holds its partition's commit back.
    #[non_exhaustive]
    CommitStalled {
        /// The partition.
        partition: TopicPartition,
        /// The first offset that is not marked.
        offset: Offset,
    },
}

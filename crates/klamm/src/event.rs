//! Records, and the news that comes between them.

use crate::{Chunk, Offset, ResetCause, TopicPartition};

/// What [`Consumer::next_event`](crate::Consumer::next_event) gives. The events of one partition come
/// in order with its records.
///
/// In a group, each partition that is `Assigned` is later either `Revoked` or `Lost`, once, unless the
/// consumer closes first. Their lists are sorted and never empty.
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
    /// The group has added these to the consumer's partitions. None of their records comes before the
    /// next poll, so this is the time to seek, pause or split them.
    #[non_exhaustive]
    Assigned {
        /// The new partitions.
        partitions: Vec<TopicPartition>,
    },
    /// These deliver no more, and are about to go to another member. They stay this consumer's until
    /// it polls again and has marked what it was given, so this is the time to flush and commit.
    #[non_exhaustive]
    Revoking {
        /// The partitions that are going.
        partitions: Vec<TopicPartition>,
    },
    /// These are handed over, after the last commit. Marks for them are refused from now on.
    #[non_exhaustive]
    Revoked {
        /// The partitions that have gone.
        partitions: Vec<TopicPartition>,
    },
    /// These are gone without a last commit, and another member may be reading them already. It is
    /// logged as a warning too, with the cause. The consumer joins again by itself.
    #[non_exhaustive]
    Lost {
        /// The partitions that have gone.
        partitions: Vec<TopicPartition>,
    },
    /// A record has gone unmarked for `commit.stall.timeout.ms`, and holds its partition's commit back.
    /// It is logged as a warning too.
    #[non_exhaustive]
    CommitStalled {
        /// The partition.
        partition: TopicPartition,
        /// The first offset that is not marked.
        offset: Offset,
    },
}

impl Event {
    /// It is `None` for news that only a later version of the layer has.
    #[inline]
    pub(crate) fn of_fetch(event: klamm_fetch::Event) -> Option<Self> {
        use klamm_fetch::Event as Fetch;
        Some(match event {
            Fetch::Chunk(chunk) => Self::Chunk(chunk),
            Fetch::EndOfPartition { partition, offset, .. } => {
                Self::EndOfPartition { partition, offset }
            }
            Fetch::Finished { partition, offset, .. } => Self::Finished { partition, offset },
            Fetch::Reset { partition, from, to, cause, .. } => {
                Self::Reset { partition, from, to, cause }
            }
            Fetch::PartitionAdded { partition, .. } => Self::PartitionAdded { partition },
            _ => return None,
        })
    }

    pub(crate) fn of_group(event: klamm_group::Event) -> Option<Self> {
        use klamm_group::Event as Group;
        Some(match event {
            Group::Assigned { partitions, .. } => Self::Assigned { partitions },
            Group::Revoking { partitions, .. } => Self::Revoking { partitions },
            Group::Revoked { partitions, .. } => Self::Revoked { partitions },
            Group::Lost { partitions, .. } => Self::Lost { partitions },
            Group::CommitStalled { partition, offset, .. } => {
                Self::CommitStalled { partition, offset }
            }
            _ => return None,
        })
    }
}

/// What polling for an event gives.
pub(crate) type Polled<T> = std::task::Poll<Option<Result<T, crate::Error>>>;

/// Polls until there is a chunk, an error, the end, or nothing for now.
#[inline]
pub(crate) fn only_chunks(mut poll: impl FnMut() -> Polled<Event>) -> Polled<Chunk> {
    loop {
        return std::task::Poll::Ready(match std::task::ready!(poll()) {
            Some(Ok(Event::Chunk(chunk))) => Some(Ok(chunk)),
            Some(Ok(_)) => continue,
            Some(Err(error)) => Some(Err(error)),
            None => None,
        });
    }
}

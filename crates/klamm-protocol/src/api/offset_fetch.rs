//! OffsetFetch: reads the offsets that groups have committed.
//!
//! Up to v7 a request is for one group, and from v8 for a list. Kafka gives the list structs of its
//! own, whose names end in `s`. v0 reads from ZooKeeper.

use crate::codec::{impl_message, schema};
use crate::{
    ApiKey, ApiVersion, ErrorCode, LeaderEpoch, Offset, PartitionId, Request, Uuid, VersionRange,
};

impl Request for OffsetFetchRequest {
    const KEY: ApiKey = ApiKey::OFFSET_FETCH;
    const VERSIONS: VersionRange = VersionRange::new(0, 10);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(6);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(4);
    type Response<'r> = OffsetFetchResponse;
}

impl_message!(OffsetFetchRequest, OffsetFetchResponse);

schema! {
    /// Asks a coordinator for committed offsets.
    pub struct OffsetFetchRequest {
        /// The group.
        group_id: String [0..=7],
        /// What to look up, or `None` for all that the group has committed.
        topics: Option<Vec<OffsetFetchRequestTopic>> [0..=7, nullable 2..] = Some(Vec::new()),
        /// The groups.
        groups: Vec<OffsetFetchRequestGroup> [8..],
        /// Whether an offset that an open transaction may still replace is an error (KIP-447).
        require_stable: bool [7..],
    }

    /// The look-ups in one topic, up to v7.
    pub struct OffsetFetchRequestTopic {
        /// The topic.
        name: String [0..=7],
        /// The partitions.
        partition_indexes: Vec<PartitionId> [0..=7],
    }

    /// The look-ups for one group.
    pub struct OffsetFetchRequestGroup {
        /// The group.
        group_id: String [8..],
        /// The KIP-848 member that asks.
        member_id: Option<String> [9..],
        /// That member's epoch.
        member_epoch: i32 [9..] = -1,
        /// What to look up, or `None` for all that the group has committed.
        topics: Option<Vec<OffsetFetchRequestTopics>> [8..] = Some(Vec::new()),
    }

    /// The look-ups in one topic, from v8.
    pub struct OffsetFetchRequestTopics {
        /// The topic's name.
        name: String [8..=9],
        /// The topic's id.
        topic_id: Uuid [10..],
        /// The partitions.
        partition_indexes: Vec<PartitionId> [8..],
    }

    /// The committed offsets.
    pub struct OffsetFetchResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [3..],
        /// The results.
        topics: Vec<OffsetFetchResponseTopic> [0..=7],
        /// Why the whole request failed. Before v2 each partition has the error instead.
        error_code: ErrorCode [2..=7],
        /// The results for each group.
        groups: Vec<OffsetFetchResponseGroup> [8..],
    }

    /// The results in one topic, up to v7.
    pub struct OffsetFetchResponseTopic {
        /// The topic.
        name: String [0..=7],
        /// The results.
        partitions: Vec<OffsetFetchResponsePartition> [0..=7],
    }

    /// One result, up to v7.
    pub struct OffsetFetchResponsePartition {
        /// The partition.
        partition_index: PartitionId [0..=7],
        /// The next offset to read, or [`Offset::NONE`] if none is committed.
        committed_offset: Offset [0..=7],
        /// The leader epoch that was committed with it.
        committed_leader_epoch: LeaderEpoch [5..=7] = LeaderEpoch::NONE,
        /// The text that was committed with it.
        metadata: Option<String> [0..=7] = Some(String::new()),
        /// Why the look-up failed.
        error_code: ErrorCode [0..=7],
    }

    /// The results for one group.
    pub struct OffsetFetchResponseGroup {
        /// The group.
        group_id: String [8..],
        /// The results.
        topics: Vec<OffsetFetchResponseTopics> [8..],
        /// Why all of the group's look-ups failed.
        error_code: ErrorCode [8..],
    }

    /// The results in one topic, from v8.
    pub struct OffsetFetchResponseTopics {
        /// The topic's name.
        name: String [8..=9],
        /// The topic's id.
        topic_id: Uuid [10..],
        /// The results.
        partitions: Vec<OffsetFetchResponsePartitions> [8..],
    }

    /// One result, from v8.
    pub struct OffsetFetchResponsePartitions {
        /// The partition.
        partition_index: PartitionId [8..],
        /// The next offset to read, or [`Offset::NONE`] if none is committed.
        committed_offset: Offset [8..],
        /// The leader epoch that was committed with it.
        committed_leader_epoch: LeaderEpoch [8..] = LeaderEpoch::NONE,
        /// The text that was committed with it.
        metadata: Option<String> [8..] = Some(String::new()),
        /// Why the look-up failed.
        error_code: ErrorCode [8..],
    }
}

//! OffsetCommit: stores where a group has got to.
//!
//! v0 stores in ZooKeeper, where later versions of OffsetFetch do not look.

use crate::codec::{impl_message, schema};
use crate::{
    ApiKey, ApiVersion, ErrorCode, LeaderEpoch, Offset, PartitionId, Request, Uuid, VersionRange,
};

impl Request for OffsetCommitRequest {
    const KEY: ApiKey = ApiKey::OFFSET_COMMIT;
    const VERSIONS: VersionRange = VersionRange::new(0, 10);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(8);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(4);
    type Response<'r> = OffsetCommitResponse;
}

impl_message!(OffsetCommitRequest, OffsetCommitResponse);

schema! {
    /// Hands offsets to the group's coordinator.
    pub struct OffsetCommitRequest {
        /// The group.
        group_id: String [0..],
        /// A classic member's generation, a KIP-848 member's epoch (v9 on), or -1 for no member.
        generation_id_or_member_epoch: i32 [1..] = -1,
        /// The member, or empty for none.
        member_id: String [1..],
        /// Its name, if it is static.
        group_instance_id: Option<String> [7..],
        /// How long to keep the offsets, or -1 for as long as the broker is set to.
        retention_time_ms: i64 [2..=4] = -1,
        /// What to store.
        topics: Vec<OffsetCommitRequestTopic> [0..],
    }

    /// The offsets in one topic.
    pub struct OffsetCommitRequestTopic {
        /// The topic's name.
        name: String [0..=9],
        /// The topic's id.
        topic_id: Uuid [10..],
        /// The offsets.
        partitions: Vec<OffsetCommitRequestPartition> [0..],
    }

    /// One offset.
    pub struct OffsetCommitRequestPartition {
        /// The partition.
        partition_index: PartitionId [0..],
        /// The next offset to read.
        committed_offset: Offset [0..],
        /// The leader epoch of the last record that was read.
        committed_leader_epoch: LeaderEpoch [6..] = LeaderEpoch::NONE,
        /// When the commit was made, or -1 for when it arrives.
        commit_timestamp: i64 [1] = -1,
        /// Any text, which comes back with the offset.
        committed_metadata: Option<String> [0..] = Some(String::new()),
    }

    /// What was stored. An error of the whole group is repeated for each partition.
    pub struct OffsetCommitResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [3..],
        /// The results.
        topics: Vec<OffsetCommitResponseTopic> [0..],
    }

    /// The results in one topic.
    pub struct OffsetCommitResponseTopic {
        /// The topic's name.
        name: String [0..=9],
        /// The topic's id.
        topic_id: Uuid [10..],
        /// The results.
        partitions: Vec<OffsetCommitResponsePartition> [0..],
    }

    /// One result.
    pub struct OffsetCommitResponsePartition {
        /// The partition.
        partition_index: PartitionId [0..],
        /// Why the offset was not stored.
        error_code: ErrorCode [0..],
    }
}

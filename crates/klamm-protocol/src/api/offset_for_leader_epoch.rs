//! OffsetForLeaderEpoch: finds where a leader epoch ends, to detect truncation (KIP-320).
//!
//! A consumer needs v3 or later: the older versions take the rights of a broker.

use crate::codec::{impl_message, schema};
use crate::{
    ApiKey, ApiVersion, BrokerId, ErrorCode, LeaderEpoch, Offset, PartitionId, Request,
    VersionRange,
};

impl Request for OffsetForLeaderEpochRequest {
    const KEY: ApiKey = ApiKey::OFFSET_FOR_LEADER_EPOCH;
    const VERSIONS: VersionRange = VersionRange::new(0, 4);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(4);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = None;
    type Response<'r> = OffsetForLeaderEpochResponse;
}

impl_message!(OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse);

schema! {
    /// Asks a leader where epochs end.
    pub struct OffsetForLeaderEpochRequest {
        /// The broker that asks. A consumer must set [`BrokerId::NONE`], which is not the default.
        replica_id: BrokerId [3..] = BrokerId(-2),
        /// What to look up.
        topics: Vec<OffsetForLeaderTopic> [0..],
    }

    /// The look-ups in one topic.
    pub struct OffsetForLeaderTopic {
        /// The topic.
        topic: String [0..],
        /// The look-ups.
        partitions: Vec<OffsetForLeaderPartition> [0..],
    }

    /// One look-up.
    pub struct OffsetForLeaderPartition {
        /// The partition.
        partition: PartitionId [0..],
        /// The leader epoch that the client knows, for the broker to compare with its own.
        current_leader_epoch: LeaderEpoch [2..] = LeaderEpoch::NONE,
        /// The epoch whose end is wanted.
        leader_epoch: LeaderEpoch [0..],
    }

    /// Where the epochs end.
    pub struct OffsetForLeaderEpochResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [2..],
        /// The results.
        topics: Vec<OffsetForLeaderTopicResult> [0..],
    }

    /// The results in one topic.
    pub struct OffsetForLeaderTopicResult {
        /// The topic.
        topic: String [0..],
        /// The results.
        partitions: Vec<EpochEndOffset> [0..],
    }

    /// One result.
    pub struct EpochEndOffset {
        /// Why the look-up failed.
        error_code: ErrorCode [0..],
        /// The partition.
        partition: PartitionId [0..],
        /// The leader's newest epoch that is not above the one asked for.
        leader_epoch: LeaderEpoch [1..] = LeaderEpoch::NONE,
        /// The offset after that epoch's last record, or none if the leader cannot tell.
        end_offset: Offset [0..] = Offset::NONE,
    }
}

//! ListOffsets: finds either end of a partition, or the offset for a time.

use crate::codec::{impl_message, schema};
use crate::{
    ApiKey, ApiVersion, BrokerId, ErrorCode, IsolationLevel, LeaderEpoch, Offset, PartitionId,
    Request, VersionRange,
};

/// As a timestamp, asks for the offset after the last record that the reader may see.
pub const LATEST_TIMESTAMP: i64 = -1;
/// As a timestamp, asks for the start of the log.
pub const EARLIEST_TIMESTAMP: i64 = -2;
/// As a timestamp, asks for the record with the highest timestamp. It needs v7.
pub const MAX_TIMESTAMP: i64 = -3;

impl Request for ListOffsetsRequest {
    const KEY: ApiKey = ApiKey::LIST_OFFSETS;
    const VERSIONS: VersionRange = VersionRange::new(0, 11);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(6);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(3);
    type Response<'r> = ListOffsetsResponse;
}

impl_message!(ListOffsetsRequest, ListOffsetsResponse);

schema! {
    /// Asks a leader for offsets.
    pub struct ListOffsetsRequest {
        /// The broker that asks. A consumer must set [`BrokerId::NONE`], which is not the default.
        replica_id: BrokerId [0..],
        /// Where the log ends for this reader.
        isolation_level: IsolationLevel [2..],
        /// What to look up.
        topics: Vec<ListOffsetsTopic> [0..],
        /// How long the broker may wait for tiered storage.
        timeout_ms: i32 [10..],
    }

    /// The look-ups in one topic.
    pub struct ListOffsetsTopic {
        /// The topic.
        name: String [0..],
        /// The look-ups, at most one for each partition.
        partitions: Vec<ListOffsetsPartition> [0..],
    }

    /// One look-up.
    pub struct ListOffsetsPartition {
        /// The partition.
        partition_index: PartitionId [0..],
        /// The leader epoch that the client knows, for the broker to compare with its own.
        current_leader_epoch: LeaderEpoch [4..] = LeaderEpoch::NONE,
        /// Milliseconds since 1970, or one of this module's constants.
        timestamp: i64 [0..],
        /// The most offsets to return.
        max_num_offsets: i32 [0] = 1,
    }

    /// The offsets that were found.
    pub struct ListOffsetsResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [2..],
        /// The results.
        topics: Vec<ListOffsetsTopicResponse> [0..],
    }

    /// The results in one topic.
    pub struct ListOffsetsTopicResponse {
        /// The topic.
        name: String [0..],
        /// The results.
        partitions: Vec<ListOffsetsPartitionResponse> [0..],
    }

    /// One result.
    pub struct ListOffsetsPartitionResponse {
        /// The partition.
        partition_index: PartitionId [0..],
        /// Why the look-up failed.
        error_code: ErrorCode [0..],
        /// The bounds of segments before the time, newest first.
        old_style_offsets: Vec<Offset> [0],
        /// The timestamp of the record that was found, or -1.
        timestamp: i64 [1..] = -1,
        /// The first offset at or after the time. It is none, with no error, if no record is so
        /// new.
        offset: Offset [1..] = Offset::NONE,
        /// The leader epoch at that offset.
        leader_epoch: LeaderEpoch [4..] = LeaderEpoch::NONE,
    }
}

//! Fetch: reads records. Both messages borrow, so neither direction allocates.
//!
//! Up to v12 a topic goes by its name, and from v13 by its id. Fill in both and the version picks.

use crate::codec::{impl_message, schema};
use crate::{
    ApiKey, ApiVersion, Array, BrokerId, ErrorCode, IsolationLevel, LeaderEpoch, Offset,
    PartitionId, ProducerId, Request, Uuid, VersionRange,
};

impl Request for FetchRequest<'_> {
    const KEY: ApiKey = ApiKey::FETCH;
    const VERSIONS: VersionRange = VersionRange::new(0, 18);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(12);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(8);
    type Response<'r> = FetchResponse<'r>;
}

impl_message!(FetchRequest<'a>, FetchResponse<'a>);

schema! {
    /// Asks for records. The defaults are those of a consumer without a session.
    #[derive(Copy)]
    pub struct FetchRequest<'a> {
        /// The cluster that a member of the metadata quorum expects.
        cluster_id: Option<&'a str> [12.., tag 0],
        /// The follower that asks, or none for a consumer.
        replica_id: BrokerId [0..=14] = BrokerId::NONE,
        /// Takes the place of `replica_id`.
        replica_state: ReplicaState [15.., tag 1],
        /// How long the broker may wait for `min_bytes`.
        max_wait_ms: i32 [0..],
        /// The broker answers as soon as it has this many bytes of records.
        min_bytes: i32 [0..],
        /// A soft limit on all records together: the first batch comes whole, however large.
        max_bytes: i32 [3..] = i32::MAX,
        /// Where the log ends for this reader.
        isolation_level: IsolationLevel [4..],
        /// The fetch session (KIP-227), or 0 for none.
        session_id: i32 [7..],
        /// The request's number in the session. 0 asks for a new session, and -1 for none.
        session_epoch: i32 [7..] = -1,
        /// What to read, in the order in which the broker fills the response. In a session, only
        /// what has changed.
        topics: Array<'a, FetchTopic<'a>> [0..],
        /// What to take out of the session.
        forgotten_topics_data: Array<'a, ForgottenTopic<'a>> [7..],
        /// The consumer's rack, so that the leader can name a nearer replica (KIP-392).
        rack_id: &'a str [11..],
    }

    /// The follower that asks.
    #[derive(Copy)]
    pub struct ReplicaState {
        /// Its id, or none for a consumer.
        replica_id: BrokerId [15..] = BrokerId::NONE,
        /// The epoch of its registration.
        replica_epoch: i64 [15..] = -1,
    }

    /// Partitions of one topic to read. A topic may appear more than once.
    #[derive(Copy)]
    pub struct FetchTopic<'a> {
        /// Its name.
        topic: &'a str [0..=12],
        /// Its id.
        topic_id: Uuid [13..],
        /// The partitions.
        partitions: Array<'a, FetchPartition> [0..],
    }

    /// Where to read in one partition.
    #[derive(Copy)]
    pub struct FetchPartition {
        /// The partition.
        partition: PartitionId [0..],
        /// The leader epoch that the client knows, for the broker to compare with its own.
        current_leader_epoch: LeaderEpoch [9..] = LeaderEpoch::NONE,
        /// The first offset wanted. The batch that holds it comes whole.
        fetch_offset: Offset [0..],
        /// The epoch of the last batch read. If set, the broker reports where the logs diverge.
        last_fetched_epoch: LeaderEpoch [12..] = LeaderEpoch::NONE,
        /// Where a follower's own log starts.
        log_start_offset: Offset [5..] = Offset::NONE,
        /// A limit on this partition's records, as soft as the request's.
        partition_max_bytes: i32 [0..],
        /// The directory in which a follower keeps the log.
        replica_directory_id: Uuid [17.., tag 0],
        /// The high watermark that a follower knows.
        high_watermark: Offset [18.., tag 1] = Offset(i64::MAX),
    }

    /// Partitions of one topic to take out of the session.
    #[derive(Copy)]
    pub struct ForgottenTopic<'a> {
        /// Its name.
        topic: &'a str [7..=12],
        /// Its id.
        topic_id: Uuid [13..],
        /// The partitions.
        partitions: Array<'a, PartitionId> [7..],
    }

    /// Records, and news of their partitions.
    #[derive(Copy)]
    pub struct FetchResponse<'a> {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// Why the whole request failed, usually for its session.
        error_code: ErrorCode [7..],
        /// The fetch session, or 0 for none.
        session_id: i32 [7..],
        /// The results. In a session, only those with something new.
        responses: Array<'a, FetchableTopicResponse<'a>> [0..],
        /// The addresses of the brokers that `current_leader` fields name (KIP-951).
        node_endpoints: Array<'a, NodeEndpoint<'a>> [16.., tag 0],
    }

    /// Results in one topic. A topic may appear more than once.
    #[derive(Copy)]
    pub struct FetchableTopicResponse<'a> {
        /// Its name.
        topic: &'a str [0..=12],
        /// Its id.
        topic_id: Uuid [13..],
        /// The results.
        partitions: Array<'a, PartitionData<'a>> [0..],
    }

    /// The result for one partition.
    #[derive(Copy)]
    pub struct PartitionData<'a> {
        /// The partition.
        partition_index: PartitionId [0..],
        /// Why it could not be read.
        error_code: ErrorCode [0..],
        /// The offset after the last replicated record.
        high_watermark: Offset [0..],
        /// The start of the oldest open transaction, or else the high watermark.
        last_stable_offset: Offset [4..] = Offset::NONE,
        /// The first offset that can be read.
        log_start_offset: Offset [5..] = Offset::NONE,
        /// Where the reader's log parts from the leader's, if `last_fetched_epoch` shows that it
        /// does.
        diverging_epoch: EpochEndOffset [12.., tag 0],
        /// The leader to go to, with an error that says that this broker is not it.
        current_leader: LeaderIdAndEpoch [12.., tag 1],
        /// The snapshot that a member of the metadata quorum has to load first.
        snapshot_id: SnapshotId [12.., tag 2],
        /// The aborted transactions that overlap the records, in any order.
        aborted_transactions: Option<Array<'a, AbortedTransaction>> [4..] = Some(Array::default()),
        /// The replica to read from instead, if any.
        preferred_read_replica: BrokerId [11..] = BrokerId::NONE,
        /// Batches or message sets as they are in the log. The last one may be cut off.
        records: Option<&'a [u8]> [0..],
    }

    /// The end of a leader epoch.
    #[derive(Copy)]
    pub struct EpochEndOffset {
        /// The epoch.
        epoch: LeaderEpoch [12..] = LeaderEpoch::NONE,
        /// The offset after its last record.
        end_offset: Offset [12..] = Offset::NONE,
    }

    /// A partition's leader, if it is known.
    #[derive(Copy)]
    pub struct LeaderIdAndEpoch {
        /// The leader.
        leader_id: BrokerId [12..] = BrokerId::NONE,
        /// Its epoch.
        leader_epoch: LeaderEpoch [12..] = LeaderEpoch::NONE,
    }

    /// Names a snapshot of the metadata log.
    #[derive(Copy)]
    pub struct SnapshotId {
        /// The offset after the last record that it covers.
        end_offset: Offset [0..] = Offset::NONE,
        /// That record's epoch.
        epoch: LeaderEpoch [0..] = LeaderEpoch::NONE,
    }

    /// A transaction whose records a read_committed reader skips.
    #[derive(Copy)]
    pub struct AbortedTransaction {
        /// Its producer.
        producer_id: ProducerId [4..],
        /// Its first offset, which may be before the records that were sent.
        first_offset: Offset [4..],
    }

    /// A broker and its address.
    #[derive(Copy)]
    pub struct NodeEndpoint<'a> {
        /// Its id.
        node_id: BrokerId [16..],
        /// Its host name or IP address.
        host: &'a str [16..],
        /// Its port.
        port: i32 [16..],
        /// Its rack.
        rack: Option<&'a str> [16..],
    }
}

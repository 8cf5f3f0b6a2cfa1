//! Produce: appends records. Both messages borrow, so neither direction allocates.
//!
//! Up to v12 a topic goes by its name, and from v13 by its id. Fill in both and the version picks.

use crate::codec::{impl_message, schema};
use crate::{
    ApiKey, ApiVersion, Array, BrokerId, ErrorCode, LeaderEpoch, Offset, PartitionId, Request,
    Uuid, VersionRange,
};

impl Request for ProduceRequest<'_> {
    const KEY: ApiKey = ApiKey::PRODUCE;
    const VERSIONS: VersionRange = VersionRange::new(0, 13);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(9);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(6);
    type Response<'r> = ProduceResponse<'r>;
}

impl_message!(ProduceRequest<'a>, ProduceResponse<'a>);

schema! {
    /// Hands records to their leader.
    #[derive(Copy)]
    pub struct ProduceRequest<'a> {
        /// The id of a transactional producer.
        transactional_id: Option<&'a str> [3..],
        /// Who must have the records first: 1 is the leader, and -1 every replica in sync. With 0
        /// there is no response at all.
        acks: i16 [0..],
        /// How long the leader may wait for the replicas.
        timeout_ms: i32 [0..],
        /// What to append.
        topic_data: Array<'a, TopicProduceData<'a>> [0..],
    }

    /// The records for one topic.
    #[derive(Copy)]
    pub struct TopicProduceData<'a> {
        /// Its name.
        name: &'a str [0..=12],
        /// Its id.
        topic_id: Uuid [13..],
        /// The records, by partition.
        partition_data: Array<'a, PartitionProduceData<'a>> [0..],
    }

    /// The records for one partition.
    #[derive(Copy)]
    pub struct PartitionProduceData<'a> {
        /// The partition.
        index: PartitionId [0..],
        /// A message set, or from v3 one record batch.
        records: Option<&'a [u8]> [0..],
    }

    /// Where the records went.
    #[derive(Copy)]
    pub struct ProduceResponse<'a> {
        /// The results.
        responses: Array<'a, TopicProduceResponse<'a>> [0..],
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// The addresses of the brokers that `current_leader` fields name (KIP-951).
        node_endpoints: Array<'a, NodeEndpoint<'a>> [10.., tag 0],
    }

    /// The results in one topic.
    #[derive(Copy)]
    pub struct TopicProduceResponse<'a> {
        /// Its name.
        name: &'a str [0..=12],
        /// Its id.
        topic_id: Uuid [13..],
        /// The results.
        partition_responses: Array<'a, PartitionProduceResponse<'a>> [0..],
    }

    /// The result for one partition.
    #[derive(Copy)]
    pub struct PartitionProduceResponse<'a> {
        /// The partition.
        index: PartitionId [0..],
        /// Why the append failed.
        error_code: ErrorCode [0..],
        /// The offset that the first record got.
        base_offset: Offset [0..],
        /// The timestamp that the broker gave the records, or -1 if they kept their own.
        log_append_time_ms: i64 [2..] = -1,
        /// The first offset that can be read.
        log_start_offset: Offset [5..] = Offset::NONE,
        /// The records for which the batch was refused.
        record_errors: Array<'a, BatchIndexAndErrorMessage<'a>> [8..],
        /// The error in words.
        error_message: Option<&'a str> [8..],
        /// The leader to go to, with an error that says that this broker is not it.
        current_leader: LeaderIdAndEpoch [10.., tag 0],
    }

    /// A record for which its batch was refused.
    #[derive(Copy)]
    pub struct BatchIndexAndErrorMessage<'a> {
        /// Its place in the batch.
        batch_index: i32 [8..],
        /// What is wrong with it.
        batch_index_error_message: Option<&'a str> [8..],
    }

    /// A partition's leader, if it is known.
    #[derive(Copy)]
    pub struct LeaderIdAndEpoch {
        /// The leader.
        leader_id: BrokerId [10..] = BrokerId::NONE,
        /// Its epoch.
        leader_epoch: LeaderEpoch [10..] = LeaderEpoch::NONE,
    }

    /// A broker and its address.
    #[derive(Copy)]
    pub struct NodeEndpoint<'a> {
        /// Its id.
        node_id: BrokerId [10..],
        /// Its host name or IP address.
        host: &'a str [10..],
        /// Its port.
        port: i32 [10..],
        /// Its rack.
        rack: Option<&'a str> [10..],
    }
}

//! Metadata: lists the brokers, and the partitions of topics with their leaders.

use crate::codec::{impl_message, schema};
use crate::{
    ApiKey, ApiVersion, BrokerId, ErrorCode, LeaderEpoch, PartitionId, Request, Uuid, VersionRange,
};

impl Request for MetadataRequest {
    const KEY: ApiKey = ApiKey::METADATA;
    const VERSIONS: VersionRange = VersionRange::new(0, 13);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(9);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(6);
    type Response<'r> = MetadataResponse;
}

impl_message!(MetadataRequest, MetadataResponse);

schema! {
    /// Asks about the cluster and some or all of its topics.
    pub struct MetadataRequest {
        /// The topics, or `None` for all. In v0 an empty list means all.
        topics: Option<Vec<MetadataRequestTopic>> [0.., nullable 1..] = Some(Vec::new()),
        /// Whether the broker may create a named topic that is missing. Older versions cannot
        /// forbid that, so there only a request for all topics is sure to create none.
        allow_auto_topic_creation: bool [4..] = true,
        /// Asks what the client may do with the cluster.
        include_cluster_authorized_operations: bool [8..=10],
        /// Asks what the client may do with each topic.
        include_topic_authorized_operations: bool [8..],
    }

    /// A topic to look up.
    pub struct MetadataRequestTopic {
        /// Its id. Brokers look up by id only from v12.
        topic_id: Uuid [10..],
        /// Its name, or `None` to look up by id.
        name: Option<String> [0.., nullable 10..] = Some(String::new()),
    }

    /// The cluster as one broker sees it, which may be out of date.
    pub struct MetadataResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [3..],
        /// The brokers that are up.
        brokers: Vec<MetadataResponseBroker> [0..],
        /// The cluster's id.
        cluster_id: Option<String> [2..],
        /// Where to send administrative requests.
        controller_id: BrokerId [1..] = BrokerId::NONE,
        /// The topics that were asked for.
        topics: Vec<MetadataResponseTopic> [0..],
        /// What the client may do with the cluster, as a bit for each operation.
        cluster_authorized_operations: i32 [8..=10] = i32::MIN,
        /// Why the whole request failed.
        error_code: ErrorCode [13..],
    }

    /// A broker and its address.
    pub struct MetadataResponseBroker {
        /// Its id.
        node_id: BrokerId [0..],
        /// Its host name or IP address.
        host: String [0..],
        /// Its port.
        port: i32 [0..],
        /// Its rack.
        rack: Option<String> [1..],
    }

    /// A topic and its partitions.
    pub struct MetadataResponseTopic {
        /// Why the topic cannot be described.
        error_code: ErrorCode [0..],
        /// Its name, or `None` for an id that was not found.
        name: Option<String> [0.., nullable 12..] = Some(String::new()),
        /// Its id, which changes when it is deleted and created again.
        topic_id: Uuid [10..],
        /// Whether it is one of Kafka's own.
        is_internal: bool [1..],
        /// Its partitions, in any order.
        partitions: Vec<MetadataResponsePartition> [0..],
        /// What the client may do with it, as a bit for each operation.
        topic_authorized_operations: i32 [8..] = i32::MIN,
    }

    /// A partition and the brokers that hold it.
    pub struct MetadataResponsePartition {
        /// What is wrong with it. The other fields count all the same.
        error_code: ErrorCode [0..],
        /// Its index.
        partition_index: PartitionId [0..],
        /// Its leader, if it has one.
        leader_id: BrokerId [0..],
        /// The leader's epoch. Before v9 it can be stale.
        leader_epoch: LeaderEpoch [7..] = LeaderEpoch::NONE,
        /// All its replicas.
        replica_nodes: Vec<BrokerId> [0..],
        /// The replicas that are in sync.
        isr_nodes: Vec<BrokerId> [0..],
        /// The replicas that are down.
        offline_replicas: Vec<BrokerId> [5..],
    }
}

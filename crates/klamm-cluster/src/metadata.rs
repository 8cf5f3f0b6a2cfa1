//! What one broker says about the cluster, with the wire's sentinels turned into options.

use klamm_protocol::metadata::{
    MetadataResponse, MetadataResponsePartition, MetadataResponseTopic,
};
use klamm_protocol::{ApiVersion, BrokerId, ErrorCode, LeaderEpoch, PartitionId, Uuid};

use crate::Address;

/// Brokers before Kafka 2.4 can report stale epochs during a reassignment.
const TRUSTED_EPOCHS_FROM: ApiVersion = 9;

/// One broker's view of the cluster. It can be out of date.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The cluster's id.
    pub cluster_id: Option<String>,
    /// The controller. A KRaft cluster names any one of its brokers.
    pub controller: Option<BrokerId>,
    /// The address that gave this view. It may be a bootstrap address that no broker advertises.
    pub answered_by: Option<Address>,
    /// The live brokers, by id.
    pub brokers: Vec<BrokerMetadata>,
    /// The topics that were asked for, by name.
    pub topics: Vec<TopicMetadata>,
}

/// A live broker.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BrokerMetadata {
    /// Its id.
    pub id: BrokerId,
    /// The address that it advertises.
    pub address: Address,
    /// Its rack.
    pub rack: Option<String>,
    /// Its place in the answer, which was in no set order.
    pub place: usize,
}

/// A topic, or why it could not be described.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TopicMetadata {
    /// Its name.
    pub name: String,
    /// Its id, from Kafka 2.8 on. A topic that is deleted and created again has another.
    pub id: Option<Uuid>,
    /// Whether it is one of Kafka's own, such as `__consumer_offsets`.
    pub is_internal: bool,
    /// Why there are no partitions.
    pub error: Option<ErrorCode>,
    /// Its partitions, by index.
    pub partitions: Vec<PartitionMetadata>,
    /// Its place in the answer, which was in no set order.
    pub place: usize,
}

/// A partition and where it lives.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionMetadata {
    /// Its index.
    pub id: PartitionId,
    /// Its leader, if it has one just now.
    pub leader: Option<BrokerId>,
    /// The leader's epoch, from Kafka 2.4 on.
    pub leader_epoch: Option<LeaderEpoch>,
    /// Its replicas, with the preferred leader first. Before Kafka 1.0, only the live ones.
    pub replicas: Vec<BrokerId>,
    /// Those that have every acknowledged record.
    pub in_sync_replicas: Vec<BrokerId>,
    /// Its replicas that are not known to be offline.
    pub online_replicas: Vec<BrokerId>,
    /// What is wrong with it, such as a missing leader.
    pub error: Option<ErrorCode>,
}

impl Metadata {
    /// Reads a response that came in `version`.
    #[doc(hidden)]
    pub fn from_response(response: MetadataResponse, version: ApiVersion) -> Self {
        let brokers = response.brokers.into_iter().enumerate().filter_map(|(place, broker)| {
            let address = Address::new(broker.host, broker.port.try_into().ok()?);
            Some(BrokerMetadata { id: broker.node_id.known()?, address, rack: broker.rack, place })
        });
        let topics = response.topics.into_iter().enumerate();
        let topics = topics.filter_map(|(place, topic)| TopicMetadata::new(topic, place, version));
        let (mut brokers, mut topics): (Vec<_>, Vec<_>) = (brokers.collect(), topics.collect());
        brokers.sort_by_key(|broker| broker.id);
        topics.sort_by(|a, b| a.name.cmp(&b.name));
        let (cluster_id, controller) = (response.cluster_id, response.controller_id.known());
        Self { cluster_id, controller, answered_by: None, brokers, topics }
    }

    /// The live broker with this id.
    pub fn broker(&self, id: BrokerId) -> Option<&BrokerMetadata> {
        self.brokers.get(self.brokers.binary_search_by_key(&id, |broker| broker.id).ok()?)
    }

    /// The topic with this name.
    pub fn topic(&self, name: &str) -> Option<&TopicMetadata> {
        self.topics.get(self.topics.binary_search_by_key(&name, |topic| &topic.name).ok()?)
    }

    /// Keeps exactly these topics, as if they had been asked for by name.
    pub(crate) fn narrow(&mut self, names: &[String]) {
        let unknown = |name: &String| TopicMetadata {
            name: name.clone(),
            id: None,
            is_internal: false,
            error: Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION),
            partitions: Vec::new(),
            place: self.topics.len(),
        };
        let topics =
            names.iter().map(|name| self.topic(name).cloned().unwrap_or_else(|| unknown(name)));
        self.topics = topics.collect();
    }
}

impl TopicMetadata {
    fn new(topic: MetadataResponseTopic, place: usize, version: ApiVersion) -> Option<Self> {
        let partitions =
            topic.partitions.into_iter().map(|part| PartitionMetadata::new(part, version));
        let mut partitions: Vec<_> = partitions.collect();
        partitions.sort_by_key(|partition| partition.id);
        Some(Self {
            name: topic.name?,
            id: topic.topic_id.known(),
            is_internal: topic.is_internal,
            error: Some(topic.error_code).filter(|code| !code.is_ok()),
            partitions,
            place,
        })
    }

    /// The partition with this index.
    pub fn partition(&self, id: PartitionId) -> Option<&PartitionMetadata> {
        self.partitions.get(self.partitions.binary_search_by_key(&id, |part| part.id).ok()?)
    }
}

impl PartitionMetadata {
    fn new(partition: MetadataResponsePartition, version: ApiVersion) -> Self {
        let mut online_replicas = partition.replica_nodes.clone();
        online_replicas.retain(|replica| !partition.offline_replicas.contains(replica));
        Self {
            id: partition.partition_index,
            leader: partition.leader_id.known(),
            leader_epoch: partition.leader_epoch.known().filter(|_| version >= TRUSTED_EPOCHS_FROM),
            replicas: partition.replica_nodes,
            in_sync_replicas: partition.isr_nodes,
            online_replicas,
            error: Some(partition.error_code).filter(|code| !code.is_ok()),
        }
    }
}

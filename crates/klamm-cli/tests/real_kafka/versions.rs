//! Every version that the broker offers of the APIs that a consumer uses.

use klamm_protocol::api_versions::ApiVersionsRequest;
use klamm_protocol::fetch::{FetchPartition, FetchRequest, FetchTopic};
use klamm_protocol::list_offsets::{
    LATEST_TIMESTAMP, ListOffsetsPartition, ListOffsetsRequest, ListOffsetsTopic,
};
use klamm_protocol::metadata::{MetadataRequest, MetadataRequestTopic};
use klamm_protocol::{ApiKey, BrokerId, ErrorCode, Offset, PartitionId};
use klamm_records::{Batches, Inflater, NewRecord};

use crate::broker;
use crate::socket::Socket;
use crate::topic::{PARTITIONS, Topic};

const VALUES: [&str; 3] = ["one", "two", "three"];
const PARTITION: PartitionId = PartitionId(2);
const END: Offset = Offset(3);

fn filled(purpose: &str) -> (Topic, Socket) {
    let mut topic = Topic::create(purpose);
    topic.append(PARTITION.0, VALUES.map(|value| NewRecord::new().timestamp(1).value(value)));
    (topic, Socket::connect())
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn api_versions() {
    let mut socket = Socket::connect();
    let newest_fetch = socket.newest::<FetchRequest>();
    let request = ApiVersionsRequest::default()
        .client_software_name("klamm".into())
        .client_software_version("1".into());
    for version in socket.versions::<ApiVersionsRequest>() {
        let response = socket.call(version, &request);
        assert_eq!(response.error_code, ErrorCode::NONE, "v{version}");
        assert_eq!(response.versions(ApiKey::FETCH).unwrap().max, newest_fetch, "v{version}");
        assert_eq!(response.finalized_features.is_empty(), version < 3, "v{version}");
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn metadata() {
    let (topic, mut socket) = filled("metadata");
    let wanted = MetadataRequestTopic::default().name(Some(topic.name.clone()));
    let request = MetadataRequest::default().topics(Some(vec![wanted]));
    for version in socket.versions::<MetadataRequest>() {
        let response = socket.call(version, &request);
        let ([node], [found]) = (&response.brokers[..], &response.topics[..]) else {
            panic!("v{version}: {response:?}");
        };
        assert_eq!(format!("{}:{}", node.host, node.port), broker(), "v{version}");
        assert_eq!(response.cluster_id.is_some(), version >= 2, "v{version}");
        assert_eq!((found.error_code, found.name.as_ref()), (ErrorCode::NONE, Some(&topic.name)));
        assert_eq!(found.topic_id.known(), (version >= 10).then_some(topic.id), "v{version}");
        assert_eq!(found.partitions.len(), PARTITIONS as usize, "v{version}");
        let partition = found.partitions.iter().find(|it| it.partition_index == PARTITION).unwrap();
        assert_eq!(
            (partition.leader_id, &*partition.isr_nodes),
            (node.node_id, &[node.node_id][..])
        );
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn list_offsets() {
    let (topic, mut socket) = filled("list-offsets");
    let latest =
        ListOffsetsPartition::default().partition_index(PARTITION).timestamp(LATEST_TIMESTAMP);
    let wanted = ListOffsetsTopic::default().name(topic.name.clone()).partitions(vec![latest]);
    let request = ListOffsetsRequest::default().replica_id(BrokerId::NONE).topics(vec![wanted]);
    for version in socket.versions::<ListOffsetsRequest>() {
        let response = socket.call(version, &request);
        let (name, found) = (&response.topics[0].name, &response.topics[0].partitions[0]);
        let offset = if version == 0 { found.old_style_offsets[0] } else { found.offset };
        assert_eq!((name, found.partition_index), (&topic.name, PARTITION), "v{version}");
        assert_eq!((found.error_code, offset), (ErrorCode::NONE, END), "v{version}");
        assert_eq!(found.leader_epoch.known().is_some(), version >= 4, "v{version}");
    }
}

/// For the oldest versions, the broker converts the records to magic 0 or 1.
#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn fetch() {
    let (topic, mut socket) = filled("fetch");
    let partitions = [FetchPartition::default().partition(PARTITION).partition_max_bytes(1 << 20)];
    let wanted = FetchTopic::default().topic(&topic.name).topic_id(topic.id);
    let topics = [wanted.partitions((&partitions).into())];
    let request = FetchRequest::default().min_bytes(1).topics((&topics).into());
    for version in socket.versions::<FetchRequest>() {
        let found = socket.call(version, &request).responses.iter().next().unwrap();
        assert!(if version < 13 { found.topic == topic.name } else { found.topic_id == topic.id });
        let data = found.partitions.iter().next().unwrap();
        assert_eq!((data.error_code, data.partition_index), (ErrorCode::NONE, PARTITION));
        assert_eq!(data.high_watermark, END, "v{version}");
        assert_eq!(data.last_stable_offset.known(), (version >= 4).then_some(END), "v{version}");
        assert_eq!(values(data.records.unwrap()), VALUES, "v{version}");
    }
}

fn values(entries: &[u8]) -> Vec<String> {
    let (mut values, mut inflater) = (Vec::new(), Inflater::default());
    for batch in Batches::new(entries) {
        for record in batch.unwrap().verify().unwrap().records(&mut inflater).unwrap() {
            values.push(String::from_utf8_lossy(record.unwrap().value().unwrap()).into_owned());
        }
    }
    values
}

use klamm_protocol::VersionRange;
use klamm_protocol::api_versions::ApiVersionsRequest;
use klamm_protocol::metadata::{MetadataRequest, MetadataRequestTopic, MetadataResponse};
use klamm_testkit::*;

use crate::client::*;

fn named(topic: &str) -> MetadataRequest {
    MetadataRequest::default()
        .topics(Some(vec![MetadataRequestTopic::default().name(Some(topic.into()))]))
}

fn hello(name: &str) -> ApiVersionsRequest {
    ApiVersionsRequest::default()
        .client_software_name(name.into())
        .client_software_version("1.0".into())
}

fn leaders(response: &MetadataResponse) -> Vec<i32> {
    response.topics[0].partitions.iter().map(|partition| partition.leader_id.0).collect()
}

#[test]
fn an_old_release_refuses_a_new_api_versions_request_and_stays_connected() {
    let (_cluster, mut client) = start(Cluster::builder().release(Release::V0_10_2), 1);
    let refusal = client.call(4, &hello("klamm"));
    assert_eq!((refusal.error_code, refusal.api_keys), (ErrorCode::UNSUPPORTED_VERSION, vec![]));
    let response = client.call(0, &hello("klamm"));
    assert_eq!(response.versions(ApiKey::FETCH), Some(VersionRange::new(0, 3)));
    assert_eq!(response.versions(ApiKey::OFFSET_FOR_LEADER_EPOCH), None);
}

#[test]
fn a_newer_release_says_which_version_to_try_and_checks_the_name() {
    let (_cluster, mut client) =
        start(Cluster::builder().api_versions(ApiKey::API_VERSIONS, 0, 3), 1);
    let refusal = client.call(4, &hello("klamm"));
    assert_eq!(refusal.versions(ApiKey::API_VERSIONS), Some(VersionRange::new(0, 3)));
    assert_eq!(client.call(3, &hello("klamm")).error_code, ErrorCode::NONE);
    assert_eq!(client.call(3, &hello("klamm_rs")).error_code, ErrorCode::INVALID_REQUEST);
}

#[test]
fn produce_is_advertised_for_the_sake_of_librdkafka() {
    let (_cluster, mut client) = start(Cluster::builder(), 1);
    let versions = client.call(4, &hello("klamm")).versions(ApiKey::PRODUCE);
    assert_eq!(versions, Some(VersionRange::new(0, 13)));
}

#[test]
fn what_the_broker_does_not_speak_closes_the_connection() {
    let (cluster, mut client) = start(Cluster::builder().without_api(ApiKey::METADATA), 1);
    client.send(3, &request(&[at(0, 0)]));
    assert!(client.is_closed());

    let mut client = Client::connect(&cluster, 1);
    client.send(12, &named("t"));
    assert!(client.is_closed());

    // A frame too short for a header, and the start of one that claims a gigabyte.
    for bytes in [&[0, 0, 0, 1, 0][..], b"GET / HTTP/1.1\r\n"] {
        let mut client = Client::connect(&cluster, 1);
        std::io::Write::write_all(&mut client.stream, bytes).unwrap();
        assert!(client.is_closed());
    }
}

#[test]
fn every_version_lists_the_brokers_and_leaders() {
    let (cluster, mut client) = start(Cluster::builder().brokers(3), 2);
    cluster.add_partitions("t", 2);
    for version in 0..=13 {
        let response = client.call(version, &named("t"));
        let brokers =
            response.brokers.iter().map(|broker| format!("{}:{}", broker.host, broker.port));
        assert_eq!(Vec::from_iter(brokers).join(","), cluster.bootstrap());
        assert_eq!(leaders(&response), [1, 2, 3, 1]);
    }
}

#[test]
fn an_empty_list_means_all_topics_only_in_v0() {
    let (_cluster, mut client) = start(Cluster::builder(), 1);
    let counts =
        [0, 1].map(|version| client.call(version, &MetadataRequest::default()).topics.len());
    assert_eq!(counts, [1, 0]);
}

#[test]
fn below_v4_naming_a_topic_creates_it() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let request = named("typo").allow_auto_topic_creation(false);
    assert_eq!(
        client.call(4, &request).topics[0].error_code,
        ErrorCode::UNKNOWN_TOPIC_OR_PARTITION
    );
    assert_eq!(
        client.call(3, &named("no good")).topics[0].error_code,
        ErrorCode::INVALID_TOPIC_EXCEPTION
    );
    assert_eq!(cluster.topics(), ["t"]);
    client.call(3, &request);
    assert_eq!(cluster.topics(), ["t", "typo"]);

    let (cluster, mut client) = start(Cluster::builder().auto_create_topics(false), 1);
    client.call(3, &request);
    assert_eq!(cluster.topics(), ["t"]);
}

#[test]
fn a_recreated_topic_is_empty_and_has_another_id() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append("t", 0, ["a"]);
    let (old, new) = (cluster.topic_id("t").unwrap(), cluster.recreate_topic("t"));
    let by_id = [old, new].map(|id| MetadataRequestTopic::default().name(None).topic_id(id));
    let topics = client.call(12, &MetadataRequest::default().topics(Some(by_id.into()))).topics;
    assert_eq!((topics[0].error_code, &topics[0].name), (ErrorCode::UNKNOWN_TOPIC_ID, &None));
    assert_eq!((topics[1].name.as_deref(), cluster.end_offset("t", 0)), (Some("t"), Offset(0)));

    cluster.delete_topic("t");
    assert_eq!(client.metadata().topics, []);
}

#[test]
fn a_frozen_broker_gives_stale_metadata() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    cluster.freeze_metadata(1);
    cluster.move_leader("t", 0, 2);
    assert_eq!(leaders(&client.metadata()), [1]);
    assert_eq!(leaders(&Client::connect(&cluster, 2).metadata()), [2]);
    cluster.thaw_metadata(1);
    assert_eq!(leaders(&client.metadata()), [2]);
}

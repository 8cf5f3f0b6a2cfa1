use klamm_protocol::fetch::{FetchPartition, FetchRequest, FetchResponse, ForgottenTopic};
use klamm_testkit::*;

use crate::client::*;

fn in_session(id: i32, epoch: i32, partitions: &[FetchPartition]) -> FetchRequest<'static> {
    request(partitions).session_id(id).session_epoch(epoch)
}

fn forgetting(request: FetchRequest<'static>, partitions: &[i32]) -> FetchRequest<'static> {
    let partitions = Vec::from_iter(partitions.iter().copied().map(PartitionId));
    let topic = ForgottenTopic::default().topic("t").partitions(array(&partitions));
    request.forgotten_topics_data(array(&[topic]))
}

#[track_caller]
fn listed(response: FetchResponse<'static>) -> Vec<i32> {
    assert_eq!(response.error_code, ErrorCode::NONE);
    results(response).iter().map(|data| data.partition_index.0).collect()
}

/// Opens a session on both partitions of an empty topic.
fn open() -> (Cluster, Client, i32) {
    let (cluster, mut client) = start(Cluster::builder(), 2);
    let response = client.call(12, &in_session(0, 0, &[at(0, 0), at(1, 0)]));
    assert_eq!(listed(response), [0, 1]);
    assert_ne!(response.session_id, 0);
    (cluster, client, response.session_id)
}

#[test]
fn an_incremental_reply_has_only_news() {
    let (cluster, mut client, id) = open();
    assert_eq!(listed(client.call(12, &in_session(id, 1, &[]))), []);
    cluster.append("t", 1, ["a"]);
    assert_eq!(listed(client.call(12, &in_session(id, 2, &[]))), [1]);
    assert_eq!(listed(client.call(12, &in_session(id, 3, &[]))), [1], "still at its old offset");
    assert_eq!(listed(client.call(12, &in_session(id, 4, &[at(1, 1)]))), []);
    cluster.delete_records("t", 1, 1);
    assert_eq!(listed(client.call(12, &in_session(id, 5, &[]))), [1], "the log start has moved");
}

#[test]
fn forgetting_every_partition_ends_the_session() {
    let (cluster, mut client, id) = open();
    cluster.append("t", 0, ["a"]);
    let response = client.call(12, &forgetting(in_session(id, 1, &[]), &[0]));
    assert_eq!((listed(response), response.session_id), (vec![], id));
    let response = client.call(12, &forgetting(in_session(id, 2, &[]), &[1]));
    assert_eq!((response.session_id, cluster.fetch_sessions()), (0, 0));
}

#[test]
fn partitions_that_got_records_go_to_the_back() {
    let (cluster, mut client, id) = open();
    cluster.append("t", 0, ["a"]);
    cluster.append("t", 1, ["b"]);
    let served = [1, 2, 3].map(|epoch| {
        let response = client.call(12, &in_session(id, epoch, &[]).max_bytes(1));
        results(response).iter().find(|data| data.records != Some(&[])).unwrap().partition_index.0
    });
    assert_eq!(served, [0, 1, 0]);
}

#[test]
fn a_broken_session_is_a_top_level_error() {
    let (cluster, mut client, id) = open();
    let mut code = |version, epoch| client.call(version, &in_session(id, epoch, &[])).error_code;
    assert_eq!(code(12, 2), ErrorCode::INVALID_FETCH_SESSION_EPOCH);
    assert_eq!(code(13, 1), ErrorCode::FETCH_SESSION_TOPIC_ID_ERROR);
    assert_eq!(code(12, 1), ErrorCode::NONE);
    cluster.evict_fetch_sessions();
    assert_eq!(code(12, 2), ErrorCode::FETCH_SESSION_ID_NOT_FOUND);
}

#[test]
fn a_full_fetch_closes_the_session_that_it_names() {
    let (cluster, mut client, old) = open();
    let new = client.call(12, &in_session(old, 0, &[at(0, 0)])).session_id;
    assert!(new != old && new != 0 && cluster.fetch_sessions() == 1);
    assert_eq!(client.call(12, &in_session(new, -1, &[at(0, 0)])).session_id, 0);
    assert_eq!(cluster.fetch_sessions(), 0);
}

#[test]
fn a_full_cache_grants_no_session() {
    let (_cluster, mut client) = start(Cluster::builder().session_slots(0), 1);
    let response = client.call(12, &in_session(0, 0, &[at(0, 0)]));
    assert_eq!((listed(response), response.session_id), (vec![0], 0));
}

#[test]
fn a_recreated_topic_no_longer_matches_its_id_in_the_session() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let first = request_by_id(cluster.topic_id("t").unwrap(), &[at(0, 0)]);
    let id = client.call(13, &first.session_epoch(0)).session_id;
    cluster.recreate_topic("t");
    let data = only(client.call(13, &first.session_id(id).session_epoch(1)));
    assert_eq!(data.error_code, ErrorCode::INCONSISTENT_TOPIC_ID);
    assert_eq!(only(client.call(13, &first)).error_code, ErrorCode::UNKNOWN_TOPIC_ID);
}

#[test]
fn a_fault_finds_a_partition_that_only_the_session_lists() {
    let (cluster, mut client, id) = open();
    cluster
        .on_next(ApiKey::FETCH)
        .partition("t", 1)
        .partition_error(ErrorCode::KAFKA_STORAGE_ERROR);
    let data = only(client.call(12, &in_session(id, 1, &[])));
    assert_eq!((data.partition_index.0, data.error_code), (1, ErrorCode::KAFKA_STORAGE_ERROR));
    assert_eq!(listed(client.call(12, &in_session(id, 2, &[]))), [1], "the recovery is news");
}

#[test]
fn a_throttled_reply_is_empty_but_takes_its_epoch() {
    let (cluster, mut client, id) = open();
    cluster.append("t", 0, ["a"]);
    cluster.on_next(ApiKey::FETCH).throttle(std::time::Duration::from_millis(1));
    let response = client.call(12, &in_session(id, 1, &[]));
    assert_eq!((listed(response), response.session_id, response.throttle_time_ms), (vec![], id, 1));
    assert_eq!(listed(client.call(12, &in_session(id, 2, &[]))), [0]);
}

use std::time::Duration;

use klamm_protocol::metadata::MetadataRequest;
use klamm_testkit::*;

use crate::client::*;

#[test]
fn a_fetch_is_logged_with_its_topic_by_name() {
    let (cluster, mut client) = start(Cluster::builder(), 2);
    let request = request_by_id(cluster.topic_id("t").unwrap(), &[at(1, 7)]);
    client.call(17, &request.session_epoch(0).max_wait_ms(5).max_bytes(99));

    let logged = cluster.requests(ApiKey::FETCH).remove(0);
    assert_eq!((logged.broker.0, logged.connection, logged.version), (1, 1, 17));
    assert_eq!(logged.client_id.as_deref(), Some("test"));
    let fetch = logged.fetch.unwrap();
    assert_eq!((fetch.session_id, fetch.session_epoch), (0, 0));
    assert_eq!((fetch.max_wait, fetch.max_bytes), (Duration::from_millis(5), 99));
    let wanted = &fetch.partitions[0];
    assert_eq!(
        (&*wanted.topic, wanted.partition.0, wanted.offset.0, wanted.max_bytes),
        ("t", 1, 7, MIB)
    );
}

#[test]
fn the_log_keeps_the_latest_requests_and_the_count_keeps_all() {
    let (cluster, mut client) = start(Cluster::builder().request_log(2), 1);
    for version in 1..=5 {
        client.call(version, &MetadataRequest::default().topics(None));
    }
    let logged = cluster.requests(ApiKey::METADATA);
    assert_eq!(Vec::from_iter(logged.iter().map(|request| request.version)), [4, 5]);
    assert_eq!(logged[0].decode::<MetadataRequest>().unwrap().topics, None);
    assert_eq!(cluster.request_count(ApiKey::METADATA), 5);
}

#[test]
fn a_client_that_leaves_during_a_long_poll_is_noticed() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    client.send(12, &request(&[at(0, 0)]).max_wait_ms(FOR_EVER_MS));
    cluster.until_waiting_fetches(1).wait();
    drop(client);
    cluster.until_open_connections(0).wait();
    assert_eq!(cluster.accepted_connections(), 1);
}

#[tokio::test]
async fn the_whole_api_works_inside_a_runtime() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let asked = cluster.until_request(ApiKey::METADATA, |request| request.version == 9);
    let asked = tokio::spawn(asked.into_future());
    client.send(9, &MetadataRequest::default());
    asked.await.unwrap();
    cluster.until_requests(ApiKey::METADATA, 1).wait();
    cluster.restart_broker(1).unwrap();
    cluster.drop_connections(1);
}

#[test]
#[should_panic(expected = "gave up waiting for 2 Fetch requests")]
fn a_wait_that_times_out_panics() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    client.fetch(12, at(0, 0));
    cluster.until_requests(ApiKey::FETCH, 2).timeout(Duration::from_millis(10)).wait();
}

#[tokio::test]
#[should_panic(expected = "gave up waiting for 1 open connections")]
async fn an_awaited_wait_that_times_out_panics() {
    Cluster::start().unwrap().until_open_connections(1).timeout(Duration::from_millis(10)).await;
}

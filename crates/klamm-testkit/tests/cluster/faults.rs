use std::time::{Duration, Instant};

use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::metadata::MetadataRequest;
use klamm_testkit::*;

use crate::client::*;

const BAD: ErrorCode = ErrorCode::KAFKA_STORAGE_ERROR;
const WORSE: ErrorCode = ErrorCode::CORRUPT_MESSAGE;
const OK: ErrorCode = ErrorCode::NONE;

#[test]
fn faults_are_used_up_in_order() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.on_next(ApiKey::FETCH).times(2).partition_error(BAD);
    cluster.on_next(ApiKey::FETCH).partition_error(WORSE);
    client.metadata();
    assert_eq!([(); 4].map(|()| client.fetch(12, at(0, 0)).error_code), [BAD, BAD, WORSE, OK]);

    cluster.on_next(ApiKey::FETCH).always().partition_error(BAD);
    assert_eq!([(); 3].map(|()| client.fetch(12, at(0, 0)).error_code), [BAD; 3]);
    cluster.clear_faults();
    assert_eq!(client.fetch(12, at(0, 0)).error_code, OK);
}

#[test]
fn a_fault_waits_for_its_broker_and_its_partition() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 3);
    cluster.on_next(ApiKey::FETCH).broker(2).partition_error(WORSE);
    cluster.on_next(ApiKey::FETCH).partition("t", 2).partition_error(BAD);
    assert_eq!(client.fetch(12, at(0, 0)).error_code, OK);
    let both = results(client.call(12, &request(&[at(0, 0), at(2, 0)])));
    assert_eq!([both[0].error_code, both[1].error_code], [OK, BAD]);
    assert_eq!(Client::connect(&cluster, 2).fetch(12, at(1, 0)).error_code, WORSE);
}

#[test]
fn an_error_goes_as_high_as_the_version_allows() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.on_next(ApiKey::FETCH).times(2).error(BAD);
    let response = client.call(7, &request(&[at(0, 0)]));
    assert_eq!((response.error_code, response.responses.len()), (BAD, 0));
    assert_eq!(client.fetch(6, at(0, 0)).error_code, BAD);

    cluster.on_next(ApiKey::METADATA).times(2).error(BAD);
    assert_eq!(client.call(13, &MetadataRequest::default()).error_code, BAD);
    assert_eq!(client.metadata().topics[0].error_code, BAD);
}

#[test]
fn a_closed_connection_loses_the_request() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.on_next(ApiKey::FETCH).close();
    client.send(12, &request(&[at(0, 0)]).session_epoch(0));
    assert!(client.is_closed());
    assert_eq!(cluster.fetch_sessions(), 0);
}

#[test]
fn a_cut_reply_is_never_whole() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.on_next(ApiKey::METADATA).cut_reply(8);
    client.send(12, &MetadataRequest::default());
    assert_eq!(client.read::<8>()[4..], [0, 0, 0, 1]);
    assert!(client.is_closed());

    cluster.on_next(ApiKey::METADATA).cut_reply(usize::MAX);
    let mut client = Client::connect(&cluster, 1);
    client.send(12, &MetadataRequest::default());
    let size = u32::from_be_bytes(client.read());
    assert_eq!(
        std::io::copy(&mut client.stream, &mut std::io::sink()).unwrap(),
        u64::from(size) - 1
    );
}

#[test]
fn an_unanswered_request_blocks_its_connection_until_the_client_leaves() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.on_next(ApiKey::METADATA).never_answer();
    client.send(12, &MetadataRequest::default());
    client.send(12, &request(&[at(0, 0)]));
    cluster.until_requests(ApiKey::METADATA, 1).wait();
    Client::connect(&cluster, 1).metadata();
    assert!(client.has_nothing_to_read());
    drop(client);
    cluster.until_open_connections(0).wait();
    assert_eq!(cluster.request_count(ApiKey::FETCH), 0);
}

#[test]
fn a_held_reply_arrives_late_and_stale() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append("t", 0, ["early"]);
    let hold = cluster.on_next(ApiKey::FETCH).hold();
    client.send(12, &request(&[at(0, 0)]));
    hold.until_held().wait();
    cluster.append("t", 0, ["late"]);
    Client::connect(&cluster, 1).metadata();
    assert!(client.has_nothing_to_read());
    hold.release();
    assert_eq!(last_offsets(only(client.receive::<FetchRequest<'_>>(12))), [0]);
}

#[test]
fn a_reply_can_be_replaced_or_edited() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.on_next(ApiKey::METADATA).raw_reply(*b"HTTP");
    cluster.on_next(ApiKey::METADATA).edit_reply(|reply| reply[7] += 40);
    (0..2).for_each(|_| client.send(12, &MetadataRequest::default()));
    assert_eq!(&client.read(), b"HTTP");
    assert_eq!(client.read::<8>()[4..], [0, 0, 0, 42]);
}

#[test]
fn a_new_version_is_throttled_after_the_reply_and_an_old_one_before() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.append("t", 0, ["a"]);
    cluster.on_next(ApiKey::FETCH).throttle(Duration::from_secs(600));
    let response = client.call(8, &request(&[at(0, 0)]));
    assert_eq!((response.throttle_time_ms, response.responses.len()), (600_000, 0));
    client.send(12, &MetadataRequest::default());

    let (mut old, start) = (Client::connect(&cluster, 1), Instant::now());
    cluster.on_next(ApiKey::FETCH).throttle(Duration::from_millis(30));
    let response = old.call(7, &request(&[at(0, 0)]));
    assert_eq!((response.throttle_time_ms, last_offsets(only(response))), (30, vec![0]));
    assert!(start.elapsed() >= Duration::from_millis(30));
    assert!(client.has_nothing_to_read(), "the first connection is still ignored");
}

//! Peers that are silent, out of step, or not Kafka at all.

use std::time::Duration;

use klamm_cluster::{Cluster, ErrorKind};
use klamm_protocol::ApiKey;
use klamm_testkit::Cluster as Brokers;
use tokio::time::Instant;

use crate::common::{address, assert_fails, connect, settings};
use crate::support::{Clock, ask};

#[tokio::test]
async fn a_size_of_2_gib_is_refused_before_any_of_the_reply_arrives() {
    let brokers = Brokers::start().unwrap();
    brokers.on_next(ApiKey::METADATA).raw_reply(i32::MAX.to_be_bytes());
    let refused = connect(brokers.address(1), None, None).await;
    assert_fails(refused, ErrorKind::TooLarge, "134217728; raise receive.message.max.bytes");

    let cluster = connect(brokers.address(1), None, None).await.unwrap();
    for (size, kind) in [(i32::MIN, ErrorKind::TooLarge), (3, ErrorKind::Protocol)] {
        brokers.on_next(ApiKey::FETCH).raw_reply(size.to_be_bytes());
        let mut connection = cluster.open(&address(brokers.address(1))).await.unwrap();
        ask(&mut connection, 100).await.unwrap();
        assert_fails(connection.reply_len(Duration::ZERO).await, kind, "a reply of");
    }
}

#[tokio::test]
async fn a_wrong_correlation_id_costs_the_connection() {
    for api in [ApiKey::API_VERSIONS, ApiKey::METADATA] {
        let brokers = Brokers::start().unwrap();
        brokers.on_next(api).edit_reply(|reply| reply[7] ^= 0x40);
        let refused = connect(brokers.address(1), None, None).await;
        assert_fails(refused, ErrorKind::Unreachable, "a request that was not sent");
    }
}

#[tokio::test]
async fn other_protocols_are_not_taken_for_kafka() {
    let brokers = Brokers::start().unwrap();
    for answer in
        [&b"HTTP/1.1 400 Bad Request\r\n\r\n"[..], b"SSH-2.0\r\n", b"\0\0\0\x05hello", &[0; 4]]
    {
        brokers.on_next(ApiKey::API_VERSIONS).raw_reply(answer);
        let refused = connect(brokers.address(1), None, None).await;
        assert_fails(refused, ErrorKind::Protocol, "not Kafka's; check the port");
    }
}

#[tokio::test]
async fn an_error_page_in_the_place_of_a_reply_is_a_network_fault() {
    let brokers = Brokers::start().unwrap();
    let cluster = connect(brokers.address(1), None, None).await.unwrap();
    let mut connection = cluster.open(&address(brokers.address(1))).await.unwrap();
    brokers.on_next(ApiKey::FETCH).raw_reply(*b"HTTP/1.1 503 Service Unavailable\r\n\r\n");
    ask(&mut connection, 100).await.unwrap();
    assert_fails(connection.reply_len(Duration::ZERO).await, ErrorKind::Unreachable, "HTTP");
}

#[tokio::test(start_paused = true)]
async fn a_silent_peer_runs_into_the_earlier_of_two_timeouts() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = silent.local_addr().unwrap();
    for (first_contact, waited, words) in
        [(5, 5, "no Kafka broker answered"), (60, 10, "no answer")]
    {
        let (mut settings, started) = (settings(socket, None, None), Instant::now());
        settings.first_contact_timeout = Duration::from_secs(first_contact);
        let error = assert_fails(Cluster::connect(settings).await, ErrorKind::TimedOut, words);
        assert!(error.to_string().contains(&socket.to_string()));
        assert_eq!(started.elapsed().as_secs(), waited);
    }
}

#[tokio::test]
async fn a_reply_has_the_request_timeout_on_top_of_its_wait() {
    let (brokers, clock) = (Brokers::start().unwrap(), Clock::stop());
    let cluster = connect(brokers.address(1), None, None).await.unwrap();
    let mut connection = cluster.open(&address(brokers.address(1))).await.unwrap();
    brokers.on_next(ApiKey::FETCH).never_answer();
    ask(&mut connection, 100).await.unwrap();
    drop(clock);
    let started = Instant::now();
    assert_fails(connection.reply_len(Duration::from_secs(7)).await, ErrorKind::TimedOut, "37s");
    assert_eq!(started.elapsed().as_secs(), 37);
}

//! Finding a broker that answers.

use std::time::Duration;

use klamm_cluster::{Cluster, ErrorKind, Sasl, Settings};
use klamm_protocol::{ApiKey, ErrorCode};
use klamm_testkit::{Cluster as Brokers, Release};
use tokio::time::Instant;

use crate::common::{address, assert_fails, connect, settings};
use crate::support::{Broker, Clock, SaslListener};

#[tokio::test]
async fn first_contact_fails_as_soon_as_every_broker_has() {
    let (brokers, _clock) = (Brokers::builder().brokers(2).start().unwrap(), Clock::stop());
    let bootstrap = [1, 2].map(|id| address(brokers.address(id)));
    brokers.stop_broker(1);
    brokers.stop_broker(2);
    let started = Instant::now();
    let refused = Cluster::connect(Settings::new(bootstrap.clone())).await;
    let error = assert_fails(refused, ErrorKind::Unreachable, "cannot connect").to_string();
    assert!(bootstrap.iter().all(|address| error.contains(&address.to_string())), "{error}");
    assert_eq!(started.elapsed(), Duration::ZERO);
    assert_fails(Cluster::connect(Settings::new([])).await, ErrorKind::Settings, "no bootstrap");
}

#[tokio::test]
async fn a_silent_broker_holds_up_the_next_for_half_a_second() {
    let (brokers, clock) = (Brokers::builder().brokers(2).start().unwrap(), Clock::stop());
    brokers.on_next(ApiKey::API_VERSIONS).never_answer();
    let settings = Settings::new([1, 2].map(|id| address(brokers.address(id))));
    let (connecting, started) = (tokio::spawn(Cluster::connect(settings)), Instant::now());
    brokers.until_requests(ApiKey::API_VERSIONS, 1).await;
    clock.advance(510).await;
    let _cluster = connecting.await.unwrap().unwrap();
    assert_eq!(started.elapsed().as_millis(), 510);
    brokers.until_open_connections(1).await;
}

#[tokio::test]
async fn a_silent_broker_does_not_hide_a_refused_password() {
    let (silent, clock) = (Brokers::start().unwrap(), Clock::stop());
    silent.on_next(ApiKey::API_VERSIONS).never_answer();
    let refusing = Broker::with_sasl(SaslListener::default());
    let mut settings = settings(refusing.socket, None, Some(Sasl::plain("alice", "wrong")));
    settings.bootstrap.push(address(silent.address(1)));
    // Long, since the clock below runs as fast as it can.
    settings.first_contact_timeout = Duration::from_secs(1_000_000);
    settings.connect_timeout = settings.first_contact_timeout;
    settings.request_timeout = settings.first_contact_timeout;
    let (connecting, started) =
        (tokio::spawn(Cluster::connect(settings)), std::time::Instant::now());
    while !connecting.is_finished() {
        assert!(started.elapsed().as_secs() < 20, "it still waits for the silent broker");
        clock.advance(1).await;
    }
    assert_fails(connecting.await.unwrap(), ErrorKind::Authentication, "bad password");
}

#[tokio::test]
async fn a_known_broker_stands_in_for_the_bootstrap_one() {
    let brokers = Brokers::builder().brokers(2).start().unwrap();
    let cluster = connect(brokers.address(1), None, None).await.unwrap();
    brokers.stop_broker(1);
    let metadata = cluster.metadata(["orders"]).await.unwrap();
    assert_eq!(metadata.brokers[0].address, address(brokers.address(2)));
}

#[tokio::test]
async fn the_bootstrap_brokers_are_asked_again_when_no_known_one_answers() {
    let brokers = Brokers::builder().brokers(2).start().unwrap();
    let cluster = connect(brokers.address(1), None, None).await.unwrap();
    brokers.stop_broker(1);
    assert_eq!(cluster.metadata(["orders"]).await.unwrap().brokers.len(), 1);
    brokers.stop_broker(2);
    assert_fails(cluster.metadata(["orders"]).await, ErrorKind::Unreachable, "cannot connect");
    brokers.restart_broker(1).unwrap();
    let metadata = cluster.metadata(["orders"]).await.unwrap();
    assert_eq!(metadata.brokers[0].address, address(brokers.address(1)));
}

#[tokio::test]
async fn asking_for_a_topic_never_creates_it() {
    for builder in [
        Brokers::builder().release(Release::V0_10_2),
        Brokers::builder().api_versions(ApiKey::METADATA, 0, 3),
        Brokers::builder().api_versions(ApiKey::METADATA, 0, 4),
        Brokers::builder(),
    ] {
        let brokers = builder.auto_create_topics(true).start().unwrap();
        brokers.create_topic("orders", 2);
        brokers.create_topic("other", 1);
        let cluster = connect(brokers.address(1), None, None).await.unwrap();
        let topics = cluster.metadata(["typo", "orders"]).await.unwrap().topics;
        let seen: Vec<_> =
            topics.iter().map(|it| (&*it.name, it.partitions.len(), it.error)).collect();
        assert_eq!(
            seen,
            [("orders", 2, None), ("typo", 0, Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION))]
        );
        assert_eq!(brokers.topics(), ["orders", "other"]);
    }
}

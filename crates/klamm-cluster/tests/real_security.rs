//! TLS and SASL against Apache Kafka 4.3 and 0.10.2.
//!
//! They start the brokers themselves.

#![cfg(feature = "tls")]

mod common;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use common::{address, assert_fails, connect};
use klamm_cluster::ErrorKind::{self, Authentication};
use klamm_cluster::{Cluster, Connection, Pem, Sasl, Tls, TlsVersion, Token};
use klamm_protocol::fetch::{FetchPartition, FetchRequest, FetchTopic};
use klamm_protocol::metadata::{MetadataRequest, MetadataRequestTopic};
use klamm_protocol::{ErrorCode, Offset, decode_response};
use tokio::task::JoinSet;
use xtask::lab::Listener::{
    self, MutualTls, Plaintext, SaslPlaintext, SaslSsl, Ssl, WrongHostName,
};
use xtask::lab::{Identity, LegacySaslBroker, PASSWORD, SecureBroker, USER};

static BROKER: LazyLock<SecureBroker> = LazyLock::new(|| SecureBroker::start().unwrap());
static LEGACY: LazyLock<LegacySaslBroker> = LazyLock::new(|| LegacySaslBroker::start().unwrap());

const VERSIONS: [TlsVersion; 2] = [TlsVersion::V1_2, TlsVersion::V1_3];
const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-security"]
async fn every_combination_connects() {
    let client = &BROKER.certificates().client;
    let store = Pem::path(&client.keystore);
    reach(Plaintext, None, None).await.unwrap();
    for sasl in mechanisms() {
        reach(SaslPlaintext, None, sasl).await.unwrap();
    }
    for version in VERSIONS {
        let tls = trusting().require_version(version);
        let mutual = showing(client).require_version(version);
        reach(Ssl, tls.clone(), None).await.unwrap();
        reach(MutualTls, mutual.clone(), None).await.unwrap();
        let from_store = tls.clone().client_certificate(store.clone(), store.clone());
        reach(MutualTls, from_store, None).await.unwrap();
        for sasl in mechanisms() {
            reach(SaslSsl, tls.clone(), sasl.clone()).await.unwrap();
            reach(SaslSsl, mutual.clone(), sasl).await.unwrap();
        }
    }
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-security"]
async fn a_session_that_ends_under_a_waiting_fetch_is_renewed() {
    create_topic("idle").await;
    let tokens = Arc::new(AtomicUsize::new(0));
    let counter = tokens.clone();
    let counting = Sasl::oauth_bearer(move || {
        counter.fetch_add(1, Ordering::Relaxed);
        async { Ok(Token::unsecured(USER, HOUR)) }
    });

    let mut readers = JoinSet::new();
    for sasl in with_password(PASSWORD).into_iter().chain([counting]) {
        for (listener, tls) in [(SaslPlaintext, None), (SaslSsl, Some(trusting()))] {
            let cluster = reach(listener, tls, sasl.clone()).await.unwrap();
            readers.spawn(async move {
                let mut connection =
                    cluster.open(&address(BROKER.address(listener))).await.unwrap();
                let beyond = SecureBroker::SESSION_LIFETIME + Duration::from_millis(500);
                for wait in [beyond, beyond, Duration::ZERO] {
                    let started = Instant::now();
                    assert_eq!(fetch(&mut connection, "idle", wait).await, ErrorCode::NONE);
                    assert!(started.elapsed() >= wait.mul_f32(0.95));
                }
            });
        }
    }
    readers.join_all().await;
    // On each listener: one for metadata, one to connect, and two renewals.
    assert_eq!(tokens.load(Ordering::Relaxed), 2 * 4);
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-security"]
async fn wrong_credentials_are_named() {
    for (listener, tls) in [(SaslPlaintext, None), (SaslSsl, Some(trusting()))] {
        for sasl in with_password("wrong") {
            let words = format!("with {}: Authentication failed", sasl.mechanism());
            assert_fails(reach(listener, tls.clone(), sasl).await, Authentication, &words);
        }
        for token in [Token::new("not.a.jwt"), Token::unsecured(USER, Duration::ZERO)] {
            let sasl = Sasl::oauth_bearer_token(token);
            assert_fails(reach(listener, tls.clone(), sasl).await, Authentication, "invalid_token");
        }
    }
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-security"]
async fn wrong_certificates_are_named() {
    let certificates = BROKER.certificates();
    for version in VERSIONS {
        let foreign = Tls::new().trust(Pem::path(&certificates.foreign_ca));
        for (listener, tls, words) in [
            (Ssl, foreign, "not from a trusted CA"),
            (WrongHostName, trusting(), "for another host name"),
            (MutualTls, trusting(), "requires a client certificate"),
            (MutualTls, showing(&certificates.foreign_client), "refused the client certificate"),
        ] {
            let reached = reach(listener, tls.require_version(version), None).await;
            assert_fails(reached, ErrorKind::Tls, words);
        }
    }
    reach(WrongHostName, trusting().verify_host_name(false), None).await.unwrap();
    reach(WrongHostName, Tls::new().danger_accept_any_certificate(true), None).await.unwrap();
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-security"]
async fn a_wrong_protocol_is_told_what_to_try() {
    let (tls, sasl) = (|| Some(trusting()), || Some(Sasl::plain(USER, PASSWORD)));
    for (listener, tls, sasl, kind) in [
        (Ssl, None, None, ErrorKind::Tls),
        (SaslSsl, None, sasl(), ErrorKind::Tls),
        (Plaintext, tls(), None, ErrorKind::Tls),
        (SaslPlaintext, tls(), sasl(), ErrorKind::Tls),
        (SaslPlaintext, None, None, Authentication),
        (SaslSsl, tls(), None, Authentication),
        (Plaintext, None, sasl(), Authentication),
        (Ssl, tls(), sasl(), Authentication),
    ] {
        let advice = format!("try security.protocol={}", listener.protocol());
        assert_fails(reach(listener, tls, sasl).await, kind, &advice);
    }
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-security"]
async fn kafka_0_10_2_takes_bare_tokens() {
    for sasl in with_password(PASSWORD) {
        connect(LEGACY.sasl_address(), None, sasl).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-security"]
async fn the_refusals_of_kafka_0_10_2_are_named() {
    let (secured, open) = (LEGACY.sasl_address(), LEGACY.plaintext_address());
    for sasl in with_password("wrong") {
        assert_fails(connect(secured, None, sasl).await, Authentication, "user name or password");
    }
    let oauth = Sasl::oauth_bearer_token(Token::unsecured(USER, HOUR));
    assert_fails(connect(secured, None, oauth).await, Authentication, "SCRAM-SHA-256");
    assert_fails(connect(secured, None, None).await, Authentication, "=SASL_PLAINTEXT");
    let plain = Sasl::plain(USER, PASSWORD);
    assert_fails(connect(open, None, plain).await, Authentication, "=PLAINTEXT");
    let tls = Tls::new().danger_accept_any_certificate(true);
    assert_fails(connect(open, tls, None).await, ErrorKind::Tls, "=PLAINTEXT");
}

async fn reach(
    listener: Listener,
    tls: impl Into<Option<Tls>>,
    sasl: impl Into<Option<Sasl>>,
) -> Result<Cluster, klamm_cluster::Error> {
    connect(BROKER.address(listener), tls, sasl).await
}

fn trusting() -> Tls {
    Tls::new().trust(Pem::path(&BROKER.certificates().ca))
}

fn showing(client: &Identity) -> Tls {
    trusting().client_certificate(Pem::path(&client.certificate), Pem::path(&client.key))
}

fn with_password(password: &str) -> [Sasl; 3] {
    [Sasl::plain, Sasl::scram_sha_256, Sasl::scram_sha_512].map(|sasl| sasl(USER, password))
}

fn mechanisms() -> impl Iterator<Item = Sasl> {
    let token = Token::unsecured(USER, HOUR).extension("traceId", "7");
    with_password(PASSWORD).into_iter().chain([Sasl::oauth_bearer_token(token)])
}

/// Asks for the topic as `Cluster` never would, until it can be read.
async fn create_topic(name: &str) {
    let cluster = reach(Plaintext, None, None).await.unwrap();
    let mut connection = cluster.open(&address(BROKER.address(Plaintext))).await.unwrap();
    let topic = MetadataRequestTopic::default().name(Some(name.to_owned()));
    let request = MetadataRequest::default().topics(Some(vec![topic]));
    let started = Instant::now();
    while fetch(&mut connection, name, Duration::ZERO).await != ErrorCode::NONE {
        assert!(started.elapsed() < Duration::from_secs(60), "{name} was not created");
        connection.call(12, &request).await.unwrap();
    }
}

async fn fetch(connection: &mut Connection, topic: &str, wait: Duration) -> ErrorCode {
    const BY_NAME: i16 = 12;
    let partitions = [FetchPartition::default().fetch_offset(Offset(0)).partition_max_bytes(1024)];
    let topics = [FetchTopic::default().topic(topic).partitions((&partitions).into())];
    let request = FetchRequest::default().max_wait_ms(wait.as_millis() as i32).min_bytes(1);
    connection.outbox().put(BY_NAME, &request.topics((&topics).into())).unwrap();
    connection.send().await.unwrap();
    let mut frame = vec![0; connection.reply_len(wait).await.unwrap()];
    connection.read_reply(&mut frame).await.unwrap();
    let (_, response) = decode_response::<FetchRequest>(&frame, BY_NAME).unwrap();
    let topic = response.responses.iter().next().unwrap();
    topic.partitions.iter().next().unwrap().error_code
}

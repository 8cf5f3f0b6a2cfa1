//! Authenticating again before a session ends (KIP-368).

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use klamm_cluster::{Connection, ErrorKind, Sasl, Token};
use klamm_protocol::ApiKey;

use crate::common::{assert_fails, connect};
use crate::support::{Broker, Clock, SaslListener, TOKEN, ask, cycle, plain, receive};

const AT_ONCE: [ApiKey; 1] = [ApiKey::FETCH];
const RENEWED: [ApiKey; 3] = [ApiKey::SASL_HANDSHAKE, ApiKey::SASL_AUTHENTICATE, ApiKey::FETCH];

fn broker(lifetime_ms: i64) -> Broker {
    Broker::with_sasl(SaslListener { lifetime_ms, ..SaslListener::default() })
}

/// What the broker sees of one more request.
async fn next(broker: &Broker, connection: &mut Connection) -> Vec<ApiKey> {
    cycle(connection, &mut [0; 21]).await.unwrap();
    broker.take_log()
}

#[tokio::test]
async fn a_session_is_renewed_between_85_and_95_percent_of_its_life() {
    let (broker, clock) = (broker(10_000), Clock::stop());
    let mut connection = broker.connection(None, Some(plain())).await;
    for _ in 0..20 {
        clock.advance(8_499).await;
        assert_eq!(next(&broker, &mut connection).await, AT_ONCE);
        clock.advance(1_001).await;
        assert_eq!(next(&broker, &mut connection).await, RENEWED);
    }
}

#[tokio::test]
async fn a_fetch_that_waits_across_the_end_is_read_before_a_new_token_is_sent() {
    let (broker, clock) = (broker(10_000), Clock::stop());
    let tokens = Arc::new(AtomicUsize::new(0));
    let counter = tokens.clone();
    let sasl = Sasl::oauth_bearer(move || {
        counter.fetch_add(1, Ordering::Relaxed);
        async { Ok(Token::new(TOKEN)) }
    });
    let mut connection = broker.connection(None, Some(sasl)).await;
    tokens.store(0, Ordering::Relaxed);

    let mut frame = [0; 100];
    ask(&mut connection, frame.len()).await.unwrap();
    clock.advance(60_000).await;
    receive(&mut connection, &mut frame).await.unwrap();
    assert_eq!((&frame[4..], broker.take_log()), (&[7; 96][..], AT_ONCE.into()));
    assert_eq!(next(&broker, &mut connection).await, RENEWED);
    assert_eq!(tokens.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn the_metadata_connection_is_renewed_too() {
    let (broker, clock) = (broker(10_000), Clock::stop());
    let cluster = connect(broker.socket, None, plain()).await.unwrap();
    broker.take_log();
    clock.advance(60_000).await;
    cluster.metadata(["orders"]).await.unwrap();
    assert_eq!(broker.take_log(), [RENEWED[0], RENEWED[1], ApiKey::METADATA]);
}

#[tokio::test]
async fn renewals_are_a_second_apart() {
    let (broker, clock) = (broker(100), Clock::stop());
    let mut connection = broker.connection(None, Some(plain())).await;
    for (millis, expected) in [(95, &RENEWED[..]), (999, &AT_ONCE), (1, &RENEWED)] {
        clock.advance(millis).await;
        assert_eq!(next(&broker, &mut connection).await, expected);
    }
}

#[tokio::test]
async fn a_session_without_an_end_is_never_renewed() {
    let clock = Clock::stop();
    for broker in [0, -1, i64::MAX].map(broker) {
        let mut connection = broker.connection(None, Some(plain())).await;
        clock.advance(86_400_000).await;
        assert_eq!(next(&broker, &mut connection).await, AT_ONCE);
    }
}

#[tokio::test]
async fn a_failed_renewal_is_fatal_only_if_the_credentials_were_refused() {
    let clock = Clock::stop();
    let refusing = SaslListener { refuses_all: true, ..SaslListener::default() };
    for (sasl, kind, words) in [
        (Some(refusing), ErrorKind::Authentication, "bad password"),
        (None, ErrorKind::Unreachable, "would not renew"),
    ] {
        let broker = broker(10_000);
        let mut connection = broker.connection(None, Some(plain())).await;
        broker.script().sasl = sasl;
        clock.advance(10_000).await;
        assert_fails(ask(&mut connection, 4).await, kind, words);
    }
}

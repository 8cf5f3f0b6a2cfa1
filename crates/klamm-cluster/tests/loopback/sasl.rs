//! Logging in, and being turned down.

use std::future::pending;
use std::sync::Arc;

use klamm_cluster::ErrorKind::{Authentication, Settings, TimedOut, Unreachable};
use klamm_cluster::{Cluster, Sasl, Token, TokenError};
use klamm_protocol::ApiKey;
use tokio::sync::Notify;

use crate::common::{assert_fails, connect, settings};
use crate::support::{Broker, Clock, SaslListener, TOKEN, plain};

#[tokio::test]
async fn both_handshakes_come_between_versions_and_the_first_request() {
    for handshake in [0, 1] {
        let broker = Broker::with_sasl(SaslListener { handshake, ..SaslListener::default() });
        for sasl in [plain(), Sasl::oauth_bearer_token(Token::new(format!("{TOKEN}\n")))] {
            connect(broker.socket, None, sasl).await.unwrap();
            assert_eq!(
                broker.take_log(),
                [
                    ApiKey::API_VERSIONS,
                    ApiKey::SASL_HANDSHAKE,
                    ApiKey::SASL_AUTHENTICATE,
                    ApiKey::METADATA
                ]
            );
        }
    }
}

#[tokio::test]
async fn a_refusal_has_its_cause_and_is_not_tried_again() {
    let broker = Broker::with_sasl(SaslListener::default());
    for (sasl, words) in [
        (Sasl::plain("alice", "wrong"), "with PLAIN: bad password"),
        (Sasl::oauth_bearer_token(Token::new("wrong")), "with OAUTHBEARER: bad token"),
        (Sasl::scram_sha_256("alice", "any"), "one of: PLAIN, OAUTHBEARER"),
    ] {
        assert_fails(connect(broker.socket, None, sasl).await, Authentication, words);
        assert_eq!(
            broker.take_log().iter().filter(|api| **api == ApiKey::SASL_HANDSHAKE).count(),
            1
        );
    }
}

#[tokio::test]
async fn after_first_contact_only_an_explicit_refusal_is_fatal() {
    for (handshake, later) in [(0, Unreachable), (1, Authentication)] {
        let listener = SaslListener { handshake, ..SaslListener::default() };
        let broker = Broker::with_sasl(listener);
        let cluster = connect(broker.socket, None, plain()).await.unwrap();
        broker.script().sasl = Some(SaslListener { refuses_all: true, ..listener });
        assert_fails(connect(broker.socket, None, plain()).await, Authentication, "password");
        assert_fails(broker.open(&cluster).await, later, "PLAIN");
    }
}

#[tokio::test]
async fn impossible_credentials_fail_before_any_request() {
    let broker = Broker::with_sasl(SaslListener::default());
    for (sasl, words) in [
        (Sasl::plain("", "x"), "user name is empty"),
        (Sasl::scram_sha_512("alice", ""), "password is empty"),
        (Sasl::plain("alice\0bob", "x"), "NUL"),
        (Sasl::oauth_bearer_token(Token::new("Bearer x")), "without spaces"),
    ] {
        assert_fails(connect(broker.socket, None, sasl).await, Settings, words);
    }
    assert_eq!(broker.take_log(), []);
}

#[tokio::test]
async fn a_provider_says_whether_its_failure_passes() {
    let broker = Broker::with_sasl(SaslListener::default());
    for (error, kind) in
        [(TokenError::fatal("oops"), Authentication), (TokenError::retriable("oops"), Unreachable)]
    {
        let sasl = Sasl::oauth_bearer(move || std::future::ready(Err(error.clone())));
        assert_fails(connect(broker.socket, None, sasl).await, kind, "token provider failed: oops");
    }
}

#[tokio::test]
async fn a_provider_that_hangs_is_named() {
    let (broker, clock) = (Broker::with_sasl(SaslListener::default()), Clock::stop());
    for connect_timeout in [1, 60] {
        let asked = Arc::new(Notify::new());
        let notify = asked.clone();
        let sasl = Sasl::oauth_bearer(move || {
            notify.notify_one();
            pending()
        });
        let mut settings = settings(broker.socket, None, Some(sasl));
        settings.connect_timeout = std::time::Duration::from_secs(connect_timeout);
        let connecting = tokio::spawn(Cluster::connect(settings));
        asked.notified().await;
        clock.advance(connect_timeout * 1000 + 10).await;
        assert_fails(connecting.await.unwrap(), TimedOut, "token provider");
    }
}

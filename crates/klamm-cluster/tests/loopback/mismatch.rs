//! The wrong `security.protocol`, and how it differs from a broker that restarts.

use klamm_cluster::ErrorKind::{self, Authentication, Unreachable};
use klamm_protocol::ApiKey;

use crate::common::{assert_fails, connect};
use crate::support::{Broker, HangUp, SaslListener, Script, plain};

#[tokio::test]
async fn sasl_on_one_side_only() {
    let (secured, open) =
        (Broker::with_sasl(SaslListener::default()), Broker::start(Script::default()));
    assert_fails(connect(secured.socket, None, None).await, Authentication, "=SASL_PLAINTEXT");
    assert_fails(connect(open.socket, None, plain()).await, Authentication, "=PLAINTEXT");
}

#[cfg(feature = "tls")]
#[tokio::test]
async fn tls_on_one_side_only() {
    let ca = crate::support::Authority::new("ca");
    let (secured, open) = (ca.broker().socket, Broker::start(Script::default()).socket);
    let words = "the listener expects TLS; try security.protocol=SSL";
    assert_fails(connect(secured, None, None).await, ErrorKind::Tls, words);
    assert_fails(connect(secured, None, plain()).await, ErrorKind::Tls, "=SASL_SSL");
    assert_fails(connect(open, ca.trusted(), None).await, ErrorKind::Tls, "=PLAINTEXT");
    assert_fails(connect(open, ca.trusted(), plain()).await, ErrorKind::Tls, "=SASL_PLAINTEXT");

    let hang_up = Some(HangUp::Saying(b"HTTP/1.1 400 Bad Request\r\n\r\n"));
    let web = Broker::start(Script { hang_up, ..Script::default() }).socket;
    assert_fails(connect(web, ca.trusted(), None).await, ErrorKind::Tls, "its answer is not TLS");
}

#[cfg(not(feature = "tls"))]
#[tokio::test]
async fn tls_without_the_feature_is_an_error_that_names_it() {
    let socket = Broker::start(Script::default()).socket;
    let refused = connect(socket, klamm_cluster::Tls::new(), None).await;
    assert_fails(refused, ErrorKind::Settings, "`tls` feature");
}

#[tokio::test]
async fn a_hang_up_is_blamed_on_the_settings_only_until_they_have_worked() {
    for (sasl, hang_up, at_first) in [
        (None, HangUp::AtOnce, Unreachable),
        (None, HangUp::At(ApiKey::METADATA), Authentication),
        (Some(plain()), HangUp::At(ApiKey::SASL_HANDSHAKE), Authentication),
        (Some(plain()), HangUp::At(ApiKey::SASL_AUTHENTICATE), Authentication),
        (Some(plain()), HangUp::At(ApiKey::METADATA), Unreachable),
    ] {
        let listener = sasl.as_ref().map(|_| SaslListener::default());
        let broker = Broker::start(Script { sasl: listener, ..Script::default() });
        let cluster = connect(broker.socket, None, sasl.clone()).await.unwrap();
        cluster.disconnect().await;
        broker.script().hang_up = Some(hang_up);
        assert_fails(connect(broker.socket, None, sasl).await, at_first, "closed the connection");
        assert_fails(cluster.metadata(["orders"]).await, Unreachable, "closed the connection");
    }
}

#[cfg(feature = "tls")]
#[tokio::test]
async fn the_same_holds_under_tls() {
    let ca = crate::support::Authority::new("ca");
    let broker = ca.broker();
    let cluster = connect(broker.socket, ca.trusted(), None).await.unwrap();
    // The alerts close_notify, user_canceled and internal_error.
    let alerts: [&[u8]; 3] =
        [&[21, 3, 3, 0, 2, 1, 0], &[21, 3, 3, 0, 2, 2, 90], &[21, 3, 3, 0, 2, 2, 80]];
    for hang_up in alerts.map(HangUp::Saying).into_iter().chain([HangUp::AtOnce]) {
        broker.script().hang_up = Some(hang_up);
        assert_fails(connect(broker.socket, ca.trusted(), None).await, ErrorKind::Tls, "closed");
        assert_fails(broker.open(&cluster).await, Unreachable, "closed the connection");
    }
}

#[tokio::test]
async fn a_bare_close_at_first_contact_may_be_a_broker_that_is_starting() {
    let hang_up = Some(HangUp::At(ApiKey::API_VERSIONS));
    let socket = Broker::start(Script { hang_up, ..Script::default() }).socket;
    let words = "still be starting, or the listener may expect TLS; try security.protocol=SSL";
    assert_fails(connect(socket, None, None).await, Unreachable, words);
    assert_fails(connect(socket, None, plain()).await, Unreachable, "=SASL_SSL");

    #[cfg(feature = "tls")]
    {
        let ca = crate::support::Authority::new("ca");
        let broker = ca.broker();
        broker.script().hang_up = hang_up;
        assert_fails(connect(broker.socket, ca.trusted(), None).await, Unreachable, "be starting");
    }
}

#[tokio::test]
async fn a_strange_answer_is_fatal_only_until_the_cluster_has_answered() {
    let answers: [&[u8]; 5] = [
        b"HTTP/1.1 503 Service Unavailable\r\n\r\n",
        b"\0\0\0\x05hello",
        // The alert unrecognized_name, a handshake message of no known type, and early data.
        &[21, 3, 3, 0, 2, 2, 112],
        &[22, 3, 3, 0, 4, 99, 0, 0, 0],
        &[23, 3, 3, 0, 1, 0],
    ];
    #[cfg(feature = "tls")]
    let ca = crate::support::Authority::new("ca");
    for (broker, tls) in [
        (Broker::start(Script::default()), None),
        #[cfg(feature = "tls")]
        (ca.broker(), Some(ca.trusted())),
    ] {
        let cluster = connect(broker.socket, tls.clone(), None).await.unwrap();
        cluster.disconnect().await;
        for answer in answers {
            broker.script().hang_up = Some(HangUp::Saying(answer));
            assert!(!connect(broker.socket, tls.clone(), None).await.unwrap_err().is_retriable());
            assert_fails(broker.open(&cluster).await, Unreachable, "");
            assert_fails(cluster.metadata(["orders"]).await, Unreachable, "");
        }
        broker.script().hang_up = None;
        cluster.metadata(["orders"]).await.unwrap();
    }
}

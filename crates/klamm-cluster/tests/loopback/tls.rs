//! Which certificates are accepted, by either side.

use klamm_cluster::{ErrorKind, Tls, TlsVersion};
use rcgen::{BasicConstraints, IsCa, KeyPair, date_time_ymd};
use rustls::ALL_VERSIONS;
use rustls::version::{TLS12, TLS13};

use crate::common::{assert_fails, connect};
use crate::support::{Authority, SaslListener, cycle, plain};

const VERSIONS: [TlsVersion; 2] = [TlsVersion::V1_2, TlsVersion::V1_3];

#[tokio::test]
async fn a_reply_of_many_records_arrives_whole_with_certificates_and_sasl() {
    let ca = Authority::new("ca");
    let broker = ca.mutual_broker();
    broker.script().sasl = Some(SaslListener::default());
    for version in VERSIONS {
        let tls = ca.issue("client").shown_by(ca.trusted().require_version(version));
        let mut connection = broker.connection(Some(tls), Some(plain())).await;
        let mut frame = vec![0; 300_001];
        cycle(&mut connection, &mut frame).await.unwrap();
        assert!(frame[4..].iter().all(|byte| *byte == 7));
    }
}

#[tokio::test]
async fn each_switch_lets_through_only_what_it_names() {
    let (ca, host) = (Authority::new("ca"), "127.0.0.1");
    let expired = ca.issue_with(host, |it| it.not_after = date_time_ymd(2001, 1, 1));
    let early = ca.issue_with(host, |it| it.not_before = date_time_ymd(4000, 1, 1));
    let of_a_ca = ca.issue_with(host, |it| it.is_ca = IsCa::Ca(BasicConstraints::Unconstrained));
    for (identity, words, only_the_name_is_wrong) in [
        (ca.issue("elsewhere.invalid"), "for another host name", true),
        (Authority::new("other").issue(host), "not from a trusted CA", false),
        (Authority::new("ca").issue(host), "not from a trusted CA", false),
        (expired, "has expired", false),
        (early, "not valid yet", false),
        (of_a_ca, "CA:FALSE", false),
    ] {
        let socket = identity.broker(ALL_VERSIONS, None).socket;
        assert_fails(connect(socket, ca.trusted(), None).await, ErrorKind::Tls, words);
        let any_name = connect(socket, ca.trusted().verify_host_name(false), None).await;
        assert_eq!(any_name.is_ok(), only_the_name_is_wrong, "{words}");
        connect(socket, Tls::new().danger_accept_any_certificate(true), None).await.unwrap();
    }
}

#[tokio::test]
async fn a_good_certificate_is_no_use_without_its_key() {
    let ca = Authority::new("ca");
    let mut identity = ca.issue("127.0.0.1");
    identity.key = KeyPair::generate().unwrap();
    let socket = identity.broker(ALL_VERSIONS, None).socket;
    for version in VERSIONS {
        let tls = ca.trusted().verify_host_name(false).require_version(version);
        assert_fails(connect(socket, tls, None).await, ErrorKind::Tls, "its certificate");
    }
}

#[tokio::test]
async fn the_system_does_not_trust_a_private_ca() {
    let error = connect(Authority::new("ca").broker().socket, Tls::new(), None).await.unwrap_err();
    // A machine without any roots gives the same advice.
    assert!(!error.is_retriable() && error.to_string().contains("ssl.ca.location"), "{error}");
}

#[tokio::test]
async fn a_missing_or_refused_client_certificate_is_named() {
    let ca = Authority::new("ca");
    let socket = ca.mutual_broker().socket;
    let expired = ca.issue_with("client", |it| it.not_after = date_time_ymd(2001, 1, 1));
    for version in VERSIONS {
        let tls = ca.trusted().require_version(version);
        let missing = connect(socket, tls.clone(), None).await;
        assert_fails(missing, ErrorKind::Tls, "requires a client certificate");
        for identity in [&Authority::new("other").issue("client"), &expired] {
            let refused = connect(socket, identity.shown_by(tls.clone()), None).await;
            assert_fails(refused, ErrorKind::Tls, "refused the client certificate");
        }
    }
}

#[tokio::test]
async fn a_required_version_is_the_only_one_spoken() {
    let ca = Authority::new("ca");
    for (theirs, ours) in [(&TLS12, TlsVersion::V1_3), (&TLS13, TlsVersion::V1_2)] {
        let socket = ca.issue("127.0.0.1").broker(&[theirs], None).socket;
        connect(socket, ca.trusted(), None).await.unwrap();
        let refused = connect(socket, ca.trusted().require_version(ours), None).await;
        assert_fails(refused, ErrorKind::Tls, "ssl.enabled.protocols");
    }
}

#[tokio::test]
async fn a_refusal_stays_fatal_after_the_cluster_was_reached() {
    let ca = Authority::new("ca");
    let cluster = connect(ca.broker().socket, ca.trusted(), None).await.unwrap();
    assert_fails(ca.mutual_broker().open(&cluster).await, ErrorKind::Tls, "client certificate");
    let stranger = Authority::new("other").broker();
    assert_fails(stranger.open(&cluster).await, ErrorKind::Tls, "not from a trusted CA");
}

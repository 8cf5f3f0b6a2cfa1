//! No password, token or key is printed or logged.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use klamm_cluster::{Pem, Sasl, Tls, Token};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::common::connect;
use crate::support::{Broker, PASSWORD, SaslListener, TOKEN, plain};

#[track_caller]
fn assert_clean(text: &str) {
    for secret in [PASSWORD, TOKEN] {
        let as_numbers = format!("{:?}", secret.as_bytes());
        assert!(
            !text.contains(secret) && !text.contains(as_numbers.trim_matches(['[', ']'])),
            "{text}"
        );
    }
}

fn all_mechanisms() -> [Sasl; 5] {
    let token = Token::new(TOKEN).extension("key", PASSWORD);
    [
        plain(),
        Sasl::scram_sha_256("alice", PASSWORD),
        Sasl::oauth_bearer_token(token.clone()),
        Sasl::oauth_bearer(move || std::future::ready(Ok(token.clone()))),
        Sasl::oauth_bearer(|| async { Ok(Token::new(format!("Bearer {TOKEN}"))) }),
    ]
}

#[test]
fn settings_hide_them() {
    let tls =
        Tls::new().client_certificate(Pem::text(TOKEN), Pem::text(TOKEN)).key_password(PASSWORD);
    assert_clean(&format!("{tls:?} {:#?}", all_mechanisms()));
}

#[tokio::test]
async fn connections_errors_and_logs_hide_them() {
    let log = Log::default();
    // For the whole process: tracing may miss one thread's subscriber while others run without any.
    tracing::subscriber::set_global_default(log.clone()).unwrap();
    for (handshake, refuses_all) in [(0, false), (0, true), (1, false), (1, true)] {
        let broker = Broker::with_sasl(SaslListener { handshake, refuses_all, lifetime_ms: 0 });
        for sasl in all_mechanisms() {
            match connect(broker.socket, None, sasl).await {
                Ok(cluster) => {
                    assert_clean(&format!("{cluster:?} {:?}", broker.open(&cluster).await))
                }
                Err(error) => assert_clean(&format!("{error} {error:?}")),
            }
        }
    }
    let log = log.0.lock().unwrap().clone();
    assert!(log.contains("authenticated"));
    assert_clean(&log);
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl Log {
    fn add(&self, entry: &dyn std::fmt::Debug) {
        writeln!(self.0.lock().unwrap(), "{entry:?}").unwrap();
    }
}

impl Subscriber for Log {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.add(span);
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        self.add(values);
    }

    fn event(&self, event: &Event<'_>) {
        self.add(event);
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

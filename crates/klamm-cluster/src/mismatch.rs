//! What to say when the client and the listener disagree on `security.protocol`.
//!
//! Kafka has no reply for most of these. It closes the connection, as it also does when it shuts
//! down, so a close counts as evidence only until the cluster has answered once.

use crate::{Error, ErrorKind, Settings};

/// A forwarded port accepts connections and closes them until its broker listens.
const STARTING: &str = "Kafka may still be starting";

/// The step of a first conversation at which a broker can hang up.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    TlsHandshake,
    ApiVersions,
    Sasl,
    FirstRequestWithoutSasl,
}

/// The likely reason for a hang-up at `step`.
pub(crate) fn suspect(step: Step, settings: &Settings) -> (ErrorKind, String) {
    let (tls, sasl) = (settings.tls.is_some(), settings.sasl.is_some());
    match step {
        Step::TlsHandshake => (
            ErrorKind::Tls,
            format!("{STARTING}, or the listener may not use TLS; {}", advice(false, sasl)),
        ),
        // Kafka sends an alert for these two, so a bare close is more likely a proxy's.
        Step::ApiVersions if tls => (
            ErrorKind::Unreachable,
            format!("{STARTING}, or the listener may want a client certificate, or another one"),
        ),
        Step::ApiVersions => (
            ErrorKind::Unreachable,
            format!("{STARTING}, or the listener may expect TLS; {}", advice(true, sasl)),
        ),
        Step::Sasl => (
            ErrorKind::Authentication,
            "the user name or password may be wrong, which a broker before Kafka 1.0 does not say"
                .to_owned(),
        ),
        Step::FirstRequestWithoutSasl => (
            ErrorKind::Authentication,
            format!("the listener may expect SASL; {}", advice(tls, true)),
        ),
    }
}

/// Whether the four bytes in the place of a reply's size start a TLS alert or handshake.
pub(crate) fn is_tls_record(size: [u8; 4]) -> bool {
    matches!(size, [0x15 | 0x16, 3, 0..=4, _])
}

pub(crate) fn expects_tls(settings: &Settings) -> Error {
    let advice = advice(true, settings.sasl.is_some());
    Error::foreign(format_args!("the listener expects TLS; {advice}"))
}

#[cfg(feature = "tls")]
pub(crate) fn not_tls(settings: &Settings) -> Error {
    let advice = advice(false, settings.sasl.is_some());
    Error::foreign(format_args!("its answer is not TLS; check the port, or {advice}"))
}

pub(crate) fn not_sasl(settings: &Settings) -> Error {
    let advice = advice(settings.tls.is_some(), false);
    Error::new(ErrorKind::Authentication, format_args!("the listener does not use SASL; {advice}"))
}

fn advice(tls: bool, sasl: bool) -> &'static str {
    match (tls, sasl) {
        (false, false) => "try security.protocol=PLAINTEXT",
        (false, true) => "try security.protocol=SASL_PLAINTEXT",
        (true, false) => "try security.protocol=SSL",
        (true, true) => "try security.protocol=SASL_SSL",
    }
}

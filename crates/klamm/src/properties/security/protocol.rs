//! Decides whether to use TLS and SASL.

use crate::Error;
use crate::properties::entry::Entry;

#[derive(Clone, Copy, Default)]
pub(super) struct Protocol {
    pub(super) tls: bool,
    pub(super) sasl: bool,
}

const NAMES: [(&str, Protocol); 4] = [
    ("PLAINTEXT", Protocol { tls: false, sasl: false }),
    ("SSL", Protocol { tls: true, sasl: false }),
    ("SASL_PLAINTEXT", Protocol { tls: false, sasl: true }),
    ("SASL_SSL", Protocol { tls: true, sasl: true }),
];

/// Whether a prefix in a list of brokers asks for TLS.
pub(crate) fn asks_for_tls(brokers: &str) -> bool {
    Protocol::implied_by(brokers).tls
}

/// The value of `security.protocol` that gives these settings.
pub(in crate::properties) fn protocol_name(cluster: &klamm_cluster::Settings) -> &'static str {
    NAMES[usize::from(cluster.tls.is_some()) + 2 * usize::from(cluster.sasl.is_some())].0
}

impl Protocol {
    /// What `security.protocol` says, or else the prefixes of the brokers. Java ignores those, but
    /// whoever writes `SSL://` must not get plain text.
    pub(super) fn choose(named: Option<&Entry>, bootstrap: &Entry) -> Result<Self, Error> {
        let implied = Self::implied_by(bootstrap.text());
        let Some(entry) = named else { return Ok(implied) };
        let protocol = entry.choice(&NAMES)?;
        if implied.tls && !protocol.tls {
            return Err(entry.error(format_args!(
                "it means plain text, but a prefix in {} asks for TLS; use SSL or SASL_SSL, or \
                 remove the prefix",
                bootstrap.name
            )));
        }
        Ok(protocol)
    }

    /// The most that any prefix asks for. A prefix may be any listener's name, such as `KAFKA+SSL`.
    fn implied_by(brokers: &str) -> Self {
        let mut implied = Self::default();
        for broker in brokers.to_ascii_uppercase().split(|c: char| c == ',' || c.is_whitespace()) {
            let Some((prefix, _)) = broker.split_once("://") else { continue };
            let tls = ["SSL", "TLS", "HTTPS"].iter().any(|sign| prefix.contains(sign));
            implied.tls |= tls;
            // A bare `SASL://` does not say that a password may travel in the clear.
            implied.sasl |= prefix == "SASL_PLAINTEXT" || tls && prefix.contains("SASL");
        }
        implied
    }
}

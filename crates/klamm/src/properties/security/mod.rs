//! The properties that only have a meaning together: the brokers, the protocol, TLS and SASL.

mod jaas;
mod protocol;
mod sasl;
mod store;
#[cfg(test)]
mod tests;
mod tls;
mod unsecured;

use klamm_cluster::Address;

use self::protocol::Protocol;
pub(crate) use self::protocol::asks_for_tls;
pub(super) use self::store::check_store_type;
use super::entry::{Entry, syntax_hint};
use super::note::Note;
use crate::{ConsumerBuilder, Error, ErrorKind};

/// What an entry is kept as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Bootstrap,
    Protocol,
    TrustFile,
    TrustStore,
    TrustText,
    ChainFile,
    ChainText,
    KeyFile,
    KeyText,
    KeyStore,
    KeyPassword,
    StorePassword,
    HostNameCheck,
    CertificateCheck,
    Versions,
    NewestVersion,
    Mechanism,
    User,
    Password,
    Jaas,
    UnsecuredJwt,
    OAuthConfig,
}

#[derive(Default)]
pub(super) struct Security<'a> {
    /// At most one for each slot, in the order in which they were given.
    entries: Vec<(Slot, &'a Entry)>,
}

impl<'a> Security<'a> {
    pub(super) fn keep(&mut self, slot: Slot, entry: &'a Entry) {
        // An empty value unsets a property. But an empty protocol is more likely a template that
        // nobody filled in than a wish for plain text, and Java turns the host name check off so.
        if !entry.text().is_empty() || matches!(slot, Slot::Protocol | Slot::HostNameCheck) {
            self.entries.push((slot, entry));
        }
    }

    pub(super) fn apply(
        &self,
        builder: &mut ConsumerBuilder,
        note: &mut Note<'a>,
    ) -> Result<(), Error> {
        let bootstrap = self.get(Slot::Bootstrap).ok_or_else(|| {
            let message = "no broker is given; set bootstrap.servers to HOST:PORT";
            Error::new(ErrorKind::Settings, message)
        })?;
        builder.bootstrap = Ok(addresses(bootstrap)?);
        let protocol = Protocol::choose(self.get(Slot::Protocol), bootstrap)?;
        self.check_unused(protocol, note)?;
        builder.cluster.tls = protocol.tls.then(|| tls::settings(self)).transpose()?;
        builder.cluster.sasl = protocol.sasl.then(|| sasl::settings(self)).transpose()?;
        Ok(())
    }

    /// Someone who gives a CA or a password and forgets the protocol does not want plain text.
    /// Someone who names a protocol has chosen, and gets a note.
    fn check_unused(&self, protocol: Protocol, note: &mut Note<'a>) -> Result<(), Error> {
        for (_, entry) in self.entries.iter().filter(|(_, entry)| !entry.text().is_empty()) {
            let (reason, fix) = if !protocol.tls && entry.name.contains("ssl.") {
                ("security.protocol has no TLS", "SSL, or SASL_SSL to log in as well")
            } else if !protocol.sasl && entry.name.contains("sasl.") {
                ("security.protocol has no SASL", "SASL_SSL, or SASL_PLAINTEXT to do without TLS")
            } else {
                continue;
            };
            if self.get(Slot::Protocol).is_none() {
                return Err(entry.error(format_args!(
                    "it has no effect while security.protocol is not set; set that to {fix}"
                )));
            }
            note.ignore(entry, reason);
        }
        Ok(())
    }

    fn get(&self, slot: Slot) -> Option<&'a Entry> {
        self.last(&[slot]).map(|(_, entry)| entry)
    }

    /// Of several ways to give one thing, the one that came last.
    fn last(&self, slots: &[Slot]) -> Option<(Slot, &'a Entry)> {
        self.entries.iter().rfind(|(slot, _)| slots.contains(slot)).copied()
    }
}

fn addresses(entry: &Entry) -> Result<Vec<Address>, Error> {
    Address::parse_list(entry.text()).map_err(|why| match entry.shown_value() {
        Some(value) => entry.error(format_args!("{why}{}", syntax_hint(value))),
        None => entry.bad_value("HOST:PORT, separated by commas and without credentials"),
    })
}

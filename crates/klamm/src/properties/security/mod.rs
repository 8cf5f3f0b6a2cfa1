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
pub(super) use self::protocol::protocol_name;
use super::entry::{Entry, syntax_hint};
use super::note::Note;
use super::table::{self, Action, Key, Refused, Scope};
use crate::builder::Connects;
use crate::{Error, ErrorKind};

const NO_TLS: &str = "security.protocol has no TLS";
const NO_SASL: &str = "security.protocol has no SASL";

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
    /// A kind of store that is no file, and so cannot be PEM.
    StoreType,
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
    /// At most one for each setting, in the order in which they were given.
    entries: Vec<(Slot, &'a Entry)>,
    refused: Vec<(&'static Refused, &'a Entry)>,
}

impl<'a> Security<'a> {
    pub(super) fn keep(&mut self, slot: Slot, entry: &'a Entry) {
        if slot == Slot::StoreType && store::is_file_type(entry) {
            return;
        }
        // An empty value unsets a property. But an empty protocol is more likely a template that
        // nobody filled in than a wish for plain text, and Java turns the host name check off so.
        if !entry.text().is_empty() || matches!(slot, Slot::Protocol | Slot::HostNameCheck) {
            self.entries.push((slot, entry));
        }
    }

    /// Keeps an entry that is an error unless the protocol turns out to have no use for it.
    pub(super) fn refuse(&mut self, group: &'static Refused, entry: &'a Entry) {
        self.refused.push((group, entry));
    }

    pub(super) fn has_brokers(&self) -> bool {
        self.get(Slot::Bootstrap).is_some()
    }

    pub(super) fn apply(
        &self,
        builder: &mut impl Connects,
        note: &mut Note<'a>,
    ) -> Result<(), Error> {
        let bootstrap = self.get(Slot::Bootstrap).ok_or_else(|| {
            let message = "no broker is given; set bootstrap.servers to HOST:PORT";
            Error::new(ErrorKind::Settings, message)
        })?;
        let (brokers, cluster, given) = builder.connection_mut();
        *brokers = Ok(addresses(bootstrap)?);
        let protocol = Protocol::choose(self.get(Slot::Protocol), bootstrap)?;
        self.check_refused(protocol, note)?;
        self.check_unused(protocol, note)?;
        cluster.tls = protocol.tls.then(|| tls::settings(self)).transpose()?;
        cluster.sasl = protocol.sasl.then(|| sasl::settings(self)).transpose()?;
        let is_used = |entry: &&Entry| {
            protocol.tls && entry.name.contains("ssl.")
                || protocol.sasl && entry.name.contains("sasl.")
        };
        self.entries.iter().map(|(_, entry)| *entry).filter(is_used).for_each(|it| given.keep(it));
        Ok(())
    }

    /// A prefix that asked for TLS must not vanish with the list of brokers that it was in.
    pub(super) fn check_replaced(
        &self,
        mut all: impl Iterator<Item = &'a Entry>,
    ) -> Result<(), Error> {
        let is_secure_list = |entry: &Entry| {
            let Some(Key::Setting(row)) = table::find(&entry.name) else { return false };
            matches!(row.action, Action::Keep(Slot::Bootstrap)) && asks_for_tls(entry.text())
        };
        if self.get(Slot::Protocol).is_some()
            || self.get(Slot::Bootstrap).is_some_and(is_secure_list)
        {
            return Ok(());
        }
        all.find(|entry| is_secure_list(entry)).map_or(Ok(()), |replaced| {
            Err(replaced.error(
                "its prefix asks for TLS, but the brokers that replace it have no such prefix; set \
                 security.protocol to SSL or SASL_SSL, or to PLAINTEXT to do without TLS",
            ))
        })
    }

    /// A leftover from another set-up is harmless only if the settings rule that set-up out.
    fn check_refused(&self, protocol: Protocol, note: &mut Note<'a>) -> Result<(), Error> {
        let is_named = self.get(Slot::Protocol).is_some();
        let is_other =
            |name| sasl::mechanism_name(self).is_some_and(|it| !it.eq_ignore_ascii_case(name));
        for &(group, entry) in &self.refused {
            let reason = match group.scope {
                Scope::Tls if is_named && !protocol.tls => NO_TLS,
                Scope::Sasl | Scope::Mechanism(_) if is_named && !protocol.sasl => NO_SASL,
                Scope::Mechanism(name) if protocol.sasl && is_other(name) => {
                    "for another SASL mechanism"
                }
                _ => return Err(entry.error(group.advice)),
            };
            note.ignore(entry, reason);
        }
        Ok(())
    }

    /// Someone who gives a CA or a password and forgets the protocol does not want plain text.
    /// Someone who names a protocol has chosen, and gets a note.
    fn check_unused(&self, protocol: Protocol, note: &mut Note<'a>) -> Result<(), Error> {
        for (_, entry) in self.entries.iter().filter(|(_, entry)| !entry.text().is_empty()) {
            let (reason, fix) = if !protocol.tls && entry.name.contains("ssl.") {
                (NO_TLS, "SSL, or SASL_SSL to log in as well")
            } else if !protocol.sasl && entry.name.contains("sasl.") {
                (NO_SASL, "SASL_SSL, or SASL_PLAINTEXT to do without TLS")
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

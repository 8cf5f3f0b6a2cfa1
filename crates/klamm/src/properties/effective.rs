//! Makes properties of a builder.

use std::fmt;

use super::Properties;
use super::entry::Entry;
use super::field::Value;
use super::role::Client;
use super::security::{Slot, protocol_name};
use super::table::{self, Action, Row};
use crate::Profile;

/// What a builder was given that its settings do not tell.
#[derive(Clone, Default)]
pub(crate) struct Given {
    pub(super) profile: Option<Profile>,
    /// The TLS and SASL properties in use that are no secrets, by their main names.
    security: Vec<(&'static str, String)>,
}

impl Given {
    pub(super) fn keep(&mut self, entry: &Entry) {
        if let Some((row, value)) = entry.public_row().zip(entry.shown_value()) {
            self.security.push((row.name(), value.to_owned()));
        }
    }

    /// Drops the properties with `part` in their name, as a typed method has replaced them.
    pub(crate) fn forget(&mut self, part: &str) {
        self.security.retain(|(name, _)| !name.contains(part));
    }

    fn get(&self, row: &Row) -> Option<String> {
        self.security.iter().find(|(name, _)| *name == row.name()).map(|(_, value)| value.clone())
    }
}

/// The builder shows its TLS and SASL settings themselves.
impl fmt::Debug for Given {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Given").field("profile", &self.profile).finish_non_exhaustive()
    }
}

pub(super) fn effective<C: Client>(client: &C) -> Properties {
    let (bootstrap, cluster, given) = client.connection();
    let value = |row: &Row| match row.action {
        Action::Connection(field) => (field.get)(cluster),
        Action::Profile => given.profile?.text(),
        Action::Keep(Slot::Bootstrap) => {
            let brokers: Vec<_> = bootstrap.iter().flatten().map(ToString::to_string).collect();
            (!brokers.is_empty()).then(|| brokers.join(","))
        }
        Action::Keep(Slot::Protocol) => Some(protocol_name(cluster).to_owned()),
        Action::Keep(Slot::Mechanism) => Some(cluster.sasl.as_ref()?.mechanism().to_owned()),
        Action::Keep(_) => given.get(row),
        action => (C::field(action)?.get)(client),
    };
    // A row that overrules another is that one's second name.
    let rows = table::rows().filter(|row| row.overrules.is_none());
    let entries = rows.filter_map(|row| Some(Entry::trusted(row.name(), &value(row)?)));
    Properties { entries: entries.collect() }
}

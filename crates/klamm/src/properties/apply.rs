//! Makes a builder of properties.

use std::collections::HashSet;

use super::effective::effective;
use super::entry::Entry;
use super::note::Note;
use super::role::{Client, Role};
use super::security::Security;
use super::table::{self, Action, Key, Row, Scope};
use super::{Properties, suggest};
use crate::{ConsumerBuilder, Error, ProducerBuilder, Profile};

impl ConsumerBuilder {
    /// A builder with these settings, which its methods can still change. `bootstrap.servers` must
    /// be among them, and [`Properties::reference`] lists the rest.
    ///
    /// Well-known names that do not apply are ignored, with one `tracing` warning for them all. An
    /// unknown name, a bad value, or a security setting that klamm cannot honour is an error of the
    /// kind [`Settings`](crate::ErrorKind::Settings), which never shows a secret.
    ///
    /// It blocks while it checks the certificate and key files that the properties name.
    pub fn from_properties(properties: &Properties) -> Result<Self, Error> {
        apply(Self::new(""), properties)
    }

    /// As [`from_properties`](Self::from_properties), with an [`archive`](Self::archive). Without
    /// `bootstrap.servers`, only that is read.
    #[cfg(feature = "archive")]
    pub fn from_properties_and_archive(
        properties: &Properties,
        archive: crate::Archive,
    ) -> Result<Self, Error> {
        apply(crate::Consumer::archive_builder(archive), properties)
    }
}

macro_rules! table_methods {
    ($($builder:ty),+) => {$(
        impl $builder {
            /// Takes on a profile's values (`profile`). They replace what was set before, so call
            /// this first.
            pub fn profile(mut self, profile: Profile) -> Self {
                apply_profile(&mut self, profile);
                self
            }

            /// The value in force of each setting that this kind of client has, defaults included,
            /// under its main name. Sizes are in bytes, and what has no value is left out.
            ///
            /// It holds no secret. Of TLS and SASL it has the protocol, the mechanism, and what was
            /// given as properties.
            pub fn effective(&self) -> Properties {
                effective(self)
            }
        }
    )+};
}

table_methods!(ConsumerBuilder, ProducerBuilder);

impl ProducerBuilder {
    /// As [`ConsumerBuilder::from_properties`], for a producer. `transactional.id`, and a partitioner
    /// that klamm does not have, are errors too.
    pub fn from_properties(properties: &Properties) -> Result<Self, Error> {
        apply(Self::new(""), properties)
    }
}

fn apply<C: Client>(mut client: C, properties: &Properties) -> Result<C, Error> {
    let entries = in_force(&properties.entries, C::ROLE)?;
    let rows = entries.iter().filter_map(|(key, entry)| match key {
        Some(Key::Setting(row)) => Some((row, entry)),
        _ => None,
    });
    let is_overruled = |name| rows.clone().any(|(row, _)| row.overrules == Some(name));
    if let Some((_, entry)) = rows.clone().find(|(row, _)| matches!(row.action, Action::Profile))
        && !entry.text().is_empty()
    {
        apply_profile(&mut client, entry.word()?);
    }
    let (mut security, mut note) = (Security::default(), Note::default());
    for &(key, entry) in &entries {
        match key {
            None => note.ignore(entry, C::ROLE.foreign()),
            Some(Key::Setting(row)) if is_overruled(row.name()) => {
                note.ignore(entry, "librdkafka's own name for it is set too");
            }
            Some(Key::Setting(row)) => match row.action {
                Action::Keep(slot) => security.keep(slot, entry),
                _ => set(&mut client, row, entry)?,
            },
            Some(Key::Ignored(group)) => note.ignore(entry, group.reason),
            Some(Key::Refused(group)) if group.allows(entry.text()) => {
                note.ignore(entry, "its value changes nothing");
            }
            Some(Key::Refused(group)) => security.refuse(group, entry),
        }
    }
    // With no broker to talk to, there is nothing to secure.
    if client.needs_brokers() || security.has_brokers() {
        security.apply(&mut client, &mut note)?;
    }
    let own = properties.entries.iter().filter(|entry| is_addressed(entry, C::ROLE));
    security.check_replaced(own)?;
    note.emit();
    Ok(client)
}

fn apply_profile(client: &mut impl Client, profile: Profile) {
    client.connection_mut().2.profile = Some(profile);
    for (name, value) in profile.properties() {
        let entry = Entry::new(name, value);
        let applied = entry.public_row().map(|row| set(client, row, &entry));
        assert_eq!(applied, Some(Ok(())), "a profile has a bad value for {name}");
    }
}

/// Sets the row's field, if this kind of client has it.
fn set<C: Client>(client: &mut C, row: &Row, entry: &Entry) -> Result<(), Error> {
    match row.action {
        Action::Connection(field) => (field.set)(client.connection_mut().1, entry),
        action => C::field(action).map_or(Ok(()), |field| (field.set)(client, entry)),
    }
}

/// The last entry for each setting, in order. So a bad value that was replaced does no harm. What is
/// for the other kind of client has no key, and is not checked.
fn in_force(entries: &[Entry], role: Role) -> Result<Vec<(Option<Key>, &Entry)>, Error> {
    let keys = entries.iter().map(|entry| match table::find(&entry.name) {
        _ if !is_addressed(entry, role) => Ok((None, entry)),
        Some(key) => Ok((concerns(key, role).then_some(key), entry)),
        None => Err(suggest::unknown(entry)),
    });
    let mut entries = keys.collect::<Result<Vec<_>, _>>()?;
    let mut seen = HashSet::new();
    entries.reverse();
    entries.retain(|(key, entry)| {
        seen.insert(match key {
            Some(Key::Setting(row)) => row.name(),
            Some(Key::Refused(_)) => table::without_prefix(&entry.name),
            Some(Key::Ignored(_)) | None => &entry.name,
        })
    });
    entries.reverse();
    Ok(entries)
}

/// Whether no prefix says that the entry is for the other kind of client.
fn is_addressed(entry: &Entry, role: Role) -> bool {
    Role::of_name(&entry.name).is_none_or(|named| named == role)
}

fn concerns(key: Key, role: Role) -> bool {
    match key {
        Key::Setting(Row { action: Action::Consumer(_), .. }) => role == Role::Consumer,
        Key::Setting(Row { action: Action::Producer(_), .. }) => role == Role::Producer,
        Key::Refused(group) => role == Role::Producer || !matches!(group.scope, Scope::Producer),
        _ => true,
    }
}

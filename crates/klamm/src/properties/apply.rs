//! Makes a builder of properties.

use std::collections::HashSet;

use super::entry::Entry;
use super::note::Note;
use super::security::Security;
use super::table::{self, Action, Key};
use super::{Properties, suggest};
use crate::{Archive, Consumer, ConsumerBuilder, Error};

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
        Self::new("").apply(properties)
    }

    /// As [`from_properties`](Self::from_properties), with an [`archive`](Self::archive). Without
    /// `bootstrap.servers`, only that is read.
    pub fn from_properties_and_archive(
        properties: &Properties,
        archive: Archive,
    ) -> Result<Self, Error> {
        Consumer::archive_builder(archive).apply(properties)
    }

    fn apply(self, properties: &Properties) -> Result<Self, Error> {
        let entries = in_force(&properties.entries)?;
        let is_overruled = |name| {
            let overrules = |key: &Key| matches!(key, Key::Setting(row) if row.overrules == name);
            entries.iter().any(|(key, _)| overrules(key))
        };
        let mut builder = self;
        let (mut security, mut note) = (Security::default(), Note::default());
        for &(key, entry) in &entries {
            match key {
                Key::Setting(row) if is_overruled(Some(row.name())) => {
                    note.ignore(entry, "librdkafka's own name for it is set too");
                }
                Key::Setting(row) => match row.action {
                    Action::Set(set) => set(&mut builder, entry)?,
                    Action::Keep(slot) => security.keep(slot, entry),
                },
                Key::Ignored(group) => note.ignore(entry, group.reason),
                Key::Refused(group) if group.allows(entry.text()) => {
                    note.ignore(entry, "its value changes nothing");
                }
                Key::Refused(group) => security.refuse(group, entry),
            }
        }
        security.apply(&mut builder, &mut note)?;
        security.check_replaced(&properties.entries)?;
        note.emit();
        Ok(builder)
    }
}

/// The last entry for each setting, in order. So a bad value that was replaced does no harm.
fn in_force(entries: &[Entry]) -> Result<Vec<(Key, &Entry)>, Error> {
    let keys = entries.iter().map(|entry| match table::find(&entry.name) {
        Some(key) => Ok((key, entry)),
        None => Err(suggest::unknown(entry)),
    });
    let mut entries = keys.collect::<Result<Vec<_>, _>>()?;
    let mut seen = HashSet::new();
    entries.reverse();
    entries.retain(|(key, entry)| {
        seen.insert(match key {
            Key::Setting(row) => row.name(),
            Key::Refused(_) => table::without_prefix(&entry.name),
            Key::Ignored(_) => &entry.name,
        })
    });
    entries.reverse();
    Ok(entries)
}

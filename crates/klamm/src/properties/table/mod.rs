//! Every name that klamm knows. The parser, `-X list` and `docs/settings.md` all come from here.

#[cfg(feature = "archive")]
mod archive;
mod group;
mod ignored;
mod producer;
mod refused;
mod settings;

use std::sync::LazyLock;

pub(super) use self::ignored::{IGNORED, Ignored};
pub(super) use self::refused::{KERBEROS, OIDC, REFUSED, Refused, Scope};
pub(super) use self::settings::SECTIONS;
use super::field::Field;
use super::role::Role;
use super::security::Slot;
use crate::{ConsumerBuilder, ProducerBuilder};

/// kcat's prefix for what librdkafka sets by topic.
const TOPIC_PREFIX: &str = "topic.";

/// Each name on its own, the settings first.
static KEYS: LazyLock<Vec<(&str, Key)>> = LazyLock::new(|| {
    let settings = rows().map(|row| (row.names, Key::Setting(row)));
    let ignored = IGNORED.iter().map(|group| (group.names, Key::Ignored(group)));
    let refused = REFUSED.iter().map(|group| (group.names, Key::Refused(group)));
    let lists = settings.chain(ignored).chain(refused);
    lists.flat_map(|(names, key)| names.split(' ').map(move |name| (name, key))).collect()
});

/// What klamm does with a name.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Setting(&'static Row),
    Ignored(&'static Ignored),
    Refused(&'static Refused),
}

pub(super) struct Section {
    pub(super) title: &'static str,
    pub(super) rows: &'static [Row],
}

/// A setting that klamm applies.
pub(super) struct Row {
    /// The usual name and then its aliases, separated by spaces.
    names: &'static str,
    /// A value that changes nothing, or empty if there is none.
    pub(super) default: &'static str,
    pub(super) about: &'static str,
    pub(super) action: Action,
    pub(super) secret: bool,
    /// A name that means something else to librdkafka. Whoever sets this row too means that.
    pub(super) overrules: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Connection(Field<klamm_cluster::Settings>),
    Consumer(Field<ConsumerBuilder>),
    Producer(Field<ProducerBuilder>),
    Both(Field<ConsumerBuilder>, Field<ProducerBuilder>),
    /// It goes before all others.
    Profile,
    /// Its meaning depends on other entries, so it waits for them.
    Keep(Slot),
}

impl Row {
    const fn new(names: &'static str, action: Action) -> Self {
        Self { names, default: "", about: "", action, secret: false, overrules: None }
    }

    const fn default(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    const fn overrules(self, name: &'static str) -> Self {
        Self { overrules: Some(name), ..self }
    }

    pub(super) fn name(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }
}

pub(super) fn find(name: &str) -> Option<Key> {
    find_exactly(name).or_else(|| find_exactly(without_prefix(name)))
}

fn find_exactly(name: &str) -> Option<Key> {
    let covers = |known: &str| match known.strip_suffix('*') {
        Some(family) => name.starts_with(family),
        None => name == known,
    };
    KEYS.iter().find(|(known, _)| covers(known)).map(|(_, key)| *key)
}

/// The name without a prefix that only says which part of a program it is for.
pub(super) fn without_prefix(name: &str) -> &str {
    let for_role = role_prefixes().find_map(|prefix| name.strip_prefix(prefix));
    // Some of librdkafka's names start with `topic.` themselves.
    let for_topic = || name.strip_prefix(TOPIC_PREFIX).filter(|rest| !rest.starts_with("meta"));
    for_role.or_else(for_topic).unwrap_or(name)
}

/// Among the names in one file or map, the higher wins.
pub(super) fn precedence(name: &str) -> usize {
    role_prefixes().filter(|prefix| name.starts_with(prefix)).count()
}

fn role_prefixes() -> impl Iterator<Item = &'static str> {
    [Role::Consumer, Role::Producer].into_iter().flat_map(Role::prefixes)
}

/// Every whole name, the settings first.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|(name, _)| *name).filter(|name| !name.ends_with('*'))
}

/// The names whose values are secret, and the endings of those that klamm does not apply.
pub(super) fn secret_names() -> impl Iterator<Item = &'static str> {
    let endings = [".password", ".passphrase", ".secret", ".user.info", ".auth.token"];
    rows().filter(|row| row.secret).flat_map(Row::names).chain(endings)
}

/// Whether `name` is known, and is a secret or bears on security.
pub(super) fn is_sensitive(name: &str) -> bool {
    match find(name) {
        Some(Key::Setting(row)) => matches!(row.action, Action::Keep(_)),
        Some(Key::Ignored(_)) => secret_names().any(|ending| name.ends_with(ending)),
        Some(Key::Refused(group)) => !matches!(group.scope, Scope::Producer),
        None => false,
    }
}

pub(super) fn rows() -> impl Iterator<Item = &'static Row> {
    SECTIONS.iter().flat_map(|section| section.rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_listed_twice() {
        let mut seen = std::collections::HashSet::new();
        for name in names() {
            assert!(!name.is_empty() && seen.insert(name), "{name:?}");
        }
    }
}

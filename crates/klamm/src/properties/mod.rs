//! Settings by their Java and librdkafka names.
//!
//! A file goes through `file` and `syntax` to become entries. `apply` looks each up in `table`, and
//! leaves those that depend on each other to `security`.

mod apply;
mod effective;
mod entry;
mod field;
mod file;
mod kcat;
mod note;
mod reference;
mod reset;
mod role;
mod security;
mod suggest;
mod syntax;
mod table;
mod value;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

pub(crate) use self::effective::Given;
use self::entry::Entry;
pub use self::reference::PropertyReference;
use self::role::Role;
pub(crate) use self::security::asks_for_tls;
use crate::Error;

/// Settings under the names that the Java client and librdkafka give them, for
/// [`ConsumerBuilder::from_properties`](crate::ConsumerBuilder::from_properties) and
/// [`ProducerBuilder::from_properties`](crate::ProducerBuilder::from_properties), which check them.
/// One set can serve both.
///
/// A later value replaces an earlier one, also under another name for the same setting. `Debug`
/// shows no secret, and no value of a name that klamm does not apply.
///
/// ```no_run
/// use klamm::{ConsumerBuilder, Properties};
///
/// # fn main() -> Result<(), klamm::Error> {
/// let mut properties = Properties::new();
/// properties.load("client.properties")?;
/// properties.set("memory.max.bytes", "32MiB");
/// let builder = ConsumerBuilder::from_properties(&properties)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Default)]
pub struct Properties {
    entries: Vec<Entry>,
}

impl Properties {
    /// No properties.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one property. A backslash in `value` is not an escape, as it is in a file.
    pub fn set(&mut self, name: impl AsRef<str>, value: impl AsRef<str>) {
        self.extend([(name, value)]);
    }

    /// Adds the properties in a file of up to 1 MiB, which has the syntax of `java.util.Properties`.
    /// It blocks while it reads, and adds nothing if it fails.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        self.add(syntax::parse(&file::read(path)?, Some(path.into()))?);
        Ok(())
    }

    /// The last value given for a setting, under this name or an alias. Names that start with
    /// `consumer.` or `producer.` count apart. It gives only what [`iter`](Self::iter) does.
    pub fn get(&self, name: &str) -> Option<&str> {
        let wanted = setting(name)?;
        self.entries.iter().rfind(|entry| setting(&entry.name) == Some(wanted))?.shown_value()
    }

    /// The names and values, the later winning. It leaves out secrets, values that could hold one,
    /// and names that klamm does not apply.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().filter_map(|entry| entry.shown_name().zip(entry.shown_value()))
    }

    /// The last value given under exactly this name, even a secret or one that klamm does not apply,
    /// such as `schema.registry.url`. Keep it out of logs.
    pub fn expose(&self, name: &str) -> Option<&str> {
        self.entries.iter().rfind(|entry| entry.name == name).map(|entry| &*entry.value)
    }

    /// Every name that klamm knows, and what it does with it.
    pub fn reference() -> PropertyReference {
        PropertyReference::new()
    }

    /// Adds what one file or map holds. In there, `consumer.x` and `producer.x` beat `x` wherever
    /// they stand, as they do in Kafka Connect.
    fn add(&mut self, mut entries: Vec<Entry>) {
        entries.sort_by_key(|entry| table::precedence(&entry.name));
        self.entries.append(&mut entries);
    }
}

/// Whom a name is for, and the main name of what it sets.
fn setting(name: &str) -> Option<(Option<Role>, &'static str)> {
    let table::Key::Setting(row) = table::find(name)? else { return None };
    Some((Role::of_name(name), row.name()))
}

/// Parses the text of a properties file.
impl FromStr for Properties {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut properties = Self::new();
        properties.add(syntax::parse(text, None)?);
        Ok(properties)
    }
}

impl<N: AsRef<str>, V: AsRef<str>> Extend<(N, V)> for Properties {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, pairs: I) {
        let entry = |(name, value): (N, V)| Entry::new(name.as_ref(), value.as_ref());
        self.add(pairs.into_iter().map(entry).collect());
    }
}

impl<N: AsRef<str>, V: AsRef<str>> FromIterator<(N, V)> for Properties {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut properties = Self::new();
        properties.extend(pairs);
        properties
    }
}

impl fmt::Debug for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.entries.iter().map(|entry| {
            (entry.shown_name().unwrap_or(HIDDEN), entry.shown_value().unwrap_or(HIDDEN))
        });
        f.debug_map().entries(shown).finish()
    }
}

const HIDDEN: &str = "[hidden]";

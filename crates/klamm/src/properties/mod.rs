//! Settings by their Java and librdkafka names.
//!
//! A file goes through `file` and `syntax` to become entries. `apply` looks each up in `table`, and
//! leaves those that depend on each other to `security`.

mod apply;
mod entry;
mod file;
mod note;
mod reference;
mod reset;
mod security;
mod suggest;
mod syntax;
mod table;
mod value;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use self::entry::Entry;
pub use self::reference::PropertyReference;
pub(crate) use self::security::asks_for_tls;
use crate::Error;

/// Settings under the names that the Java client and librdkafka give them, for
/// [`ConsumerBuilder::from_properties`](crate::ConsumerBuilder::from_properties), which checks them.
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

    /// Every name that klamm knows, and what it does with it.
    pub fn reference() -> PropertyReference {
        PropertyReference::new()
    }

    /// Adds what one file or map holds. In there, `consumer.x` beats `x` wherever it stands, as it
    /// does in Kafka Connect.
    fn add(&mut self, mut entries: Vec<Entry>) {
        entries.sort_by_key(|entry| table::precedence(&entry.name));
        self.entries.append(&mut entries);
    }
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

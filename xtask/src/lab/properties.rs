//! A Java properties file.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

#[derive(Debug, Clone, Default)]
pub(super) struct Properties(BTreeMap<String, String>);

impl Properties {
    /// Sets `name`, replacing any earlier value.
    pub(super) fn set(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    pub(super) fn set_all(&mut self, settings: &[(String, String)]) {
        self.0.extend(settings.iter().cloned());
    }
}

impl Display for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.0 {
            write!(f, "{name}=")?;
            // Java reads these files as Latin-1, and values include paths.
            for unit in value.encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte @ b' '..=b'~') if byte != b'\\' => f.write_char(byte.into())?,
                    _ => write!(f, "\\u{unit:04x}")?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_value_wins_and_is_escaped() {
        let mut properties = Properties::default();
        properties.set("log.dirs", "old").set("log.dirs", "/zoë\\a b\n");
        assert_eq!(properties.to_string(), "log.dirs=/zo\\u00eb\\u005ca b\\u000a\n");
    }
}

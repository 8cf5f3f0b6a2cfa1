//! One name and its value: where they came from, and how much of them a message may show.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use klamm_cluster::shared::looks_secret;

use super::syntax::Backslash;
use super::table::{self, Key, Row};
use super::{HIDDEN, suggest};
use crate::{Error, ErrorKind};

const MAX_SHOWN_BYTES: usize = 200;

/// It has no `Debug`, since either half may be a secret.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) value: String,
    pub(super) place: Option<Place>,
    pub(super) backslash: Backslash,
    /// Whether klamm wrote the value itself, so that no secret can have slipped into it.
    pub(super) is_trusted: bool,
}

/// The line on which an entry starts.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) file: Option<Arc<Path>>,
    pub(super) line: usize,
}

impl Entry {
    pub(super) fn new(name: &str, value: &str) -> Self {
        let (name, value) = (name.trim().to_owned(), value.to_owned());
        Self { name, value, place: None, backslash: Backslash::None, is_trusted: false }
    }

    pub(super) fn trusted(name: &str, value: &str) -> Self {
        Self { is_trusted: true, ..Self::new(name, value) }
    }

    /// The value without the white space round it.
    pub(super) fn text(&self) -> &str {
        self.value.trim()
    }

    /// The value as a password, with a warning if the file's syntax took a backslash out of it.
    pub(super) fn password(&self) -> &str {
        if let (Some(place), Backslash::Escape | Backslash::Lone) = (&self.place, self.backslash) {
            tracing::warn!(
                "{place}: {}: a backslash was read as an escape; if it is part of the password, \
                 write it twice",
                self.name
            );
        }
        &self.value
    }

    /// An error that names the place and the entry.
    pub(super) fn error(&self, why: impl Display) -> Error {
        self.unnamed_error(format_args!("{}: {why}", self.shown_name().unwrap_or(HIDDEN)))
    }

    pub(super) fn unnamed_error(&self, why: impl Display) -> Error {
        match &self.place {
            Some(place) => place.error(why),
            None => Error::new(ErrorKind::Settings, why),
        }
    }

    /// The error for a value that is not what is `expected`.
    pub(super) fn bad_value(&self, expected: impl Display) -> Error {
        let text = self.text();
        let found = match self.shown_value() {
            Some("") => ", but it is empty".to_owned(),
            Some(value) => format!(", not `{value}`"),
            None => String::new(),
        };
        self.error(format_args!("expected {expected}{found}{}", syntax_hint(text)))
    }

    /// The name, unless it could be a piece of a secret. A line that has lost its separator, or the
    /// backslash before it, makes a name of whatever it holds.
    pub(super) fn shown_name(&self) -> Option<&str> {
        let name = self.name.as_str();
        let is_word = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let is_dotted = name.contains('.') && name.chars().all(|c| is_word(c) && !c.is_uppercase());
        let hides_secret = || {
            let rest = |secret| name.split_once(secret).map(|(_, rest)| rest);
            table::secret_names().filter_map(rest).any(|rest| !rest.is_empty())
        };
        let shown = match table::find(name) {
            Some(Key::Setting(_)) => true,
            _ if table::names().any(|known| known == name) => true,
            _ if name.len() > MAX_SHOWN_BYTES || self.text().is_empty() || hides_secret() => false,
            _ if looks_secret(name) => false,
            // Without a line number, the name is all that there is to go by.
            _ if self.place.is_none() && name.chars().all(is_word) => true,
            _ => is_dotted || suggest::misspelling(name).is_some(),
        };
        shown.then_some(name)
    }

    /// The row that this entry sets, unless it is a secret.
    pub(super) fn public_row(&self) -> Option<&'static Row> {
        match table::find(&self.name) {
            Some(Key::Setting(row)) if !row.secret => Some(row),
            _ => None,
        }
    }

    /// The value, unless it is a secret or could hold one. A stray backslash joins the next line to
    /// it, whatever that holds.
    pub(super) fn shown_value(&self) -> Option<&str> {
        let text = self.text();
        let is_suspect = text.len() > MAX_SHOWN_BYTES
            || text.contains(char::is_control)
            || looks_secret(text)
            || table::secret_names().chain(["@", "-----"]).any(|sign| text.contains(sign));
        (self.public_row().is_some() && (self.is_trusted || !is_suspect)).then_some(text)
    }
}

/// What to say to someone who wrote a value as they would in a shell or in YAML.
pub(super) fn syntax_hint(value: &str) -> &'static str {
    if value.starts_with(['"', '\'']) {
        "; quotes are part of a value, so remove them"
    } else if value.contains(" #") || value.contains("\t#") {
        "; a comment needs a line of its own"
    } else if value.contains("${") {
        "; variables are not expanded"
    } else {
        ""
    }
}

impl Place {
    pub(super) fn error(&self, why: impl Display) -> Error {
        Error::new(ErrorKind::Settings, format_args!("{self}: {why}"))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}, line {}", file.display(), self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}

//! The syntax of kcat's files, where a backslash in a password is only a backslash.

use std::path::Path;
use std::sync::Arc;

use super::entry::{Entry, Place};
use super::{Properties, file};
use crate::Error;

const NO_PAIR: &str = "expected name=value; the line is not shown, as it may hold a secret";

impl Properties {
    /// As [`load`](Self::load), for a file such as `~/.config/kcat.conf`. It has one `name=value`
    /// or `#` comment on each line, and no escapes but `\:` and `\=`.
    pub fn load_kcat(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let file: Arc<Path> = path.as_ref().into();
        let entry = |(line, text): (usize, &str)| {
            let place = Place { file: Some(file.clone()), line };
            let text = text.replace(r"\:", ":").replace(r"\=", "=");
            let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
            let (name, value) = pair.ok_or_else(|| place.error(NO_PAIR))?;
            Ok(Entry { place: Some(place), ..Entry::new(name, value) })
        };
        let text = file::read(&file)?;
        let lines = (1..).zip(text.lines().map(str::trim_ascii));
        let lines = lines.filter(|(_, text)| !text.is_empty() && !text.starts_with('#'));
        self.add(lines.map(entry).collect::<Result<_, Error>>()?);
        Ok(())
    }
}

//! Text that must not be printed.

use std::fmt;

/// A password, token or key. It has no `Display`, and its `Debug` shows nothing.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[hidden]")
    }
}

/// Whether a message should leave out `text`, which was given as a path or another public value:
/// it has an `=`, as a misplaced property does, or a long run of base64, as a key does.
pub fn looks_secret(text: &str) -> bool {
    // Shorter than any private key.
    const LONG: usize = 40;
    // A path can be all letters and slashes too, but it has short parts and few capitals.
    let is_key = |run: &str| {
        let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
        run.len() >= LONG && capitals * 6 >= run.len() || run.split('/').any(|it| it.len() >= LONG)
    };
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/';
    text.contains('=') || text.split(|c| !is_base64(c)).any(is_key)
}

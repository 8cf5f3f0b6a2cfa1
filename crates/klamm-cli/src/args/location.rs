//! A path or a URL on the command line. No message repeats a URL, which may hold a password.

use std::path::{Path, PathBuf};

use url::Url;

use crate::exit::Usage;

pub(crate) enum Location<'a> {
    Path(PathBuf),
    Url { scheme: &'a str, text: &'a str },
}

impl<'a> Location<'a> {
    /// A `file://` URL becomes a path.
    pub(crate) fn of(argument: &'a Path) -> Result<Self, Usage> {
        let text = argument.to_str().unwrap_or("");
        let is_scheme = |it: &&str| !it.is_empty() && it.chars().all(char::is_alphanumeric);
        match text.split_once("://").map(|(scheme, _)| scheme).filter(is_scheme) {
            None => Ok(Self::Path(argument.to_owned())),
            Some("file") => file_path(text)
                .map(Self::Path)
                .ok_or_else(|| Usage("a file URL must have the form file:///path".into())),
            Some(scheme) => Ok(Self::Url { scheme, text }),
        }
    }
}

fn file_path(text: &str) -> Option<PathBuf> {
    let url = Url::parse(text).ok().filter(|url| url.query().or(url.fragment()).is_none())?;
    url.to_file_path().ok()
}

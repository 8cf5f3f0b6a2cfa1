//! The one warning about everything that was given and is not used.

use super::HIDDEN;
use super::entry::Entry;

#[derive(Default)]
pub(super) struct Note<'a> {
    /// Each reason, and the names that are ignored for it.
    groups: Vec<(&'static str, Vec<&'a str>)>,
}

impl<'a> Note<'a> {
    pub(super) fn ignore(&mut self, entry: &'a Entry, reason: &'static str) {
        let name = entry.shown_name().unwrap_or(HIDDEN);
        match self.groups.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, names)) => names.push(name),
            None => self.groups.push((reason, vec![name])),
        }
    }

    pub(super) fn emit(self) {
        let describe = |(reason, names): (_, Vec<_>)| format!("{} ({reason})", names.join(", "));
        let groups: Vec<_> = self.groups.into_iter().map(describe).collect();
        if !groups.is_empty() {
            tracing::warn!("ignoring properties: {}", groups.join("; "));
        }
    }
}

//! Whom a link's last fetch was for, and which partition heads the next one of its kind.
//!
//! A fetch for the streams alone, or for one partition, must neither use up the turns of the others
//! nor end them by its small reply.

use super::topics::Key;

#[derive(Debug, Default)]
pub(super) struct Lineup {
    audience: Audience,
    first_of_all: Option<Key>,
    first_of_few: Option<Key>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Audience {
    All,
    #[default]
    Streams,
    Solo(Key),
}

impl Lineup {
    /// A new fetch is for `solo` if there is one, or else for all if the readers have room.
    pub(super) fn begin(&mut self, solo: Option<Key>, admits_all: bool) {
        let many = if admits_all { Audience::All } else { Audience::Streams };
        self.audience = solo.map_or(many, Audience::Solo);
    }

    pub(super) fn is_for_all(&self) -> bool {
        self.audience == Audience::All
    }

    pub(super) fn solo(&self) -> Option<Key> {
        match self.audience {
            Audience::Solo(key) => Some(key),
            Audience::All | Audience::Streams => None,
        }
    }

    /// The partition that goes first, if the fetch lists every member.
    pub(super) fn first(&self) -> Option<Key> {
        if self.is_for_all() { self.first_of_all } else { self.first_of_few }
    }

    pub(super) fn set_first(&mut self, key: Option<Key>) {
        *if self.is_for_all() { &mut self.first_of_all } else { &mut self.first_of_few } = key;
    }
}

//! Incremental fetch sessions (KIP-227): what a broker remembers of our last request.

use klamm_protocol::ErrorCode;

use super::member::Member;
use super::topics::Key;

/// What must stay the same for a session to go on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Terms {
    pub(super) version: i16,
    pub(super) partition_max_bytes: i32,
}

#[derive(Debug, Default)]
pub(super) struct Session {
    /// The broker's name for the session, or 0 if there is none.
    id: i32,
    /// The next request's number, or 0 if it is a full one.
    epoch: i32,
    terms: Terms,
    /// The partitions of the last request, in order of their keys.
    members: Vec<Member>,
    /// Whether the session must not outlive the request in flight.
    abandoned: bool,
}

impl Session {
    /// The id and epoch to send.
    pub(super) fn header(&self) -> (i32, i32) {
        (self.id, self.epoch)
    }

    pub(super) fn is_incremental(&self) -> bool {
        self.epoch > 0
    }

    pub(super) fn reserve(&mut self, members: usize) {
        self.members.reserve(members.saturating_sub(self.members.len()));
    }

    /// Starts a request for `members`, in order of their keys. `list` gets the places of those to
    /// name in it, and `forget` those that the broker has to drop, or it would go on fetching them.
    pub(super) fn begin(
        &mut self,
        terms: Terms,
        members: &[Member],
        mut list: impl FnMut(usize),
        mut forget: impl FnMut(Key),
    ) {
        if std::mem::take(&mut self.abandoned)
            | (std::mem::replace(&mut self.terms, terms) != terms)
        {
            self.epoch = 0;
        }
        let remembered = if self.is_incremental() { &self.members[..] } else { &[] };
        let mut remembered = remembered.iter().peekable();
        for (place, member) in members.iter().enumerate() {
            while let Some(gone) = remembered.next_if(|old| old.key < member.key) {
                forget(gone.key);
            }
            let old = remembered.next_if(|old| old.key == member.key);
            if old.is_none_or(|old| {
                (old.offset, old.leader_epoch) != (member.offset, member.leader_epoch)
            }) {
                list(place);
            }
        }
        remembered.for_each(|gone| forget(gone.key));
        self.members.clear();
        self.members.extend_from_slice(members);
    }

    /// Takes in a good reply. `complete` is whether it lists every partition that was asked for.
    pub(super) fn advance(&mut self, id: i32, complete: bool) {
        self.epoch = match (id, self.epoch) {
            (0, _) => 0,
            // A session that lacks a partition would leave it unfetched for ever.
            (_, 0) => i32::from(complete),
            (_, i32::MAX) => 1,
            (_, epoch) => epoch + 1,
        };
        self.id = id;
    }

    /// Makes the next request a full one. Naming the old id in it frees the broker's slot.
    pub(super) fn restart(&mut self, cause: Option<ErrorCode>) {
        self.epoch = 0;
        if cause == Some(ErrorCode::FETCH_SESSION_ID_NOT_FOUND) {
            self.id = 0;
        }
    }

    /// For a partition that is unassigned, or whose topic has another id. Forgetting it would take
    /// a name that may be gone, and adding it again would not bring its watermarks.
    pub(super) fn abandon_if_member(&mut self, key: Key) {
        self.abandoned |= self.members.binary_search_by_key(&key, |member| member.key).is_ok();
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.abandoned
    }

    /// The id and version to close the session with, if there is one.
    pub(super) fn close(&mut self) -> Option<(i32, i16)> {
        Some((std::mem::take(&mut self.id), self.terms.version)).filter(|(id, _)| *id != 0)
    }
}

//! The replies that cannot always be given at once.

use std::collections::BTreeMap;

use klamm_protocol::join_group::JoinGroupResponse;
use klamm_protocol::sync_group::SyncGroupResponse;
use klamm_protocol::{ApiVersion, ErrorCode};

/// Stands for a JoinGroup or SyncGroup until its reply is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// What a [`Ticket`] is exchanged for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    /// The reply to a JoinGroup.
    Join(JoinGroupResponse),
    /// The reply to a SyncGroup.
    Sync(SyncGroupResponse),
}

/// A request that has yet to be answered.
#[derive(Debug, Clone, Copy)]
pub(super) struct Held {
    pub(super) ticket: Ticket,
    pub(super) version: ApiVersion,
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    slots: BTreeMap<Ticket, Option<Reply>>,
    issued: u64,
}

impl Outbox {
    pub(super) fn hold(&mut self, version: ApiVersion) -> Held {
        self.issued += 1;
        let ticket = Ticket(self.issued);
        self.slots.insert(ticket, None);
        Held { ticket, version }
    }

    pub(super) fn answer(&mut self, held: Held, reply: Reply) {
        if let Some(slot) = self.slots.get_mut(&held.ticket) {
            *slot = Some(reply);
        }
    }

    pub(super) fn refuse_join(&mut self, held: Held, member_id: &str, code: ErrorCode) {
        let response = JoinGroupResponse::default()
            .error_code(code)
            .member_id(member_id.to_owned())
            .protocol_name((held.version < 7).then(String::new));
        self.answer(held, Reply::Join(response));
    }

    pub(super) fn refuse_sync(&mut self, held: Held, code: ErrorCode) {
        self.answer(held, Reply::Sync(SyncGroupResponse::default().error_code(code)));
    }

    pub(super) fn take(&mut self, ticket: Ticket) -> Option<Reply> {
        let reply = self.slots.get_mut(&ticket)?.take()?;
        self.slots.remove(&ticket);
        Some(reply)
    }

    pub(super) fn take_oldest(&mut self) -> Option<(Ticket, Reply)> {
        let (&ticket, _) = self.slots.iter().find(|(_, reply)| reply.is_some())?;
        Some((ticket, self.take(ticket)?))
    }

    pub(super) fn abandon(&mut self, ticket: Ticket) {
        self.slots.remove(&ticket);
    }
}

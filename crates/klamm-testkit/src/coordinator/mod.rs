//! The coordinator of classic groups, as a state machine. It takes typed requests and the time, and
//! knows nothing of sockets, clocks or brokers.
//!
//! Most requests are answered at once. [`Coordinator::join`] and [`Coordinator::sync`] give a
//! [`Ticket`] instead, and any later call may complete it. To drive the machine:
//!
//! 1. Pass each request to its method, with a [`Context`].
//! 2. Call [`Coordinator::handle_timeout`] when [`Coordinator::next_deadline`] comes.
//! 3. After either, drain [`Coordinator::poll_reply`].
//!
//! The same calls at the same times always give the same answers.

mod commit;
mod context;
mod control;
mod describe;
mod group;
mod heartbeat;
mod join;
mod leave;
mod member;
mod offset_fetch;
mod outbox;
mod rebalance;
mod sync;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

pub use context::{Context, Host};
use klamm_protocol::ErrorCode;
pub use outbox::{Reply, Ticket};

use self::group::Group;
use self::outbox::Outbox;

/// Any number of groups, with their offsets.
#[derive(Debug, Default)]
pub struct Coordinator {
    settings: Settings,
    groups: BTreeMap<String, Group>,
    outbox: Outbox,
    member_ids_made: u64,
}

/// The broker settings that bear on groups.
#[derive(Debug, Clone)]
pub struct Settings {
    /// How long an empty group waits for more members after the first. By default it does not.
    pub initial_rebalance_delay: Duration,
    /// The session timeouts that a member may ask for. By default 6 s to 30 min.
    pub session_timeouts: RangeInclusive<Duration>,
    /// Whether a heartbeat between join and sync gets `REBALANCE_IN_PROGRESS`, as up to 2.6.0.
    pub refuses_heartbeats_before_sync: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            initial_rebalance_delay: Duration::ZERO,
            session_timeouts: Duration::from_secs(6)..=Duration::from_secs(30 * 60),
            refuses_heartbeats_before_sync: false,
        }
    }
}

/// What a group needs from the coordinator while it handles one event.
struct Turn<'a> {
    now: Instant,
    settings: &'a Settings,
    outbox: &'a mut Outbox,
}

impl Coordinator {
    /// A coordinator without groups.
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// When a session or a phase of a rebalance next runs out.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.groups.values().filter_map(Group::next_deadline).min()
    }

    /// Acts on the deadlines that have come. A request does so too, before it is looked at.
    pub fn handle_timeout(&mut self, now: Instant) {
        let mut turn = Turn { now, settings: &self.settings, outbox: &mut self.outbox };
        self.groups.values_mut().for_each(|group| group.handle_timeout(&mut turn));
    }

    /// Takes the reply to the oldest JoinGroup or SyncGroup that has one.
    pub fn poll_reply(&mut self) -> Option<(Ticket, Reply)> {
        self.outbox.take_oldest()
    }

    /// Takes the reply to one request, if it is there yet.
    pub fn take_reply(&mut self, ticket: Ticket) -> Option<Reply> {
        self.outbox.take(ticket)
    }

    /// Throws a reply away, now or when it comes. The group never learns of that: Kafka counts a
    /// member as joined even if its connection has closed since.
    pub fn abandon(&mut self, ticket: Ticket) {
        self.outbox.abandon(ticket);
    }

    /// Checks that a request has come to the right broker.
    fn admit(&self, group: &str, context: Context<'_>) -> Result<(), ErrorCode> {
        context.host.admit(group)?;
        match self.groups.get(group) {
            Some(group) if !group.is_loaded => Err(ErrorCode::NOT_COORDINATOR),
            _ => Ok(()),
        }
    }

    /// Like [`admit`](Self::admit), for the APIs that refuse an empty group id. Those for offsets
    /// take one, since old clients had it as their default.
    fn admit_member(&self, group: &str, context: Context<'_>) -> Result<(), ErrorCode> {
        if group.is_empty() { Err(ErrorCode::INVALID_GROUP_ID) } else { self.admit(group, context) }
    }

    /// A group, with its deadlines up to `now` dealt with.
    fn group(&mut self, id: &str, now: Instant) -> Option<(&mut Group, Turn<'_>)> {
        let group = self.groups.get_mut(id)?;
        let mut turn = Turn { now, settings: &self.settings, outbox: &mut self.outbox };
        group.handle_timeout(&mut turn);
        Some((group, turn))
    }

    fn create_if_missing(&mut self, id: &str) -> &mut Group {
        self.groups.entry(id.to_owned()).or_insert_with(Group::new)
    }
}

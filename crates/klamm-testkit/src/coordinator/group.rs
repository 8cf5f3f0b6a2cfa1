//! One group: who is in it, what runs out when, and what outlives its coordinator.

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_protocol::ErrorCode;

use super::Turn;
use super::commit::Offsets;
use super::member::Member;
use super::outbox::Outbox;
use super::rebalance::Phase;
use crate::LoggedCommit;

#[derive(Debug)]
pub(super) struct Group {
    pub(super) phase: Phase,
    pub(super) roster: Roster,
    /// The ids that went out with `MEMBER_ID_REQUIRED`, and until when they may be used.
    pub(super) promised: BTreeMap<String, Instant>,
    pub(super) offsets: Offsets,
    pub(super) history: Vec<LoggedCommit>,
    pub(super) is_loaded: bool,
    /// The roster as Kafka would have written it to its log, which is all that a successor gets.
    stored: Roster,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Roster {
    pub(super) generation: i32,
    pub(super) protocol_type: String,
    pub(super) protocol: Option<String>,
    pub(super) leader: Option<String>,
    pub(super) members: Vec<Member>,
}

impl Group {
    pub(super) fn new() -> Self {
        Self {
            phase: Phase::Empty,
            roster: Roster::default(),
            promised: BTreeMap::new(),
            offsets: Offsets::new(),
            history: Vec::new(),
            is_loaded: true,
            stored: Roster::default(),
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let sessions = self.roster.members.iter().filter_map(Member::deadline);
        let all = sessions.chain(self.promised.values().copied()).chain(self.phase.deadline());
        all.min().filter(|_| self.is_loaded)
    }

    /// Takes the deadlines in order, since one can cancel the next.
    pub(super) fn handle_timeout(&mut self, turn: &mut Turn<'_>) {
        while let Some(due) = self.next_deadline().filter(|&due| due <= turn.now) {
            if let Some(index) = self.roster.members.iter().position(|m| m.deadline() == Some(due))
            {
                self.remove(index, turn.outbox);
                self.rebalance(turn);
            } else if self.phase.deadline() == Some(due) {
                self.end_phase(turn);
            } else {
                self.promised.retain(|_, until| *until > due);
                self.finish_joining_if_all_are_in(turn);
            }
        }
    }

    /// Takes a member out. It is for the caller to rebalance.
    pub(super) fn remove(&mut self, index: usize, outbox: &mut Outbox) {
        let roster = &mut self.roster;
        let mut member = roster.members.remove(index);
        member.refuse(ErrorCode::UNKNOWN_MEMBER_ID, outbox);
        if roster.is_leader(&member.id) {
            roster.leader = roster.members.first().map(|member| member.id.clone());
        }
    }

    /// To be called only while no request is held.
    pub(super) fn store(&mut self) {
        self.stored = self.roster.clone();
        self.stored.members.iter_mut().for_each(|member| member.owes_sync = false);
    }

    /// Forgets what was not stored, so a rebalance that was under way has never begun.
    pub(super) fn unload(&mut self, outbox: &mut Outbox) {
        for member in &mut self.roster.members {
            member.refuse(ErrorCode::NOT_COORDINATOR, outbox);
        }
        self.roster = self.stored.clone();
        self.promised.clear();
        self.phase = match self.roster.members.is_empty() {
            true => Phase::Empty,
            false => Phase::Stable { syncs_due: None },
        };
        self.is_loaded = false;
    }

    pub(super) fn load(&mut self, now: Instant) {
        self.roster.members.iter_mut().for_each(|member| member.renew_session(now));
        self.is_loaded = true;
    }
}

impl Roster {
    pub(super) fn is_leader(&self, member_id: &str) -> bool {
        self.leader.as_deref() == Some(member_id)
    }

    pub(super) fn find_instance(&self, instance_id: &str) -> Option<usize> {
        self.members.iter().position(|member| member.instance_id.as_deref() == Some(instance_id))
    }

    /// The index of the member that a request claims to be from.
    pub(super) fn identify(&self, id: &str, instance_id: Option<&str>) -> Result<usize, ErrorCode> {
        let found = match instance_id {
            Some(instance_id) => self.find_instance(instance_id),
            None => self.members.iter().position(|member| member.id == id),
        };
        match found {
            Some(index) if self.members[index].id == id => Ok(index),
            Some(_) => Err(ErrorCode::FENCED_INSTANCE_ID),
            None => Err(ErrorCode::UNKNOWN_MEMBER_ID),
        }
    }

    /// Like [`identify`](Self::identify), for a request that also claims a generation.
    pub(super) fn identify_in(
        &self,
        generation: i32,
        id: &str,
        instance_id: Option<&str>,
    ) -> Result<usize, ErrorCode> {
        let index = self.identify(id, instance_id)?;
        if generation == self.generation { Ok(index) } else { Err(ErrorCode::ILLEGAL_GENERATION) }
    }

    pub(super) fn all_offer(&self, protocol: &str) -> bool {
        self.members.iter().all(|member| member.metadata(protocol).is_some())
    }

    /// Each member votes for its favourite among the protocols that all offer. Kafka leaves a tie
    /// to a hash map; here the oldest member's order breaks it.
    pub(super) fn vote(&self) -> Option<String> {
        let common = |member| self.common_protocols(member);
        let ballots = Vec::from_iter(self.members.iter().filter_map(|m| common(m).next()));
        let votes = |name: &&str| ballots.iter().filter(|&ballot| ballot == name).count();
        // Of equals, `max_by_key` takes the last.
        common(self.members.first()?).rev().max_by_key(votes).map(str::to_owned)
    }

    fn common_protocols<'a>(
        &'a self,
        member: &'a Member,
    ) -> impl DoubleEndedIterator<Item = &'a str> {
        let names = member.terms.protocols.iter().map(|offer| offer.name.as_str());
        names.filter(|name| self.all_offer(name))
    }
}

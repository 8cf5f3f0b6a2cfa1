//! How a group goes from one generation to the next.

use std::time::{Duration, Instant};

use klamm_protocol::ErrorCode;

use super::Turn;
use super::group::Group;
use super::member::Member;
use super::outbox::Reply;
use crate::GroupState;

/// A [`GroupState`] with its timer.
#[derive(Debug, Clone, Copy)]
pub(super) enum Phase {
    Empty,
    /// The first rebalance of an empty group. It goes on while members keep coming, up to `limit`.
    Gathering {
        until: Instant,
        limit: Instant,
        has_grown: bool,
    },
    Joining {
        until: Instant,
    },
    Syncing {
        until: Instant,
    },
    /// The leader has synced. The others still have to by `syncs_due`.
    Stable {
        syncs_due: Option<Instant>,
    },
}

impl Phase {
    pub(super) fn state(self) -> GroupState {
        match self {
            Self::Empty => GroupState::Empty,
            Self::Gathering { .. } | Self::Joining { .. } => GroupState::PreparingRebalance,
            Self::Syncing { .. } => GroupState::CompletingRebalance,
            Self::Stable { .. } => GroupState::Stable,
        }
    }

    pub(super) fn deadline(self) -> Option<Instant> {
        match self {
            Self::Empty => None,
            Self::Gathering { until, .. } | Self::Joining { until } | Self::Syncing { until } => {
                Some(until)
            }
            Self::Stable { syncs_due } => syncs_due,
        }
    }
}

impl Group {
    /// Starts a rebalance, or moves on the one that is under way.
    pub(super) fn rebalance(&mut self, turn: &mut Turn<'_>) {
        let timeout = self.rebalance_timeout();
        let limit = turn.now + timeout;
        match self.phase {
            Phase::Empty if self.roster.members.is_empty() => {}
            Phase::Empty => match turn.settings.initial_rebalance_delay.min(timeout) {
                Duration::ZERO => self.finish_joining(turn),
                delay => {
                    self.phase =
                        Phase::Gathering { until: turn.now + delay, limit, has_grown: false }
                }
            },
            Phase::Gathering { .. } | Phase::Joining { .. } => {}
            Phase::Syncing { .. } | Phase::Stable { .. } => {
                for member in &mut self.roster.members {
                    if let Some(held) = member.held_sync.take() {
                        turn.outbox.refuse_sync(held, ErrorCode::REBALANCE_IN_PROGRESS);
                        member.renew_session(turn.now);
                    }
                }
                self.phase = Phase::Joining { until: limit };
            }
        }
        self.finish_joining_if_all_are_in(turn);
    }

    pub(super) fn finish_joining_if_all_are_in(&mut self, turn: &mut Turn<'_>) {
        if matches!(self.phase, Phase::Joining { .. })
            && self.promised.is_empty()
            && self.roster.members.iter().all(|member| member.held_join.is_some())
        {
            self.finish_joining(turn);
        }
    }

    /// The phase's deadline has come.
    pub(super) fn end_phase(&mut self, turn: &mut Turn<'_>) {
        match self.phase {
            Phase::Gathering { limit, has_grown: true, .. } if turn.now < limit => {
                let until = turn.now + turn.settings.initial_rebalance_delay.min(limit - turn.now);
                self.phase = Phase::Gathering { until, limit, has_grown: false };
            }
            Phase::Gathering { .. } | Phase::Joining { .. } => self.finish_joining(turn),
            Phase::Stable { .. } if !self.roster.members.iter().any(|m| m.owes_sync) => {
                self.phase = Phase::Stable { syncs_due: None };
            }
            Phase::Empty | Phase::Syncing { .. } | Phase::Stable { .. } => {
                self.remove_all(turn, |member| member.owes_sync);
                self.rebalance(turn);
            }
        }
    }

    fn finish_joining(&mut self, turn: &mut Turn<'_>) {
        // A static member keeps its place for as long as its session lasts (KIP-345).
        self.remove_all(turn, |member| member.held_join.is_none() && member.instance_id.is_none());
        let until = turn.now + self.rebalance_timeout();
        let roster = &mut self.roster;
        let joined = || roster.members.iter().filter(|member| member.held_join.is_some());
        match joined().find(|member| roster.is_leader(&member.id)).or_else(|| joined().next()) {
            Some(leader) => roster.leader = Some(leader.id.clone()),
            None if roster.members.is_empty() => {}
            None => {
                // Nobody could assign. A timeout of zero must not make this wait end at once.
                let until = until.max(turn.now + Duration::from_millis(1));
                self.phase = Phase::Joining { until };
                return;
            }
        }

        roster.generation += 1;
        roster.protocol = roster.vote();
        if roster.members.is_empty() {
            self.phase = Phase::Empty;
            return self.store();
        }
        for index in 0..roster.members.len() {
            roster.members[index].enter_generation(turn.now);
            if let Some(held) = roster.members[index].held_join.take() {
                turn.outbox.answer(held, Reply::Join(roster.join_response(index)));
            }
        }
        self.phase = Phase::Syncing { until };
    }

    fn remove_all(&mut self, turn: &mut Turn<'_>, is_out: impl Fn(&Member) -> bool) {
        while let Some(index) = self.roster.members.iter().position(&is_out) {
            self.remove(index, turn.outbox);
        }
    }

    /// The most patient member sets it for all.
    fn rebalance_timeout(&self) -> Duration {
        let timeouts = self.roster.members.iter().map(|member| member.terms.rebalance_timeout);
        timeouts.max().unwrap_or_default()
    }
}

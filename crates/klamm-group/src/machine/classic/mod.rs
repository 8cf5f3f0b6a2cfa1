//! The classic protocol: when to join, and when to leave.
//!
//! ```text
//! Out → Joining → [Assigning, as leader] → Syncing → Stable → Leaving → Out
//!          ↑__________________________________________________|
//! ```

mod heartbeat;
mod join;
pub(super) mod leader;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use klamm_chunk::TopicPartition;
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::sync_group::SyncGroupRequestAssignment;
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode};

use self::heartbeat::Beat;
use self::leader::{Leadership, Roster};
use super::clock::Gate;
use super::holdings::Target;
use super::membership::Membership;
use super::{Core, Lane};

#[derive(Debug, Default)]
pub(super) struct Classic {
    phase: Phase,
    member_id: String,
    /// Whether the id has not been through a SyncGroup, so that a new coordinator may not know it.
    is_id_new: bool,
    generation: Option<i32>,
    /// The last generation that gave the member an assignment.
    synced: Option<i32>,
    /// Rises when the id or the generation changes, so that a late answer is known for one.
    round: u64,
    /// The name of the assignor that the group chose.
    protocol: Option<String>,
    /// What the last JoinGroup subscribed to, and what it said the member owns.
    joined_with: BTreeSet<String>,
    claimed: Vec<TopicPartition>,
    target: Target,
    must_rejoin: bool,
    leadership: Option<Leadership>,
    /// The version of the request in flight on the join lane, and when it was sent.
    join_flight: Option<(ApiVersion, Instant)>,
    join_gate: Gate,
    beat: Option<Beat>,
    beat_gate: Gate,
    /// When the last heartbeat that renewed the session was sent.
    renewed_at: Option<Instant>,
}

#[derive(Debug, Default)]
enum Phase {
    #[default]
    Out,
    Joining,
    /// Waiting for the metadata of every member's topics.
    Assigning(Roster),
    Syncing(Vec<SyncGroupRequestAssignment>),
    Stable,
    Leaving(Instant),
}

impl Classic {
    /// Gives up what a rejoin has to, and then rejoins.
    fn advance_stable(&mut self, core: &mut Core) {
        if let Some(topics) = core.topics.resolved().filter(|it| **it != self.joined_with) {
            self.target.retain(|name, _| topics.contains(name.topic()));
            self.must_rejoin = true;
        }
        self.must_rejoin |= self.leadership.as_ref().is_some_and(|it| it.calls_for_rebalance(core));
        if self.must_rejoin && !core.settings.assignors.iter().all(|it| it.is_cooperative()) {
            self.target.clear();
        }
        if core.reconcile(&self.target) && self.must_rejoin {
            self.phase = Phase::Joining;
            core.changed = true;
        } else if core.topics.resolved() == Some(&self.joined_with) {
            core.note_subscription_served();
        }
    }

    /// Hands every partition over, and then leaves. A join that is under way goes on meanwhile, since
    /// the last commit may need its generation.
    fn withdraw(&mut self, core: &mut Core) {
        self.target.clear();
        self.must_rejoin = true;
        if !core.reconcile(&self.target) || matches!(self.phase, Phase::Out | Phase::Leaving(_)) {
            return;
        }
        // A static member's partitions wait for its return.
        let says_goodbye = core.settings.instance_id.is_none() && !self.member_id.is_empty();
        let phase = if says_goodbye { Phase::Leaving(core.clock.now()) } else { Phase::Out };
        self.reset(phase, core);
    }

    /// Forgets the generation and all that came with it.
    fn reset(&mut self, phase: Phase, core: &mut Core) {
        (self.phase, self.generation, self.synced, self.join_flight) = (phase, None, None, None);
        self.round += 1;
        self.target.clear();
        self.step_down(core);
        self.beat_gate.open();
        core.lease = None;
        core.drop_join_line();
    }

    /// Acts on an error that ends the membership.
    fn expel(&mut self, code: ErrorCode, core: &mut Core) {
        match code {
            ErrorCode::ILLEGAL_GENERATION | ErrorCode::UNKNOWN_MEMBER_ID => {
                core.lose_all(format_args!("the coordinator has dropped this member: {code}"));
            }
            _ => core.refuse(code, None),
        }
        if matches!(code, ErrorCode::UNKNOWN_MEMBER_ID | ErrorCode::FENCED_INSTANCE_ID) {
            self.member_id.clear();
        }
        self.reset(Phase::Joining, core);
    }
}

impl Membership for Classic {
    fn advance(&mut self, core: &mut Core) {
        if !core.wants_in() {
            self.withdraw(core);
        }
        match &self.phase {
            Phase::Out if core.wants_in() => (self.phase, core.changed) = (Phase::Joining, true),
            Phase::Assigning(_) => self.assign(core),
            Phase::Stable if core.wants_in() => self.advance_stable(core),
            // By then the coordinator has dropped the member anyway.
            Phase::Leaving(since) if core.clock.elapsed(*since, core.settings.session_timeout) => {
                self.left(core);
            }
            _ => {}
        }
    }

    fn request(
        &mut self,
        lane: Lane,
        core: &mut Core,
        outbox: &mut Outbox,
    ) -> Result<Option<Duration>, LinkError> {
        match lane {
            Lane::Main => self.request_beat(core, outbox),
            Lane::Join => self.request_join(core, outbox),
        }
    }

    fn reply(&mut self, lane: Lane, frame: &[u8], core: &mut Core) -> Result<(), DecodeError> {
        match lane {
            Lane::Main => self.handle_beat(frame, core),
            Lane::Join => self.handle_join(frame, core),
        }
    }

    fn interrupt(&mut self, core: &Core) {
        (self.join_flight, self.beat) = (None, None);
        // A new coordinator knows nothing of a generation that was never synced.
        if self.needs_join_lane() {
            self.phase = Phase::Joining;
        }
        // It would have the instance under its predecessor's id, and fence this one for good.
        if std::mem::take(&mut self.is_id_new) && core.settings.instance_id.is_some() {
            (self.member_id, self.generation) = (String::new(), None);
        }
        self.beat_gate.open();
    }

    fn forfeit(&mut self, core: &mut Core) {
        self.reset(Phase::Joining, core);
    }

    fn beat_now(&mut self) {
        if self.beat_gate.failures() == 0 {
            self.beat_gate.open();
        }
    }

    fn identity(&self) -> Option<(&str, i32)> {
        let may_commit = matches!(self.phase, Phase::Stable | Phase::Joining);
        Some((&self.member_id, self.generation.filter(|_| may_commit)?))
    }

    fn needs_join_lane(&self) -> bool {
        matches!(self.phase, Phase::Joining | Phase::Assigning(_) | Phase::Syncing(_))
    }

    fn is_out(&self) -> bool {
        matches!(self.phase, Phase::Out)
    }
}

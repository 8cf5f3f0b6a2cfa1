//! The KIP-848 protocol: one kind of heartbeat joins, learns the assignment, confirms it and leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_chunk::{PartitionId, TopicPartition};
use klamm_cluster::{Error as LinkError, ErrorKind as LinkErrorKind, Outbox};
use klamm_protocol::consumer_group_heartbeat::{
    ConsumerGroupHeartbeatRequest as Heartbeat, ConsumerGroupHeartbeatResponse, TopicPartitions,
};
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, Uuid, VersionRange, decode_response};

use super::clock::{Clock, Gate, later};
use super::holdings::Target;
use super::membership::Membership;
use super::topics::Stamp;
use super::{Core, Lane, millis};
use crate::error::Explained;
use crate::{Error, ErrorKind};

const JOIN: i32 = 0;
const LEAVE: i32 = -1;
/// A static member's leave, which keeps its partitions for it.
const STEP_OUT: i32 = -2;
const REGEX_FROM: ApiVersion = 1;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
/// Longer than a broker defers a new assignment by default, which is a second from Kafka 4.3.
const SETTLING: Duration = Duration::from_secs(2);

type ById = BTreeMap<Uuid, BTreeSet<PartitionId>>;

#[derive(Debug)]
pub(super) struct Modern {
    member_id: String,
    phase: Phase,
    /// The latest assignment.
    assigned: ById,
    names: BTreeMap<Uuid, Arc<str>>,
    /// What the coordinator has been told, and so need not be told again.
    told: Option<Told>,
    /// When it was last told everything, which has it repeat the assignment.
    told_all_at: Instant,
    /// Whether an assignment has come that the coordinator has had no answer to.
    owes_answer: bool,
    is_reconciled: bool,
    /// When the last heartbeat that was answered had been sent.
    heard_at: Instant,
    /// When the one that told of the new subscription was, if the assignment may come in steps.
    subscribed_at: Option<Instant>,
    /// Whether a new subscription changes one that the coordinator has had.
    has_subscribed_before: bool,
    flight: Option<Beat>,
    gate: Gate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    Out,
    /// Since this time, if any, the coordinator has said that the instance id is taken.
    Joining(Option<Instant>),
    /// The same, while it steps out, in case the one that has the id is its own earlier membership.
    Releasing(Instant),
    In(i32),
    Leaving(Instant),
}

#[derive(Debug, Clone, Copy)]
struct Beat {
    version: ApiVersion,
    sent_at: Instant,
    /// Whether the member had seen every reply before it, and given up all that they asked for.
    is_settled: bool,
}

#[derive(Debug, PartialEq, Eq)]
struct Told {
    names: BTreeSet<String>,
    pattern: Option<String>,
    owned: ById,
}

impl Modern {
    pub(super) fn new(clock: &mut Clock) -> Self {
        Self {
            member_id: Uuid(clock.random.u128(..).to_be_bytes()).to_string(),
            phase: Phase::Out,
            assigned: ById::new(),
            names: BTreeMap::new(),
            told: None,
            told_all_at: clock.now(),
            owes_answer: false,
            is_reconciled: false,
            heard_at: clock.now(),
            subscribed_at: None,
            has_subscribed_before: false,
            flight: None,
            gate: Gate::default(),
        }
    }

    fn enter(&mut self, phase: Phase) {
        (self.phase, self.told, self.owes_answer) = (phase, None, false);
        self.assigned.clear();
        self.gate.open();
    }

    /// The part of the assignment whose topics' names are known.
    fn resolve(&mut self, core: &mut Core) -> Target {
        self.names.retain(|id, _| self.assigned.contains_key(id));
        if self.names.len() < self.assigned.len() {
            let topics = core.topics.since(Stamp::default()).into_iter().flat_map(|it| &it.topics);
            let known = topics.filter_map(|topic| Some((topic.id?, &*topic.name)));
            let known = known.filter(|(id, _)| self.assigned.contains_key(id));
            self.names.extend(known.map(|(id, name)| (id, name.into())));
        }
        let is_unknown = self.names.len() < self.assigned.len();
        if !std::mem::replace(&mut core.topics.has_unknown_id, is_unknown) && is_unknown {
            core.topics.demand();
            core.changed = true;
        }
        let partitions = self.names.iter().flat_map(|(id, name)| {
            self.assigned[id].iter().map(|it| (TopicPartition::new(name.clone(), *it), Some(*id)))
        });
        partitions.collect()
    }

    /// The fields that have changed, or all of them if the coordinator may have missed any.
    fn heartbeat(&self, epoch: i32, state: &Told, core: &Core) -> Heartbeat {
        let (settings, told) = (&core.settings, self.told.as_ref());
        let heartbeat = Heartbeat::default()
            .group_id(settings.group_id.clone())
            .member_id(self.member_id.clone())
            .member_epoch(epoch)
            .instance_id(settings.instance_id.clone());
        if epoch < JOIN {
            return heartbeat;
        }
        let owned = state.owned.iter().map(|(id, partitions)| {
            TopicPartitions::default()
                .topic_id(*id)
                .partitions(partitions.iter().copied().collect())
        });
        let answers = self.is_reconciled && self.owes_answer;
        let send_owned = answers || told.is_none_or(|told| told.owned != state.owned);
        let send_names = told.is_none_or(|told| told.names != state.names);
        // An empty pattern removes the one before it.
        let send_pattern = told.is_none_or(|told| told.pattern != state.pattern);
        let heartbeat = heartbeat
            .subscribed_topic_names(send_names.then(|| state.names.iter().cloned().collect()))
            .subscribed_topic_regex(send_pattern.then(|| state.pattern.clone().unwrap_or_default()))
            .topic_partitions(send_owned.then(|| owned.collect()));
        if told.is_some() {
            return heartbeat;
        }
        heartbeat
            .rack_id(settings.rack.clone().filter(|rack| !rack.is_empty()))
            .rebalance_timeout_ms(millis(settings.max_poll_interval))
            .server_assignor(settings.remote_assignor.clone())
    }

    /// The coordinator matches a pattern, and answers a change, some time after it is told, and gives
    /// no sign when it has. So those count as served only by a later heartbeat.
    fn watch_subscription(&mut self, core: &mut Core) {
        let topics = &core.topics;
        let is_told = |it: &Told| (&it.names, &it.pattern) == (&topics.names, &topics.pattern);
        let is_told = self.told.as_ref().is_some_and(is_told);
        self.has_subscribed_before |= self.told.is_some() && !(topics.is_new && is_told);
        if !topics.is_new || !is_told {
            self.subscribed_at = None;
        } else if self.flight.is_none() && !topics.has_unknown_id {
            if topics.pattern.is_some() || self.has_subscribed_before {
                self.subscribed_at.get_or_insert(self.heard_at);
            }
            // What it gives comes in the answer to the handing over of what it takes.
            let is_done = self.is_reconciled && !self.owes_answer;
            if self.subscribed_at.is_none_or(|at| is_done && self.heard_at >= later(at, SETTLING)) {
                core.note_subscription_served();
            }
        }
    }

    fn is_assigned(&self, owned: &ById) -> bool {
        owned.iter().all(|(id, owned)| self.assigned.get(id).is_some_and(|it| owned.is_subset(it)))
    }

    fn accept(&mut self, response: ConsumerGroupHeartbeatResponse, beat: Beat, core: &mut Core) {
        core.note_answer();
        (self.phase, self.heard_at) = (Phase::In(response.member_epoch), beat.sent_at);
        if let Some(id) = response.member_id.filter(|id| !id.is_empty()) {
            self.member_id = id;
        }
        let interval =
            Duration::from_millis(response.heartbeat_interval_ms.try_into().unwrap_or(0));
        let interval = interval.max(SHORTEST_INTERVAL);
        self.gate.shut_until(later(beat.sent_at, interval));
        if let Some(assignment) = response.assignment {
            self.assigned.clear();
            for topic in
                assignment.topic_partitions.into_iter().filter(|it| !it.partitions.is_empty())
            {
                self.assigned.entry(topic.topic_id).or_default().extend(topic.partitions);
            }
            (self.owes_answer, self.is_reconciled) = (true, false);
            // New ids deserve a look of their own, whatever became of the old ones.
            core.topics.has_unknown_id = false;
        }
        let owes_nothing = self.told.as_ref().is_some_and(|told| self.is_assigned(&told.owned));
        core.renew_lease(beat.sent_at, beat.is_settled || owes_nothing, 2 * interval);
    }

    fn handle_error(&mut self, code: ErrorCode, detail: Option<&str>, core: &mut Core) {
        self.told = None;
        let session = core.settings.session_timeout;
        match (code, self.phase) {
            _ if core.is_retried(code, self.gate.failures()) => {}
            (_, Phase::Leaving(_)) => return self.enter(Phase::Out),
            // It is another's.
            (_, Phase::Releasing(since)) => self.phase = Phase::Joining(Some(since)),
            (ErrorCode::FENCED_MEMBER_EPOCH | ErrorCode::UNKNOWN_MEMBER_ID, Phase::Joining(_)) => {}
            (
                ErrorCode::FENCED_MEMBER_EPOCH
                | ErrorCode::UNKNOWN_MEMBER_ID
                | ErrorCode::GROUP_ID_NOT_FOUND,
                Phase::In(_),
            ) => {
                core.lose_all(format_args!("the coordinator has dropped this member: {code}"));
                return self.forfeit(core);
            }
            // A predecessor that crashed holds the id until its session runs out.
            (ErrorCode::UNRELEASED_INSTANCE_ID, Phase::Joining(since))
                if since.is_none_or(|at| !core.clock.elapsed(at, session + session / 4)) =>
            {
                self.phase = Phase::Releasing(since.unwrap_or(core.clock.now()));
                core.warn_retry(Explained(code));
            }
            (ErrorCode::TOPIC_AUTHORIZATION_FAILED, Phase::In(_)) => {
                let message = format_args!("group {}: {}", core.settings.group_id, Explained(code));
                core.report(Error::new(ErrorKind::Refused(code), message));
            }
            (ErrorCode::FENCED_INSTANCE_ID, _) | (_, Phase::Joining(_)) => {
                core.refuse(code, detail);
                return self.enter(Phase::Out);
            }
            _ => core.refuse(code, detail),
        }
        self.gate.back_off(&mut core.clock);
    }
}

impl Membership for Modern {
    fn advance(&mut self, core: &mut Core) {
        let (wants_in, now) = (core.wants_in(), core.clock.now());
        let target = if wants_in { self.resolve(core) } else { Target::new() };
        self.is_reconciled = core.reconcile(&target);
        self.watch_subscription(core);
        match self.phase {
            _ if self.flight.is_some() => {}
            Phase::Out if wants_in => self.enter(Phase::Joining(None)),
            Phase::Joining(_) | Phase::Releasing(_)
                if !wants_in && core.coordinator.address.is_none() =>
            {
                self.enter(Phase::Out)
            }
            Phase::Joining(_) | Phase::Releasing(_) | Phase::In(_)
                if !wants_in && self.is_reconciled =>
            {
                core.lease = None;
                self.enter(Phase::Leaving(now));
            }
            Phase::Leaving(since) if core.clock.elapsed(since, core.settings.session_timeout) => {
                self.enter(Phase::Out);
                core.changed = true;
            }
            _ => {}
        }
    }

    fn request(
        &mut self,
        _: Lane,
        core: &mut Core,
        outbox: &mut Outbox,
    ) -> Result<Option<Duration>, LinkError> {
        let epoch = match self.phase {
            Phase::Out => return Ok(None),
            Phase::Joining(_) => JOIN,
            Phase::Releasing(_) => STEP_OUT,
            Phase::In(epoch) => epoch,
            Phase::Leaving(_) if core.settings.instance_id.is_some() => STEP_OUT,
            Phase::Leaving(_) => LEAVE,
        };
        let mut owned = ById::new();
        for (name, holding) in &core.holdings {
            owned.entry(holding.topic_id.unwrap_or_default()).or_default().insert(name.partition());
        }
        let state =
            Told { names: core.topics.names.clone(), pattern: core.topics.pattern.clone(), owned };
        let has_news = self.told.as_ref().is_some_and(|told| *told != state)
            || (self.told.is_some() && self.is_reconciled && self.owes_answer);
        if !has_news && !self.gate.is_open(&mut core.clock) {
            return Ok(None);
        }
        let oldest = if state.pattern.is_some() { REGEX_FROM } else { 0 };
        let version = outbox.version::<Heartbeat>(VersionRange::new(oldest, ApiVersion::MAX));
        let version = version.map_err(|error| {
            let advice = "group.protocol=consumer needs Kafka 4.0; try group.protocol=classic";
            LinkError::new(LinkErrorKind::UnsupportedVersion, format_args!("{error}; {advice}"))
        })?;
        let is_settled = self.told.is_some() && self.is_assigned(&state.owned);
        // A heartbeat that was given up can still be served, and a change goes out in only one reply.
        let now = core.clock.now();
        if self.told.is_none() || now >= later(self.told_all_at, core.settings.lease()) {
            (self.told, self.told_all_at) = (None, now);
        }
        outbox.put(version, &self.heartbeat(epoch, &state, core))?;
        self.owes_answer &= !self.is_reconciled;
        self.flight = Some(Beat { version, sent_at: now, is_settled });
        self.told = Some(state);
        Ok(Some(Duration::ZERO))
    }

    fn reply(&mut self, _: Lane, frame: &[u8], core: &mut Core) -> Result<(), DecodeError> {
        let Some(beat) = self.flight.take() else { return Ok(()) };
        let (_, response) = decode_response::<Heartbeat>(frame, beat.version)?;
        match (response.error_code, self.phase) {
            (ErrorCode::NONE, Phase::Leaving(_)) => self.enter(Phase::Out),
            (ErrorCode::NONE, Phase::Releasing(since)) => self.enter(Phase::Joining(Some(since))),
            (ErrorCode::NONE, _) => self.accept(response, beat, core),
            (code, _) => self.handle_error(code, response.error_message.as_deref(), core),
        }
        Ok(())
    }

    fn interrupt(&mut self, _: &Core) {
        (self.flight, self.told) = (None, None);
        self.gate.open();
    }

    fn forfeit(&mut self, _: &mut Core) {
        self.enter(Phase::Joining(None));
    }

    fn beat_now(&mut self) {
        if self.gate.failures() == 0 {
            self.gate.open();
        }
    }

    fn identity(&self) -> Option<(&str, i32)> {
        let Phase::In(epoch) = self.phase else { return None };
        Some((&self.member_id, epoch))
    }

    fn needs_join_lane(&self) -> bool {
        false
    }

    fn is_out(&self) -> bool {
        self.phase == Phase::Out
    }
}

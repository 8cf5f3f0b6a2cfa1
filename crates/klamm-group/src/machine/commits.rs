//! OffsetCommit: when marks are committed, and what the answers mean.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_chunk::{Generation, LeaderEpoch, TopicPartition};
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, Uuid, VersionRange, decode_response};

use super::clock::Gate;
use super::holdings::{Holding, Stage};
use super::{Core, Machine};
use crate::error::Explained;
use crate::{Committed, Error, ErrorKind, Event};

/// Earlier versions store in ZooKeeper, or let the client set the time.
const OLDEST: ApiVersion = 2;
/// Later versions name topics only by id.
const LAST_WITH_NAMES: ApiVersion = 9;
/// Before Kafka 2.1, and outside a group, an offset expires unless it is committed again.
const REFRESH_AFTER: Duration = Duration::from_secs(300);
/// How often to look for the first position of a partition that has no commit. Until that is stored,
/// a crash would have the next owner apply the reset policy again, and skip what came in between.
const FIRST_COMMIT_POLL: Duration = Duration::from_millis(50);
/// After this long, a first position is left to the ordinary rounds.
const FIRST_COMMIT_WATCH: Duration = Duration::from_secs(10);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub(super) struct Commits {
    /// When the last round of background commits was completed.
    round_at: Instant,
    /// When partitions were last added. It is `None` while the application has not come back from
    /// hearing of them: it may yet seek, so where they stand is no first position.
    pub(super) added_at: Option<Instant>,
    gate: Gate,
}

#[derive(Debug)]
pub(super) struct CommitFlight {
    version: ApiVersion,
    entries: BTreeMap<TopicPartition, Entry>,
    purpose: Purpose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The interval has passed.
    Round,
    /// A first or a last commit.
    Urgent,
    /// The errand with this serial.
    Errand(u64),
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub(super) committed: Committed,
    /// The serial of the holding that it was made in, if there was one.
    pub(super) holding: Option<u64>,
    /// For an explicit commit, the run of the partition that it was made in.
    pub(super) run: Option<Generation>,
}

impl Commits {
    pub(super) fn new(now: Instant) -> Self {
        Self { round_at: now, added_at: Some(now), gate: Gate::default() }
    }
}

impl Machine {
    /// Sends the commit that is due without the application's asking, if there is one.
    pub(super) fn request_commit(
        &mut self,
        outbox: &mut Outbox,
    ) -> Result<Option<CommitFlight>, LinkError> {
        let core = &mut self.core;
        if !core.settings.auto_commit || !core.commits.gate.is_open(&mut core.clock) {
            return Ok(None);
        }
        let interval = core.settings.commit_interval.max(SHORTEST_INTERVAL);
        let added_at = core.commits.added_at;
        if core.clock.elapsed(core.commits.round_at, interval) {
            core.report_stalls();
            let entries = core.entries(|name, holding| {
                let is_placed = holding.stored.is_some() || added_at.is_some();
                core.news(name).filter(|_| is_placed).or(core.refresh(name, holding))
            });
            if !entries.is_empty() {
                return self.send_commit(entries, Purpose::Round, outbox);
            }
            core.commits.round_at = core.clock.now();
            core.clock.elapsed(core.commits.round_at, interval);
        }
        let is_watching = added_at.is_some_and(|at| core.clock.now() < at + FIRST_COMMIT_WATCH);
        let lacks_first =
            |it: &Holding| is_watching && it.stage == Stage::Flowing && it.stored.is_none();
        let needs_last = |it: &Holding| it.stage == Stage::Draining && core.is_last_commit_due();
        let entries = core.entries(|name, holding| {
            let is_urgent = !holding.refused && (lacks_first(holding) || needs_last(holding));
            is_urgent.then(|| core.news(name))?
        });
        if core.holdings.values().any(|holding| lacks_first(holding) && !holding.refused) {
            core.clock.elapsed(core.clock.now(), FIRST_COMMIT_POLL);
        }
        self.send_commit(entries, Purpose::Urgent, outbox)
    }

    /// It sends nothing if there is nothing, or while the member is between two generations.
    pub(super) fn send_commit(
        &mut self,
        entries: BTreeMap<TopicPartition, Entry>,
        purpose: Purpose,
        outbox: &mut Outbox,
    ) -> Result<Option<CommitFlight>, LinkError> {
        let identity =
            if self.is_standalone() { Some(("", -1)) } else { self.membership.identity() };
        let (Some((member_id, generation)), false) = (identity, entries.is_empty()) else {
            return Ok(None);
        };
        let core = &mut self.core;
        // By id, an offset cannot land in a topic that has been created again under the same name.
        let by_id = entries.keys().all(|name| core.topic_id(name).is_some());
        let newest = if by_id { ApiVersion::MAX } else { LAST_WITH_NAMES };
        let version = outbox.version::<OffsetCommitRequest>(VersionRange::new(OLDEST, newest))?;
        let request = OffsetCommitRequest::default()
            .group_id(core.settings.group_id.clone())
            .generation_id_or_member_epoch(generation)
            .member_id(member_id.to_owned())
            .group_instance_id(core.settings.instance_id.clone().filter(|_| generation >= 0))
            .topics(core.commit_topics(&entries));
        outbox.put(version, &request)?;
        // Until the answer comes, the coordinator may have either offset.
        for name in entries.keys() {
            core.holdings.entry(name.clone()).and_modify(|holding| holding.stored = None);
        }
        Ok(Some(CommitFlight { version, entries, purpose }))
    }

    pub(super) fn handle_commit(
        &mut self,
        CommitFlight { version, entries, purpose }: CommitFlight,
        frame: &[u8],
    ) -> Result<(), DecodeError> {
        let (_, response) = decode_response::<OffsetCommitRequest>(frame, version)?;
        let codes = response.topics.iter().flat_map(|topic| {
            let key = |index| (&*topic.name, topic.topic_id, index);
            topic.partitions.iter().map(move |it| (key(it.partition_index), it.error_code))
        });
        let codes: BTreeMap<_, _> = codes.collect();
        let (mut retry, mut refusal) = (None, None);
        for (name, entry) in entries {
            let key = match self.core.topic_id(&name).filter(|_| version > LAST_WITH_NAMES) {
                Some(id) => ("", id, name.partition()),
                None => (name.topic(), Uuid::default(), name.partition()),
            };
            match codes.get(&key).copied().unwrap_or(ErrorCode::UNKNOWN_SERVER_ERROR) {
                ErrorCode::NONE => self.core.note_stored(&name, entry),
                code if self.commit_may_pass(code) => retry = Some(code),
                code => {
                    refusal = refusal.or(Some(self.core.note_refused(&name, &entry, purpose, code)))
                }
            }
        }
        let core = &mut self.core;
        match (purpose, refusal, retry) {
            (Purpose::Errand(serial), None, Some(code)) => core.retry_errand(serial, code),
            (Purpose::Errand(serial), refusal, _) => core.finish_commit_errand(serial, refusal),
            (_, refusal, retry) => core.finish_own_commit(purpose, refusal, retry),
        }
        Ok(())
    }

    fn commit_may_pass(&mut self, code: ErrorCode) -> bool {
        // A deleted topic would hold up a revocation for nothing.
        !is_unknown_topic(code) && self.may_pass(code, self.core.commits.gate.failures())
    }

    /// Whether a request for offsets that got `code` should be sent again.
    pub(super) fn may_pass(&mut self, code: ErrorCode, failures: u32) -> bool {
        match code {
            ErrorCode::REBALANCE_IN_PROGRESS
            | ErrorCode::ILLEGAL_GENERATION
            | ErrorCode::UNKNOWN_MEMBER_ID
            | ErrorCode::FENCED_INSTANCE_ID
            | ErrorCode::FENCED_MEMBER_EPOCH
            | ErrorCode::STALE_MEMBER_EPOCH
            | ErrorCode::GROUP_ID_NOT_FOUND => {
                self.core.note_retry(code, failures);
                self.membership.beat_now();
                !self.is_standalone()
            }
            _ => self.core.is_retried(code, failures),
        }
    }
}

impl Core {
    /// Whether a revocation or closing should commit the partition first.
    pub(super) fn owes_commit(&self, name: &TopicPartition) -> bool {
        self.settings.auto_commit && self.news(name).is_some()
    }

    /// The partition's marks, if they lead elsewhere than what is stored.
    pub(super) fn news(&self, name: &TopicPartition) -> Option<Committed> {
        let holding = self.holdings.get(name).filter(|holding| holding.is_started())?;
        let standing = self.source.standing(name)?;
        let offset = standing.done.offset();
        let is_stored =
            holding.stored.as_ref().is_some_and(|(stored, _)| stored.offset() == offset);
        let is_behind =
            holding.floor.is_some_and(|(run, at)| run == standing.generation && offset <= at);
        (!is_stored && !is_behind)
            .then(|| Committed { checkpoint: standing.done, metadata: String::new() })
    }

    pub(super) fn entries(
        &self,
        pick: impl Fn(&TopicPartition, &Holding) -> Option<Committed>,
    ) -> BTreeMap<TopicPartition, Entry> {
        let entry = |(name, holding): (&TopicPartition, &Holding)| {
            let entry =
                Entry { committed: pick(name, holding)?, holding: Some(holding.serial), run: None };
            Some((name.clone(), entry))
        };
        self.holdings.iter().filter_map(entry).collect()
    }

    fn refresh(&self, name: &TopicPartition, holding: &Holding) -> Option<Committed> {
        let (stored, since) = holding.stored.as_ref()?;
        let is_due = self.clock.now() >= *since + REFRESH_AFTER;
        (is_due && self.source.standing(name).is_some()).then(|| stored.clone())
    }

    pub(super) fn report_stalls(&mut self) {
        let now = self.clock.now();
        for (name, holding) in self.holdings.iter_mut().filter(|(_, it)| it.stage == Stage::Flowing)
        {
            let standing = self.source.standing(name).filter(|it| it.has_unmarked);
            let Some(offset) = standing.map(|standing| standing.done.offset()) else {
                holding.stall = None;
                continue;
            };
            holding.stall.take_if(|(stalled, _)| *stalled != offset);
            let (_, since) = holding.stall.get_or_insert((offset, Some(now)));
            if let Some(since) = since.take_if(|it| now - *it >= self.settings.stall_timeout) {
                let seconds = (now - since).as_secs();
                tracing::warn!(
                    "{name}: the commit has waited {seconds} s for a mark at offset {offset}"
                );
                self.application.events.push_back(Event::CommitStalled(name.clone(), offset));
            }
        }
    }

    fn topic_id(&self, name: &TopicPartition) -> Option<Uuid> {
        self.holdings.get(name)?.topic_id
    }

    fn commit_topics(
        &self,
        entries: &BTreeMap<TopicPartition, Entry>,
    ) -> Vec<OffsetCommitRequestTopic> {
        let mut topics: Vec<OffsetCommitRequestTopic> = Vec::new();
        for (name, Entry { committed, .. }) in entries {
            let partition = OffsetCommitRequestPartition::default()
                .partition_index(name.partition())
                .committed_offset(committed.offset())
                .committed_leader_epoch(
                    committed.checkpoint.leader_epoch().unwrap_or(LeaderEpoch::NONE),
                )
                .committed_metadata(Some(committed.metadata.clone()));
            let id = self.topic_id(name).unwrap_or_default();
            match topics.last_mut() {
                Some(it) if it.name == name.topic() && it.topic_id == id => {
                    it.partitions.push(partition)
                }
                _ => {
                    let topic = OffsetCommitRequestTopic::default().name(name.topic().to_owned());
                    topics.push(topic.topic_id(id).partitions(vec![partition]));
                }
            }
        }
        topics
    }

    fn note_stored(&mut self, name: &TopicPartition, entry: Entry) {
        self.note_answer();
        if let Some(holding) =
            self.holdings.get_mut(name).filter(|it| Some(it.serial) == entry.holding)
        {
            (holding.stored, holding.refused) = (Some((entry.committed, self.clock.now())), false);
        }
    }

    fn note_refused(
        &mut self,
        name: &TopicPartition,
        entry: &Entry,
        purpose: Purpose,
        code: ErrorCode,
    ) -> Error {
        if let Some(holding) =
            self.holdings.get_mut(name).filter(|it| Some(it.serial) == entry.holding)
        {
            holding.refused |= !matches!(purpose, Purpose::Errand(_));
        }
        let (offset, group) = (entry.committed.offset(), &self.settings.group_id);
        let message =
            format_args!("cannot commit offset {offset} in group {group}: {}", Explained(code));
        Error::new(ErrorKind::CommitRefused(code), message).about(name)
    }

    fn finish_own_commit(
        &mut self,
        purpose: Purpose,
        refusal: Option<Error>,
        retry: Option<ErrorCode>,
    ) {
        if retry.is_some() {
            self.commits.gate.back_off(&mut self.clock);
        } else {
            self.commits.gate.open();
            if purpose == Purpose::Round {
                self.commits.round_at = self.clock.now();
            }
        }
        let Some(error) = refusal else { return };
        self.spoil_close(error.clone());
        if error.is_retriable() { self.warn_retry(error) } else { self.report(error) }
    }
}

fn is_unknown_topic(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION | ErrorCode::UNKNOWN_TOPIC_ID)
}

//! OffsetCommit: the request, and what its answers mean.

use std::collections::BTreeMap;

use klamm_chunk::{Generation, LeaderEpoch, TopicPartition};
use klamm_cluster::{Error as LinkError, Outbox};
use klamm_protocol::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use klamm_protocol::{ApiVersion, DecodeError, ErrorCode, Uuid, VersionRange, decode_response};

use super::{Core, Machine};
use crate::error::Explained;
use crate::{Committed, Error, ErrorKind};

/// Earlier versions store in ZooKeeper, or let the client set the time.
const OLDEST: ApiVersion = 2;
/// Later versions name topics only by id.
const LAST_WITH_NAMES: ApiVersion = 9;

#[derive(Debug)]
pub(super) struct CommitFlight {
    version: ApiVersion,
    pub(super) entries: BTreeMap<TopicPartition, Entry>,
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

impl Machine {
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
        for (name, entry) in &entries {
            if let Some(holding) = core.holdings.get_mut(name) {
                holding.stored.take_if(|(stored, _)| *stored != entry.committed);
            }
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
}

fn is_unknown_topic(code: ErrorCode) -> bool {
    matches!(code, ErrorCode::UNKNOWN_TOPIC_OR_PARTITION | ErrorCode::UNKNOWN_TOPIC_ID)
}

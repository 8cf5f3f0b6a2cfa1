//! Reading a fetch's partitions within its limits.

use klamm_protocol::fetch::{
    AbortedTransaction, EpochEndOffset, FetchPartition, LeaderIdAndEpoch, PartitionData,
};
use klamm_protocol::{ApiVersion, Array, BrokerId, ErrorCode, IsolationLevel, Offset};

use super::{TOPIC_IDS_FROM, WaitingFetch};
use crate::broker::State;
use crate::broker::log::{Available, Log};
use crate::broker::sessions::Member;
use crate::broker::topics::Partition;

/// Kafka's default `fetch.max.bytes` on the broker.
const MAX_RESPONSE_BYTES: usize = 55 << 20;
const SOFT_LIMITS_FROM: ApiVersion = 3;
const FOLLOWERS_SERVE_FROM: ApiVersion = 11;

/// The result for one partition: what goes into `PartitionData`, in a form that can own its list.
pub(super) struct Read<'a> {
    pub(super) status: Status,
    pub(super) records: &'a [u8],
    aborted: Option<Vec<AbortedTransaction>>,
}

impl Read<'_> {
    fn without_records(status: Status) -> Self {
        Self { status, records: &[], aborted: None }
    }

    pub(super) fn to_data(&self) -> PartitionData<'_> {
        let status = &self.status;
        PartitionData::default()
            .partition_index(status.partition_index)
            .error_code(status.error_code)
            .high_watermark(status.high_watermark)
            .last_stable_offset(status.last_stable_offset)
            .log_start_offset(status.log_start_offset)
            .diverging_epoch(status.diverging_epoch)
            .current_leader(status.current_leader)
            .preferred_read_replica(status.preferred_read_replica)
            .aborted_transactions(self.aborted.as_ref().map(Array::from))
            .records(Some(self.records))
    }
}

/// The fields of a result that borrow nothing.
type Status = PartitionData<'static>;

/// One result for each member, in order.
pub(super) fn all<'a>(state: &'a State, fetch: &WaitingFetch) -> Vec<Read<'a>> {
    let mut budget = Budget {
        left: fetch.max_bytes.min(MAX_RESPONSE_BYTES),
        is_soft: fetch.call.version >= SOFT_LIMITS_FROM,
        is_untouched: true,
    };
    let read = |member: &Member| {
        let read = one(state, fetch, member, &mut budget);
        let mut read = read.unwrap_or_else(|code| failed(state, fetch, member, code));
        read.status.partition_index = member.wanted.partition;
        read
    };
    fetch.members.iter().map(read).collect()
}

fn one<'a>(
    state: &'a State,
    fetch: &WaitingFetch,
    member: &Member,
    budget: &mut Budget,
) -> Result<Read<'a>, ErrorCode> {
    let (call, wanted) = (&fetch.call, &member.wanted);
    call.effect.check(&member.topic.name, wanted.partition)?;
    let partition = find(state, member, call.version)?;
    let followers_may_serve = call.version >= FOLLOWERS_SERVE_FROM;
    state.check_leader(partition, call.broker, wanted.current_leader_epoch, followers_may_serve)?;

    let log = &partition.log;
    let status = Status::default()
        .high_watermark(log.end())
        .last_stable_offset(log.visible_end(IsolationLevel::ReadCommitted))
        .log_start_offset(log.start());
    if let Some(diverging) = divergence(log, wanted)? {
        return Ok(Read::without_records(status.diverging_epoch(diverging)));
    }
    if !(log.start()..=log.end()).contains(&wanted.fetch_offset) {
        return Err(ErrorCode::OFFSET_OUT_OF_RANGE);
    }
    if let Some(replica) = nearer_replica(state, fetch, partition) {
        return Ok(Read::without_records(status.preferred_read_replica(replica)));
    }
    let available = log.read(wanted.fetch_offset, fetch.isolation);
    let records = budget.take(available, wanted.partition_max_bytes.try_into().unwrap_or(0));
    let aborted = (fetch.isolation == IsolationLevel::ReadCommitted)
        .then(|| log.aborted(wanted.fetch_offset, records.len()));
    Ok(Read { status, records, aborted })
}

/// A session keeps the name that an id had when it joined, so a recreated topic shows as a
/// mismatch.
fn find<'a>(
    state: &'a State,
    member: &Member,
    version: ApiVersion,
) -> Result<&'a Partition, ErrorCode> {
    let by_id = version >= TOPIC_IDS_FROM;
    let topic = match &*member.topic.name {
        "" if by_id => state.topics.get_by_id(member.topic.id).ok_or(ErrorCode::UNKNOWN_TOPIC_ID),
        name => state.topics.get(name).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION),
    }?;
    if by_id && topic.id != member.topic.id {
        return Err(ErrorCode::INCONSISTENT_TOPIC_ID);
    }
    topic.partition(member.wanted.partition)
}

/// Where the reader's log parts from this one, if it said which epoch it last read.
fn divergence(log: &Log, wanted: &FetchPartition) -> Result<Option<EpochEndOffset>, ErrorCode> {
    let Some(last_read) = wanted.last_fetched_epoch.known() else { return Ok(None) };
    let end = log.epochs().end_of(last_read, log.end());
    let (epoch, end) =
        end.filter(|_| wanted.fetch_offset >= log.start()).ok_or(ErrorCode::OFFSET_OUT_OF_RANGE)?;
    let diverges = epoch < last_read || end < wanted.fetch_offset;
    Ok(diverges.then(|| EpochEndOffset::default().epoch(epoch).end_offset(end)))
}

/// The follower in the client's rack, if the leader is asked and is not in it (KIP-392).
fn nearer_replica(state: &State, fetch: &WaitingFetch, partition: &Partition) -> Option<BrokerId> {
    let is_near = |id| state.broker(id).rack.as_ref() == Some(&fetch.rack);
    let leader = partition.leader;
    if !state.settings.replicated || fetch.call.broker != leader || is_near(leader) {
        return None;
    }
    state
        .brokers
        .iter()
        .filter(|broker| broker.running)
        .map(|broker| broker.id)
        .find(|&id| is_near(id))
}

fn failed<'a>(state: &State, fetch: &WaitingFetch, member: &Member, code: ErrorCode) -> Read<'a> {
    let mut status = Status::default().error_code(code).high_watermark(Offset::NONE);
    // The field exists from v12, but brokers fill it in for consumers only from v16 (KIP-951).
    if matches!(code, ErrorCode::NOT_LEADER_OR_FOLLOWER | ErrorCode::FENCED_LEADER_EPOCH)
        && fetch.call.version >= 16
        && let Ok(partition) = find(state, member, fetch.call.version)
        && let Some(leader) = state.live_leader(partition)
    {
        let epoch = partition.log.epochs().current();
        status.current_leader =
            LeaderIdAndEpoch::default().leader_id(leader.id).leader_epoch(epoch);
    }
    Read::without_records(status)
}

/// What is left of the limit on a response.
struct Budget {
    left: usize,
    is_soft: bool,
    is_untouched: bool,
}

impl Budget {
    /// Cuts at the limit with no regard for entries, as a broker that sends from a file does.
    fn take<'a>(&mut self, available: Available<'a>, partition_limit: usize) -> &'a [u8] {
        let mut limit = self.left.min(partition_limit);
        // The first entry of a response comes whole, so that the client gets on (KIP-74). A later
        // partition gets nothing rather than only a piece of one.
        if self.is_soft && limit < available.first_entry_len {
            limit = if self.is_untouched { available.first_entry_len } else { 0 };
        }
        let records = &available.bytes[..limit.min(available.bytes.len())];
        self.left = self.left.saturating_sub(records.len());
        self.is_untouched &= records.is_empty();
        records
    }
}

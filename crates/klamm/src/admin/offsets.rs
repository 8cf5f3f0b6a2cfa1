//! What the leaders know: where partitions begin and end, and the offset for a time.

use std::collections::{BTreeMap, BTreeSet};

use klamm_cluster::{Address, Connection, Metadata};
use klamm_protocol::list_offsets::{
    EARLIEST_TIMESTAMP, LATEST_TIMESTAMP, ListOffsetsPartition, ListOffsetsRequest,
    ListOffsetsTopic,
};
use klamm_protocol::{ApiVersion, VersionRange};
use tokio::task::{JoinError, JoinSet};

use super::metadata::topic;
use super::{Admin, Patience, refused};
use crate::{BrokerId, Error, ErrorCode, ErrorKind, Offset, TopicPartition};

/// Version 0 lists the starts of segments.
const VERSIONS: VersionRange = VersionRange::new(1, ApiVersion::MAX);
/// Earlier brokers have no transactions.
const ISOLATION_FROM: ApiVersion = 2;

/// Where a partition begins and ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct OffsetRange {
    /// The oldest offset that is still there.
    pub first: Offset,
    /// The offset after the last that can be read. Under `read_committed`, that is where the oldest
    /// open transaction starts.
    pub end: Offset,
}

/// The first record from some time on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimedOffset {
    /// Its offset.
    pub offset: Offset,
    /// Its timestamp, in milliseconds since 1970.
    pub timestamp: i64,
}

/// A leader's answer to each of `N` times.
type Found<const N: usize> = [Option<TimedOffset>; N];
type Answers<T> = BTreeMap<TopicPartition, Result<T, Error>>;

impl Admin {
    /// Where each of these partitions begins and ends, by its leader. One that is deleted, or has no
    /// leader in time, gets an error of its own.
    pub async fn offsets(
        &self,
        partitions: impl IntoIterator<Item = TopicPartition>,
    ) -> BTreeMap<TopicPartition, Result<OffsetRange, Error>> {
        // In this order, so that the first cannot have passed the end.
        let answers = self.look_up(partitions, [EARLIEST_TIMESTAMP, LATEST_TIMESTAMP]).await;
        let range = |found: Found<2>| match found {
            [Some(first), Some(end)] => Ok(OffsetRange { first: first.offset, end: end.offset }),
            _ => Err(left_out()),
        };
        answers.into_iter().map(|(name, found)| (name, found.and_then(range))).collect()
    }

    /// Each partition's first record with this time or a later one, or `None` if it has no such
    /// record. The time is in milliseconds since 1970. Errors are as in [`offsets`](Self::offsets).
    pub async fn offsets_at(
        &self,
        partitions: impl IntoIterator<Item = TopicPartition>,
        millis: i64,
    ) -> BTreeMap<TopicPartition, Result<Option<TimedOffset>, Error>> {
        // To a broker, negative times stand for the log's ends.
        let answers = self.look_up(partitions, [millis.max(0)]).await;
        answers.into_iter().map(|(name, found)| (name, found.map(|[it]| it))).collect()
    }

    async fn look_up<const N: usize>(
        &self,
        partitions: impl IntoIterator<Item = TopicPartition>,
        times: [i64; N],
    ) -> Answers<Found<N>> {
        let mut open: BTreeSet<_> = partitions.into_iter().collect();
        let (mut answers, mut patience) = (Answers::new(), self.patience());
        while !open.is_empty() {
            answers.extend(self.ask_leaders(&open, times, patience).await);
            let fault = |name: &_| answers.get(name)?.as_ref().err().filter(|it| it.is_retriable());
            open.retain(|name| !answers.contains_key(name) || fault(name).is_some());
            match open.iter().find_map(fault) {
                Some(fault) if patience.pause(fault).await => {}
                _ => break,
            }
        }
        for name in open {
            let error = patience.exhausted(answers.get(&name).and_then(|it| it.as_ref().err()));
            answers.insert(name, Err(error));
        }
        answers
    }

    /// One round, with the leaders side by side. It leaves out what is unanswered when the time is up.
    async fn ask_leaders<const N: usize>(
        &self,
        partitions: &BTreeSet<TopicPartition>,
        times: [i64; N],
        patience: Patience,
    ) -> Answers<Found<N>> {
        let topics: BTreeSet<_> = partitions.iter().map(TopicPartition::topic).collect();
        let metadata = match patience.bound(self.cluster().metadata(topics)).await {
            Some(Ok(metadata)) => metadata,
            Some(Err(error)) => return all_failed(partitions, &error.into()),
            None => return Answers::new(),
        };
        let (mut answers, mut shares) = (Answers::new(), BTreeMap::new());
        for name in partitions {
            match leader(&metadata, name) {
                Ok((id, address)) => {
                    shares.entry(id).or_insert((address, Vec::new())).1.push(name.clone());
                }
                Err(error) => _ = answers.insert(name.clone(), Err(error)),
            }
        }
        let mut calls = JoinSet::new();
        for (address, share) in shares.into_values() {
            let (admin, address) = (self.clone(), address.clone());
            calls.spawn(patience.bound(async move {
                let answers = admin.ask_leader(&address, &share, times).await;
                answers.unwrap_or_else(|error| all_failed(&share, &error))
            }));
        }
        while let Some(call) = calls.join_next().await {
            match call.map_err(JoinError::try_into_panic) {
                Ok(share) => answers.extend(share.into_iter().flatten()),
                Err(Ok(panic)) => std::panic::resume_unwind(panic),
                // The runtime is shutting down.
                Err(Err(_)) => {}
            }
        }
        answers
    }

    async fn ask_leader<const N: usize>(
        &self,
        address: &Address,
        share: &[TopicPartition],
        times: [i64; N],
    ) -> Result<Answers<Found<N>>, Error> {
        let mut leader = self.pool.take(address).await?;
        let mut rounds = Vec::new();
        for time in times {
            rounds.push(self.list_offsets(&mut leader, share, time).await?);
        }
        self.pool.put(leader);
        let found = |name: &TopicPartition| {
            let mut found = [None; N];
            for (slot, round) in found.iter_mut().zip(&rounds) {
                *slot = round.get(name).ok_or_else(left_out)?.clone()?;
            }
            Ok(found)
        };
        Ok(share.iter().map(|name| (name.clone(), found(name))).collect())
    }

    async fn list_offsets(
        &self,
        leader: &mut Connection,
        share: &[TopicPartition],
        timestamp: i64,
    ) -> Result<Answers<Option<TimedOffset>>, Error> {
        let version = leader.outbox().version::<ListOffsetsRequest>(VERSIONS);
        let version = version.map_err(|error| error.at(leader.address()))?;
        let ask = || ListOffsetsPartition::default().timestamp(timestamp);
        let topics = share.chunk_by(|a, b| a.topic() == b.topic()).map(|names| {
            let partitions = names.iter().map(|it| ask().partition_index(it.partition())).collect();
            ListOffsetsTopic::default().name(names[0].topic().to_owned()).partitions(partitions)
        });
        let millis = self.cluster().settings().request_timeout.as_millis();
        let mut request = ListOffsetsRequest::default()
            .replica_id(BrokerId::NONE)
            .topics(topics.collect())
            .timeout_ms(millis.try_into().unwrap_or(i32::MAX));
        if version >= ISOLATION_FROM {
            request.isolation_level = self.isolation_level;
        }
        let response = leader.call(version, &request).await?;
        let answers = response.topics.iter().flat_map(|topic| {
            topic.partitions.iter().map(|it| {
                let timed = |offset| TimedOffset { offset, timestamp: it.timestamp };
                let name = TopicPartition::new(&*topic.name, it.partition_index);
                let answer = match it.error_code {
                    ErrorCode::NONE => Ok(it.offset.known().map(timed)),
                    // Magic 0 has no timestamps, so nothing matches.
                    ErrorCode::UNSUPPORTED_FOR_MESSAGE_FORMAT => Ok(None),
                    code => Err(refused(&format!("the leader of {name} gives no offset"), code)),
                };
                (name, answer)
            })
        });
        Ok(answers.collect())
    }
}

fn leader<'a>(
    metadata: &'a Metadata,
    name: &TopicPartition,
) -> Result<(BrokerId, &'a Address), Error> {
    let (topic, id) = (topic(metadata, name.topic())?, name.partition());
    let Some(partition) = topic.partition(id) else {
        let last = topic.partitions.len() - 1;
        let message =
            format_args!("topic {} has no partition {id}; it has 0 to {last}", topic.name);
        return Err(Error::new(ErrorKind::UnknownPartition, message));
    };
    let leader = partition.leader.and_then(|id| metadata.broker(id));
    let leaderless = || refused(&format!("{name} has no leader"), ErrorCode::LEADER_NOT_AVAILABLE);
    leader.map(|broker| (broker.id, &broker.address)).ok_or_else(leaderless)
}

fn left_out() -> Error {
    Error::new(ErrorKind::Protocol, "its leader gave no offset")
}

fn all_failed<'a, T>(
    partitions: impl IntoIterator<Item = &'a TopicPartition>,
    error: &Error,
) -> Answers<T> {
    partitions.into_iter().map(|name| (name.clone(), Err(error.clone()))).collect()
}

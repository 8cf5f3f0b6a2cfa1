//! What the leaders know: which partitions there are, and where they begin and end.

use std::collections::{BTreeMap, BTreeSet};

use klamm_cluster::{Address, Connection, Metadata, Topic};
use klamm_protocol::list_offsets::{
    EARLIEST_TIMESTAMP, LATEST_TIMESTAMP, ListOffsetsPartition, ListOffsetsRequest,
    ListOffsetsTopic,
};
use klamm_protocol::{ApiVersion, VersionRange};
use tokio::task::JoinSet;

use super::{Admin, Patience};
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

type Answers<T> = BTreeMap<TopicPartition, Result<T, Error>>;

impl Admin {
    /// The partitions of these topics, sorted. It fails at once if a topic does not exist.
    pub async fn partitions(
        &self,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Vec<TopicPartition>, Error> {
        let names: BTreeSet<String> = topics.into_iter().map(Into::into).collect();
        let attempt = || async {
            let (metadata, mut all) = (self.cluster().metadata(&names).await?, Vec::new());
            for name in &names {
                let partitions = topic(&metadata, name)?.partitions.iter();
                all.extend(partitions.map(|it| TopicPartition::new(&**name, it.id)));
            }
            Ok(all)
        };
        self.patience().retry(attempt).await
    }

    /// Where each of these partitions begins and ends, by its leader. One that is deleted, or has no
    /// leader in time, gets an error of its own.
    pub async fn offsets(
        &self,
        partitions: impl IntoIterator<Item = TopicPartition>,
    ) -> BTreeMap<TopicPartition, Result<OffsetRange, Error>> {
        let mut open: BTreeSet<_> = partitions.into_iter().collect();
        let (mut answers, mut patience) = (Answers::new(), self.patience());
        while !open.is_empty() {
            answers.extend(self.ask_leaders(&open, patience).await);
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
    async fn ask_leaders(
        &self,
        partitions: &BTreeSet<TopicPartition>,
        patience: Patience,
    ) -> Answers<OffsetRange> {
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
                let answers = admin.ask_leader(&address, &share).await;
                answers.unwrap_or_else(|error| all_failed(&share, &error))
            }));
        }
        answers.extend(calls.join_all().await.into_iter().flatten().flatten());
        answers
    }

    async fn ask_leader(
        &self,
        address: &Address,
        share: &[TopicPartition],
    ) -> Result<Answers<OffsetRange>, Error> {
        let mut leader = self.pool.take(address).await?;
        // In this order, so that the first cannot have passed the end.
        let firsts = self.list_offsets(&mut leader, share, EARLIEST_TIMESTAMP).await?;
        let ends = self.list_offsets(&mut leader, share, LATEST_TIMESTAMP).await?;
        self.pool.put(leader);
        let range = |name: &TopicPartition| {
            let [first, end] = [&firsts, &ends].map(|answers| {
                let left_out = || Error::new(ErrorKind::Protocol, "its leader gave no offset");
                answers.get(name).cloned().unwrap_or_else(|| Err(left_out()))
            });
            Ok(OffsetRange { first: first?, end: end? })
        };
        Ok(share.iter().map(|name| (name.clone(), range(name))).collect())
    }

    async fn list_offsets(
        &self,
        leader: &mut Connection,
        share: &[TopicPartition],
        timestamp: i64,
    ) -> Result<Answers<Offset>, Error> {
        let version = leader.outbox().version::<ListOffsetsRequest>(VERSIONS);
        let version = version.map_err(|error| error.at(leader.address()))?;
        let ask = ListOffsetsPartition::default().timestamp(timestamp);
        let topics = share.chunk_by(|a, b| a.topic() == b.topic()).map(|names| {
            let partitions = names.iter().map(|it| ask.partition_index(it.partition())).collect();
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
            topic.partitions.iter().filter_map(|it| {
                let answer = match it.error_code {
                    ErrorCode::NONE => Ok(it.offset.known()?),
                    code => Err(refused("its leader does not give its offsets", code)),
                };
                Some((TopicPartition::new(&*topic.name, it.partition_index), answer))
            })
        });
        Ok(answers.collect())
    }
}

fn topic<'a>(metadata: &'a Metadata, name: &str) -> Result<&'a Topic, Error> {
    let topic = metadata.topic(name);
    let (why, code) = match (topic, topic.and_then(|topic| topic.error)) {
        (Some(topic), None) if !topic.partitions.is_empty() => return Ok(topic),
        (_, None | Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)) => {
            let message = format_args!("topic {name} does not exist");
            return Err(Error::new(ErrorKind::UnknownTopic, message));
        }
        (_, Some(code @ ErrorCode::INVALID_TOPIC_EXCEPTION)) => ("is not a valid name", code),
        (_, Some(code @ ErrorCode::TOPIC_AUTHORIZATION_FAILED)) => {
            ("may not be read by this client", code)
        }
        (_, Some(code)) => ("is not available", code),
    };
    Err(refused(&format!("topic {name} {why}"), code))
}

fn leader<'a>(
    metadata: &'a Metadata,
    name: &TopicPartition,
) -> Result<(BrokerId, &'a Address), Error> {
    let Some(partition) = topic(metadata, name.topic())?.partition(name.partition()) else {
        let message = format_args!("topic {} has no partition {}", name.topic(), name.partition());
        return Err(Error::new(ErrorKind::UnknownPartition, message));
    };
    let leader = metadata.brokers.iter().find(|broker| Some(broker.id) == partition.leader);
    let leaderless = || refused(&format!("{name} has no leader"), ErrorCode::LEADER_NOT_AVAILABLE);
    leader.map(|broker| (broker.id, &broker.address)).ok_or_else(leaderless)
}

fn refused(what: &str, code: ErrorCode) -> Error {
    Error::new(ErrorKind::Refused(code), format_args!("{what}: {code}"))
}

fn all_failed<'a, T>(
    partitions: impl IntoIterator<Item = &'a TopicPartition>,
    error: &Error,
) -> Answers<T> {
    partitions.into_iter().map(|name| (name.clone(), Err(error.clone()))).collect()
}

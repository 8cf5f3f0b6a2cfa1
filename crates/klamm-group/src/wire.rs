//! The messages whose shape depends on their version, in one shape.

use klamm_chunk::{Checkpoint, PartitionId, TopicPartition};
use klamm_cluster::Address;
use klamm_protocol::find_coordinator::{FindCoordinatorRequest, FindCoordinatorResponse};
use klamm_protocol::offset_fetch::{
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic, OffsetFetchRequestTopics,
    OffsetFetchResponse,
};
use klamm_protocol::{ErrorCode, LeaderEpoch, Offset, VersionRange};

use crate::Committed;

/// Version 2 is the first that can ask for every topic, and 9 the last that has their names.
pub(crate) const OFFSET_FETCH: VersionRange = VersionRange::new(2, 9);

/// What the coordinator has for one partition.
pub(crate) type Answer = (TopicPartition, Result<Option<Committed>, ErrorCode>);

pub(crate) fn find_coordinator(group: &str) -> FindCoordinatorRequest {
    FindCoordinatorRequest::default().key(group.to_owned()).coordinator_keys(vec![group.to_owned()])
}

pub(crate) fn coordinator(response: FindCoordinatorResponse) -> Result<Address, ErrorCode> {
    let (code, host, port) = match response.coordinators.into_iter().next() {
        Some(found) => (found.error_code, found.host, found.port),
        None => (response.error_code, response.host, response.port),
    };
    match (code, port.try_into()) {
        (ErrorCode::NONE, Ok(port)) if !host.is_empty() => Ok(Address::new(host, port)),
        (ErrorCode::NONE, _) => Err(ErrorCode::COORDINATOR_NOT_AVAILABLE),
        _ => Err(code),
    }
}

/// Asks for these sorted partitions, or for all. Only a KIP-848 member names itself and its epoch.
pub(crate) fn offset_fetch(
    group: &str,
    member: Option<(&str, i32)>,
    partitions: Option<&[TopicPartition]>,
) -> OffsetFetchRequest {
    let topics = partitions.map(by_topic);
    let single = |(name, ids)| OffsetFetchRequestTopic::default().name(name).partition_indexes(ids);
    let listed =
        |(name, ids)| OffsetFetchRequestTopics::default().name(name).partition_indexes(ids);
    let entry = OffsetFetchRequestGroup::default()
        .group_id(group.to_owned())
        .member_id(member.map(|(id, _)| id.to_owned()))
        .member_epoch(member.map_or(-1, |(_, epoch)| epoch))
        .topics(topics.clone().map(|topics| topics.into_iter().map(listed).collect()));
    OffsetFetchRequest::default()
        .group_id(group.to_owned())
        .topics(topics.map(|topics| topics.into_iter().map(single).collect()))
        .groups(vec![entry])
        .require_stable(true)
}

/// The answers in a response of `version`, or the error of the whole group.
pub(crate) fn offsets(
    response: OffsetFetchResponse,
    version: i16,
) -> Result<Vec<Answer>, ErrorCode> {
    // The two forms have the same fields in different types.
    macro_rules! answers {
        ($group:expr) => {{
            let group = $group;
            let answers = group.topics.into_iter().flat_map(|topic| {
                topic.partitions.into_iter().map(move |it| {
                    let found =
                        committed(it.committed_offset, it.committed_leader_epoch, it.metadata);
                    let found = if it.error_code.is_ok() { Ok(found) } else { Err(it.error_code) };
                    (TopicPartition::new(&*topic.name, it.partition_index), found)
                })
            });
            if group.error_code.is_ok() { Ok(answers.collect()) } else { Err(group.error_code) }
        }};
    }
    if version < 8 {
        return answers!(response);
    }
    answers!(response.groups.into_iter().next().ok_or(ErrorCode::UNKNOWN_SERVER_ERROR)?)
}

/// Groups sorted partitions under their topics' names.
pub(crate) fn by_topic<'a>(
    partitions: impl IntoIterator<Item = &'a TopicPartition>,
) -> Vec<(String, Vec<PartitionId>)> {
    let mut topics: Vec<(String, Vec<PartitionId>)> = Vec::new();
    for partition in partitions {
        match topics.last_mut() {
            Some((name, ids)) if name == partition.topic() => ids.push(partition.partition()),
            _ => topics.push((partition.topic().to_owned(), vec![partition.partition()])),
        }
    }
    topics
}

fn committed(offset: Offset, epoch: LeaderEpoch, metadata: Option<String>) -> Option<Committed> {
    let checkpoint = Checkpoint::new(offset.known()?).with_leader_epoch(Some(epoch));
    Some(Committed { checkpoint, metadata: metadata.unwrap_or_default() })
}

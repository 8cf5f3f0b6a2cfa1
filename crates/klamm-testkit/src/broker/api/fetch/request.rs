//! Flattening a Fetch request, and resolving its topic ids.

use std::time::Duration;

use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::{PartitionId, Uuid, decode_request};

use crate::broker::sessions::{Member, TopicRef};
use crate::broker::topics::Topics;
use crate::{LoggedFetch, LoggedPartition};

pub(super) fn listed(topics: &Topics, request: &FetchRequest<'_>) -> Vec<Member> {
    let members = request.topics.iter().flat_map(|wanted| {
        let topic = resolve(topics, wanted.topic, wanted.topic_id);
        wanted.partitions.iter().map(move |partition| Member::new(topic.clone(), partition))
    });
    members.collect()
}

pub(super) fn forgotten(
    topics: &Topics,
    request: &FetchRequest<'_>,
) -> Vec<(TopicRef, PartitionId)> {
    let partitions = request.forgotten_topics_data.iter().flat_map(|forgotten| {
        let topic = resolve(topics, forgotten.topic, forgotten.topic_id);
        forgotten.partitions.iter().map(move |partition| (topic.clone(), partition))
    });
    partitions.collect()
}

pub(super) fn max_wait(request: &FetchRequest<'_>) -> Duration {
    Duration::from_millis(request.max_wait_ms.try_into().unwrap_or(0))
}

/// The journal's view of a frame, if it is a Fetch request.
pub(in crate::broker::api) fn describe(topics: &Topics, frame: &[u8]) -> Option<LoggedFetch> {
    let (_, request) = decode_request::<FetchRequest<'_>>(frame).ok()?;
    let partitions = listed(topics, &request).into_iter().map(|member| LoggedPartition {
        topic: member.topic.name.to_string(),
        partition: member.wanted.partition,
        offset: member.wanted.fetch_offset,
        max_bytes: member.wanted.partition_max_bytes,
        current_leader_epoch: member.wanted.current_leader_epoch,
    });
    let forgotten = forgotten(topics, &request).into_iter();
    Some(LoggedFetch {
        session_id: request.session_id,
        session_epoch: request.session_epoch,
        max_wait: max_wait(&request),
        min_bytes: request.min_bytes,
        max_bytes: request.max_bytes,
        isolation_level: request.isolation_level,
        rack: request.rack_id.to_owned(),
        partitions: partitions.collect(),
        forgotten: forgotten.map(|(topic, id)| (topic.name.to_string(), id)).collect(),
    })
}

fn resolve(topics: &Topics, name: &str, id: Uuid) -> TopicRef {
    let known = topics.get_by_id(id).map(|topic| topic.name.clone());
    TopicRef { name: known.unwrap_or_else(|| name.into()), id }
}

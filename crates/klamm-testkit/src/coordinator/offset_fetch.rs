//! OffsetFetch. v2 can ask for all topics and has a top-level error, v8 takes many groups, and v10
//! topic ids. The older form is answered by way of the newer.

use klamm_protocol::offset_fetch::{
    OffsetFetchRequest, OffsetFetchRequestGroup, OffsetFetchRequestTopic, OffsetFetchRequestTopics,
    OffsetFetchResponse, OffsetFetchResponseGroup, OffsetFetchResponsePartition,
    OffsetFetchResponsePartitions, OffsetFetchResponseTopic, OffsetFetchResponseTopics,
};
use klamm_protocol::{ApiVersion, ErrorCode, Offset, PartitionId};

use super::commit::Committed;
use super::group::Group;
use super::{Context, Coordinator};

const GROUP_ERRORS_FROM: ApiVersion = 2;
const MANY_GROUPS_FROM: ApiVersion = 8;
/// Kafka reports these for partitions, never for a group.
const PARTITION_ERRORS: [ErrorCode; 4] = [
    ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
    ErrorCode::TOPIC_AUTHORIZATION_FAILED,
    ErrorCode::UNSTABLE_OFFSET_COMMIT,
    ErrorCode::UNKNOWN_TOPIC_ID,
];

impl Coordinator {
    /// Answers an OffsetFetch. An unknown group or topic has no offsets, which is not an error.
    pub fn fetch_offsets(
        &self,
        request: &OffsetFetchRequest,
        context: Context<'_>,
    ) -> OffsetFetchResponse {
        let response = OffsetFetchResponse::default();
        if context.version >= MANY_GROUPS_FROM {
            let groups = request.groups.iter().map(|wanted| self.offsets_of(wanted, context));
            return response.groups(groups.collect());
        }
        let wanted = OffsetFetchRequestGroup::default()
            .group_id(request.group_id.clone())
            .topics(request.topics.as_ref().map(|topics| topics.iter().map(to_newer).collect()));
        let found = self.offsets_of(&wanted, context);
        response
            .error_code(found.error_code)
            .topics(found.topics.into_iter().map(to_older).collect())
    }

    fn offsets_of(
        &self,
        wanted: &OffsetFetchRequestGroup,
        context: Context<'_>,
    ) -> OffsetFetchResponseGroup {
        let response = OffsetFetchResponseGroup::default().group_id(wanted.group_id.clone());
        let admitted = self.admit(&wanted.group_id, context);
        if let Err(code) = admitted
            && context.version >= GROUP_ERRORS_FROM
            && !PARTITION_ERRORS.contains(&code)
        {
            return response.error_code(code);
        }

        let group = self.groups.get(&wanted.group_id);
        let topics = wanted.topics.clone().unwrap_or_else(|| all_topics(group, context));
        let topics = topics.into_iter().map(|topic| {
            let partitions = topic.partition_indexes.iter().map(|&partition| {
                let found = admitted.and_then(|()| {
                    let name = context.topic(&topic.name, topic.topic_id)?;
                    context.host.admit_partition(name, partition)?;
                    Ok(group.and_then(|group| group.committed(name, partition)))
                });
                result(partition, found)
            });
            OffsetFetchResponseTopics::default()
                .partitions(partitions.collect())
                .name(topic.name)
                .topic_id(topic.topic_id)
        });
        response.topics(topics.collect())
    }
}

/// The request for all that a group has committed.
fn all_topics(group: Option<&Group>, context: Context<'_>) -> Vec<OffsetFetchRequestTopics> {
    let topics = group.into_iter().flat_map(|group| &group.offsets).map(|(name, partitions)| {
        OffsetFetchRequestTopics::default()
            .name(name.clone())
            .topic_id(context.host.topic_id(name).unwrap_or_default())
            .partition_indexes(partitions.keys().copied().collect())
    });
    topics.collect()
}

fn result(
    partition: PartitionId,
    found: Result<Option<&Committed>, ErrorCode>,
) -> OffsetFetchResponsePartitions {
    let committed = found.ok().flatten().cloned().unwrap_or(Committed::bare(Offset::NONE));
    OffsetFetchResponsePartitions::default()
        .partition_index(partition)
        .committed_offset(committed.offset)
        .committed_leader_epoch(committed.epoch)
        .metadata(Some(committed.metadata))
        .error_code(found.err().unwrap_or_default())
}

fn to_newer(topic: &OffsetFetchRequestTopic) -> OffsetFetchRequestTopics {
    OffsetFetchRequestTopics::default()
        .name(topic.name.clone())
        .partition_indexes(topic.partition_indexes.clone())
}

fn to_older(topic: OffsetFetchResponseTopics) -> OffsetFetchResponseTopic {
    let partitions = topic.partitions.into_iter().map(|found| {
        OffsetFetchResponsePartition::default()
            .partition_index(found.partition_index)
            .committed_offset(found.committed_offset)
            .committed_leader_epoch(found.committed_leader_epoch)
            .metadata(found.metadata)
            .error_code(found.error_code)
    });
    OffsetFetchResponseTopic::default().name(topic.name).partitions(partitions.collect())
}

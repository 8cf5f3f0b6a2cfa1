//! OffsetCommit. v6 has leader epochs, v7 static members, and v10 topic ids.

use std::collections::BTreeMap;

use klamm_protocol::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestPartition, OffsetCommitRequestTopic,
    OffsetCommitResponse, OffsetCommitResponsePartition, OffsetCommitResponseTopic,
};
use klamm_protocol::{ApiVersion, ErrorCode, LeaderEpoch, Offset, PartitionId};

use super::group::Group;
use super::{Context, Coordinator};
use crate::{GroupState, LoggedCommit};

/// Kafka's default `offset.metadata.max.bytes`, which it compares with the length of a Java string.
const MAX_METADATA_LEN: usize = 4096;
const GROUP_NOT_FOUND_FROM: ApiVersion = 9;

/// By topic and partition.
pub(super) type Offsets = BTreeMap<String, BTreeMap<PartitionId, Committed>>;

#[derive(Debug, Clone)]
pub(super) struct Committed {
    pub(super) offset: Offset,
    pub(super) epoch: LeaderEpoch,
    pub(super) metadata: String,
}

impl Committed {
    pub(super) fn bare(offset: Offset) -> Self {
        Self { offset, epoch: LeaderEpoch::NONE, metadata: String::new() }
    }
}

impl Coordinator {
    /// Answers an OffsetCommit.
    pub fn commit(
        &mut self,
        request: &OffsetCommitRequest,
        context: Context<'_>,
    ) -> OffsetCommitResponse {
        let mut group = self.group_for_commit(request, context);
        let topics = request.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|wanted| {
                // A broker weeds out what does not exist before it turns to the coordinator.
                let stored = existing(topic, wanted.partition_index, context).and_then(|name| {
                    group.as_mut().map_err(|code| *code)?.commit(request, name, wanted)
                });
                OffsetCommitResponsePartition::default()
                    .partition_index(wanted.partition_index)
                    .error_code(stored.err().unwrap_or_default())
            });
            OffsetCommitResponseTopic::default()
                .name(topic.name.clone())
                .topic_id(topic.topic_id)
                .partitions(partitions.collect())
        });
        OffsetCommitResponse::default().topics(topics.collect())
    }

    /// The group, if the sender may commit for it.
    fn group_for_commit(
        &mut self,
        request: &OffsetCommitRequest,
        context: Context<'_>,
    ) -> Result<&mut Group, ErrorCode> {
        self.admit(&request.group_id, context)?;
        let generation = request.generation_id_or_member_epoch;
        if generation < 0 {
            self.create_if_missing(&request.group_id);
        }
        let Some((group, turn)) = self.group(&request.group_id, context.now) else {
            return Err(match context.version {
                GROUP_NOT_FOUND_FROM.. => ErrorCode::GROUP_ID_NOT_FOUND,
                _ => ErrorCode::ILLEGAL_GENERATION,
            });
        };
        let state = group.phase.state();
        if generation < 0 && state == GroupState::Empty {
            return Ok(group);
        }
        let instance_id = request.group_instance_id.as_deref();
        let index = group.roster.identify_in(generation, &request.member_id, instance_id)?;
        // The member has the new generation, but cannot know yet what it owns in it.
        if state == GroupState::CompletingRebalance {
            return Err(ErrorCode::REBALANCE_IN_PROGRESS);
        }
        group.roster.members[index].renew_session(turn.now);
        Ok(group)
    }
}

/// The topic's name, if the partition is one to commit for.
fn existing<'a>(
    topic: &'a OffsetCommitRequestTopic,
    partition: PartitionId,
    context: Context<'a>,
) -> Result<&'a str, ErrorCode> {
    let name = context.topic(&topic.name, topic.topic_id)?;
    context.host.admit_partition(name, partition)?;
    let exists = context.host.has_partition(name, partition);
    exists.then_some(name).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
}

impl Group {
    /// Like Kafka, this does not ask whether the member owns the partition.
    fn commit(
        &mut self,
        request: &OffsetCommitRequest,
        topic: &str,
        wanted: &OffsetCommitRequestPartition,
    ) -> Result<(), ErrorCode> {
        let metadata = wanted.committed_metadata.clone().unwrap_or_default();
        if metadata.encode_utf16().count() > MAX_METADATA_LEN {
            return Err(ErrorCode::OFFSET_METADATA_TOO_LARGE);
        }
        let (partition, offset) = (wanted.partition_index, wanted.committed_offset);
        let epoch = wanted.committed_leader_epoch;
        self.history.push(LoggedCommit {
            member_id: request.member_id.clone(),
            generation: request.generation_id_or_member_epoch,
            topic: topic.to_owned(),
            partition,
            offset,
            epoch,
            metadata: metadata.clone(),
        });
        self.set_committed(topic, partition, Committed { offset, epoch, metadata });
        Ok(())
    }

    pub(super) fn set_committed(&mut self, topic: &str, partition: PartitionId, to: Committed) {
        self.offsets.entry(topic.to_owned()).or_default().insert(partition, to);
    }

    pub(super) fn committed(&self, topic: &str, partition: PartitionId) -> Option<&Committed> {
        self.offsets.get(topic)?.get(&partition)
    }
}

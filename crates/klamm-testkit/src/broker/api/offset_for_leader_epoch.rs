//! OffsetForLeaderEpoch, with which a consumer detects truncation (KIP-320).

use klamm_protocol::offset_for_leader_epoch::{
    EpochEndOffset, OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse,
    OffsetForLeaderPartition, OffsetForLeaderTopic, OffsetForLeaderTopicResult,
};
use klamm_protocol::{ErrorCode, PartitionId};

use super::{Api, Call};
use crate::broker::State;
use crate::broker::topics::Topics;

impl Api for OffsetForLeaderEpochRequest {
    fn concerns(&self, _: &Topics, topic: &str, partition: PartitionId) -> bool {
        let topics = self.topics.iter().filter(|wanted| wanted.topic == topic);
        topics.flat_map(|topic| &topic.partitions).any(|wanted| wanted.partition == partition)
    }

    fn answer(&self, state: &mut State, call: &Call) -> OffsetForLeaderEpochResponse {
        let topic = |topic: &OffsetForLeaderTopic| {
            let partitions = topic.partitions.iter().map(|wanted| {
                look_up(state, call, &topic.topic, wanted)
                    .unwrap_or_else(|code| EpochEndOffset::default().error_code(code))
                    .partition(wanted.partition)
            });
            OffsetForLeaderTopicResult::default()
                .topic(topic.topic.clone())
                .partitions(partitions.collect())
        };
        OffsetForLeaderEpochResponse::default()
            .throttle_time_ms(call.effect.throttle_time_ms())
            .topics(self.topics.iter().map(topic).collect())
    }
}

fn look_up(
    state: &State,
    call: &Call,
    topic: &str,
    wanted: &OffsetForLeaderPartition,
) -> Result<EpochEndOffset, ErrorCode> {
    call.effect.check(topic, wanted.partition)?;
    let partition = state.topics.partition(topic, wanted.partition)?;
    state.check_leader(partition, call.broker, wanted.current_leader_epoch, false)?;
    let log = &partition.log;
    Ok(match log.epochs().end_of(wanted.leader_epoch, log.end()) {
        Some((epoch, end)) => EpochEndOffset::default().leader_epoch(epoch).end_offset(end),
        None => EpochEndOffset::default(),
    })
}

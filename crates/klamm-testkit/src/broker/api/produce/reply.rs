//! Nesting the results of a Produce into a response.

use klamm_protocol::produce::{
    BatchIndexAndErrorMessage, LeaderIdAndEpoch, NodeEndpoint, PartitionProduceResponse,
    ProduceRequest, ProduceResponse, TopicProduceResponse,
};
use klamm_protocol::{Array, ErrorCode, Offset};

use super::{Verdict, find};
use crate::broker::api::Call;
use crate::broker::{HOST, State};

/// `verdicts` has one for each partition of the request, in its order.
pub(super) fn write(
    state: &State,
    call: &Call,
    request: &ProduceRequest<'_>,
    verdicts: &[Verdict<'_>],
    out: &mut Vec<u8>,
) -> Option<()> {
    let culprits = Vec::from_iter(verdicts.iter().map(culprits));
    let partitions = verdicts.iter().zip(&culprits).map(|(verdict, culprits)| {
        status(state, call, verdict).record_errors(Array::from(culprits))
    });
    let partitions = Vec::from_iter(partitions);

    let mut rest = partitions.as_slice();
    let topics = Vec::from_iter(request.topic_data.iter().map(|sent| {
        let partitions = rest.split_off(..sent.partition_data.len()).unwrap_or_default();
        TopicProduceResponse::default()
            .name(sent.name)
            .topic_id(sent.topic_id)
            .partition_responses(Array::from(partitions))
    }));

    let hinted = state.brokers.iter().filter(|broker| {
        partitions.iter().any(|partition| partition.current_leader.leader_id == broker.id)
    });
    let endpoints = Vec::from_iter(hinted.map(|broker| {
        NodeEndpoint::default()
            .node_id(broker.id)
            .host(HOST)
            .port(broker.port.into())
            .rack(broker.rack.as_deref())
    }));

    let response = ProduceResponse::default()
        .responses(Array::from(&topics))
        .throttle_time_ms(call.effect.throttle_time_ms())
        .node_endpoints(Array::from(&endpoints));
    call.reply::<ProduceRequest<'_>>(&response, out)
}

fn status<'a>(
    state: &State,
    call: &Call,
    verdict: &'a Verdict<'_>,
) -> PartitionProduceResponse<'a> {
    let topic = find(&state.topics, &verdict.topic, call.version);
    let partition = topic.and_then(|topic| topic.partition(verdict.partition)).ok();
    let led = partition.filter(|partition| partition.leader == call.broker);
    let mut status = PartitionProduceResponse::default()
        .index(verdict.partition)
        .log_start_offset(led.map_or(Offset::NONE, |partition| partition.log.start()));
    let refusal = match &verdict.result {
        Ok(placed) => {
            return status.base_offset(placed.offset).log_append_time_ms(placed.time.unwrap_or(-1));
        }
        Err(refusal) => refusal,
    };
    if refusal.code == ErrorCode::NOT_LEADER_OR_FOLLOWER
        && let Some(partition) = partition
        && let Some(leader) = state.live_leader(partition)
    {
        let epoch = partition.log.epochs().current();
        status.current_leader =
            LeaderIdAndEpoch::default().leader_id(leader.id).leader_epoch(epoch);
    }
    status
        .error_code(refusal.code)
        .error_message(refusal.message.as_deref())
        .base_offset(Offset::NONE)
}

fn culprits<'a>(verdict: &'a Verdict<'_>) -> Vec<BatchIndexAndErrorMessage<'a>> {
    let Err(refusal) = &verdict.result else { return Vec::new() };
    let blamed =
        BatchIndexAndErrorMessage::default().batch_index_error_message(refusal.message.as_deref());
    refusal.culprits.iter().map(|&index| blamed.batch_index(index)).collect()
}

//! ListOffsets. v1 searches by record time, v2 has isolation, and v4 has leader epochs.

use klamm_protocol::list_offsets::{
    EARLIEST_TIMESTAMP, LATEST_TIMESTAMP, ListOffsetsPartition, ListOffsetsPartitionResponse,
    ListOffsetsRequest, ListOffsetsResponse, ListOffsetsTopic, ListOffsetsTopicResponse,
    MAX_TIMESTAMP,
};
use klamm_protocol::{ApiVersion, ErrorCode, IsolationLevel, PartitionId};

use super::{Api, Call};
use crate::broker::State;
use crate::broker::log::Log;
use crate::broker::topics::Topics;

const EARLIEST_LOCAL_TIMESTAMP: i64 = -4;
const LATEST_TIERED_TIMESTAMP: i64 = -5;
const EARLIEST_PENDING_UPLOAD_TIMESTAMP: i64 = -6;

impl Api for ListOffsetsRequest {
    fn concerns(&self, _: &Topics, topic: &str, partition: PartitionId) -> bool {
        mentions(self, topic, partition) > 0
    }

    fn answer(&self, state: &mut State, call: &Call) -> ListOffsetsResponse {
        let topic = |topic: &ListOffsetsTopic| {
            let partitions = topic.partitions.iter().map(|wanted| {
                look_up(self, state, call, &topic.name, wanted)
                    .unwrap_or_else(|code| ListOffsetsPartitionResponse::default().error_code(code))
                    .partition_index(wanted.partition_index)
            });
            ListOffsetsTopicResponse::default()
                .name(topic.name.clone())
                .partitions(partitions.collect())
        };
        ListOffsetsResponse::default()
            .throttle_time_ms(call.effect.throttle_time_ms())
            .topics(self.topics.iter().map(topic).collect())
    }
}

fn look_up(
    request: &ListOffsetsRequest,
    state: &State,
    call: &Call,
    topic: &str,
    wanted: &ListOffsetsPartition,
) -> Result<ListOffsetsPartitionResponse, ErrorCode> {
    call.effect.check(topic, wanted.partition_index)?;
    if mentions(request, topic, wanted.partition_index) > 1 {
        return Err(ErrorCode::INVALID_REQUEST);
    }
    if call.version < first_version_with(wanted.timestamp) {
        return Err(ErrorCode::UNSUPPORTED_VERSION);
    }
    let partition = state.topics.partition(topic, wanted.partition_index)?;
    state.check_leader(partition, call.broker, wanted.current_leader_epoch, false)?;
    let found = search(&partition.log, wanted.timestamp, request.isolation_level);
    // v0 lists the bounds of segments. A log here has one, so only its two ends can be found.
    let bound = found.offset.known().filter(|_| wanted.timestamp < 0);
    Ok(found.old_style_offsets(bound.into_iter().collect()))
}

fn search(log: &Log, timestamp: i64, isolation: IsolationLevel) -> ListOffsetsPartitionResponse {
    let (end, none) = (log.visible_end(isolation), ListOffsetsPartitionResponse::default());
    let found = match timestamp {
        LATEST_TIMESTAMP => return none.offset(end).leader_epoch(log.epochs().current()),
        EARLIEST_TIMESTAMP | EARLIEST_LOCAL_TIMESTAMP => Some((log.start(), -1)),
        LATEST_TIERED_TIMESTAMP | EARLIEST_PENDING_UPLOAD_TIMESTAMP => None,
        _ => {
            let time =
                if timestamp == MAX_TIMESTAMP { log.max_timestamp() } else { Some(timestamp) };
            time.and_then(|time| log.find_time(time)).filter(|&(offset, _)| offset < end)
        }
    };
    match found {
        Some((offset, time)) => {
            none.offset(offset).timestamp(time).leader_epoch(log.epochs().at(offset))
        }
        None => none,
    }
}

fn first_version_with(timestamp: i64) -> ApiVersion {
    match timestamp {
        EARLIEST_TIMESTAMP.. => 0,
        MAX_TIMESTAMP => 7,
        EARLIEST_LOCAL_TIMESTAMP => 8,
        LATEST_TIERED_TIMESTAMP => 9,
        EARLIEST_PENDING_UPLOAD_TIMESTAMP => 11,
        _ => ApiVersion::MAX,
    }
}

fn mentions(request: &ListOffsetsRequest, topic: &str, partition: PartitionId) -> usize {
    let topics = request.topics.iter().filter(|wanted| wanted.name == topic);
    topics.flat_map(|topic| &topic.partitions).filter(|p| p.partition_index == partition).count()
}

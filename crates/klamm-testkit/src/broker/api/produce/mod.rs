//! Produce. v2 has append times, v3 record batches, v7 zstd, v8 names bad records, v10 has leader
//! hints and v13 topic ids.

mod append;
mod reply;
mod validate;

use std::sync::Arc;
use std::time::Instant;

use klamm_protocol::produce::{PartitionProduceData, ProduceRequest, TopicProduceData};
use klamm_protocol::{ApiKey, ApiVersion, ErrorCode, LeaderEpoch, PartitionId, decode_request};

use self::append::Placed;
use self::validate::{Refusal, Rules};
use super::{Call, Incoming, Outcome};
use crate::broker::topics::{Topic, Topics};
use crate::broker::{Delivery, State};

const BATCHES_FROM: ApiVersion = 3;
const TOPIC_IDS_FROM: ApiVersion = 13;

/// What became of one partition's records.
struct Verdict<'a> {
    topic: TopicProduceData<'a>,
    partition: PartitionId,
    result: Result<Placed, Refusal>,
}

/// Replicas never lag, so `acks` 1 and -1 are both answered at once.
pub(super) fn answer(
    state: &mut State,
    incoming: Incoming<'_>,
    now: Instant,
    out: &mut Vec<u8>,
) -> Option<Outcome> {
    let (header, request) = decode_request::<ProduceRequest<'_>>(incoming.frame).ok()?;
    let version = header.api_version;
    // Kafka 4 lists the versions of message sets for librdkafka's sake, but does not speak them.
    if version < BATCHES_FROM && state.settings.reaches(ApiKey::PRODUCE, 12) {
        return None;
    }
    let effect = state.script.take(ApiKey::PRODUCE, incoming.broker, |name, partition| {
        request.topic_data.iter().any(|sent| {
            find(&state.topics, &sent, version).map_or(sent.name, |topic| &topic.name) == name
                && sent.partition_data.iter().any(|data| data.index == partition)
        })
    });
    let call = Call::new(incoming.broker, header, effect, now);
    let delivery = call.delivery::<ProduceRequest<'_>>();
    if call.is_lost() {
        return Some(delivery.into());
    }

    let mut verdicts = Vec::new();
    for topic in request.topic_data {
        for data in topic.partition_data {
            let result = check_request(&request)
                .and_then(|()| produce(state, &call, &topic, data, incoming.unix_millis));
            verdicts.push(Verdict { topic, partition: data.index, result });
        }
    }
    if request.acks != 0 {
        reply::write(state, &call, &request, &verdicts, out)?;
    } else if verdicts.iter().any(|verdict| verdict.result.is_err()) {
        // With no response to say it in, hanging up makes the client refresh its metadata.
        return Some(Delivery::Close.into());
    }
    Some(delivery.into())
}

fn check_request(request: &ProduceRequest<'_>) -> Result<(), Refusal> {
    if request.transactional_id.is_some() {
        Err(ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED.into())
    } else if !matches!(request.acks, -1..=1) {
        Err(ErrorCode::INVALID_REQUIRED_ACKS.into())
    } else {
        Ok(())
    }
}

fn produce(
    state: &mut State,
    call: &Call,
    sent: &TopicProduceData<'_>,
    data: PartitionProduceData<'_>,
    unix_millis: i64,
) -> Result<Placed, Refusal> {
    let found = find(&state.topics, sent, call.version);
    call.effect.check(found.map_or(sent.name, |topic| &topic.name), data.index)?;
    let topic = found?;
    state.check_leader(topic.partition(data.index)?, call.broker, LeaderEpoch::NONE, false)?;
    let rules = Rules::new(state, topic, call);
    let entries = rules.validate(data.records.unwrap_or_default())?;

    let name = Arc::clone(&topic.name);
    let log = &mut state.topics.partition_mut(&name, data.index).log;
    let placed = match log.producers().check(*entries[0])? {
        // Kafka gives the original's timestamp here even if it was the producer's own.
        Some(original) => Placed { offset: original.base_offset, time: Some(original.timestamp) },
        None => append::all(log, &entries, rules.stamps_time.then_some(unix_millis))?,
    };
    call.effect.check_after_append(&name, data.index)?;
    Ok(placed)
}

fn find<'a>(
    topics: &'a Topics,
    sent: &TopicProduceData<'_>,
    version: ApiVersion,
) -> Result<&'a Topic, ErrorCode> {
    if version >= TOPIC_IDS_FROM {
        topics.get_by_id(sent.topic_id).ok_or(ErrorCode::UNKNOWN_TOPIC_ID)
    } else {
        topics.get(sent.name).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
    }
}

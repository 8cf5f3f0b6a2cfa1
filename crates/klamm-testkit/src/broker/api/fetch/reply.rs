//! Nesting a fetch's results into a response.

use klamm_protocol::Array;
use klamm_protocol::fetch::{FetchRequest, FetchResponse, FetchableTopicResponse, NodeEndpoint};

use super::read::Read;
use crate::broker::api::Call;
use crate::broker::sessions::TopicRef;
use crate::broker::{HOST, State};

pub(super) fn write(
    state: &State,
    call: &Call,
    session_id: i32,
    results: &[(TopicRef, Read<'_>)],
    out: &mut Vec<u8>,
) {
    let partitions = results.iter().map(|(_, read)| read.to_data()).collect::<Vec<_>>();

    // The order is kept, so a topic appears once for each run of its partitions.
    let mut rest = partitions.as_slice();
    let topics = results.chunk_by(|(a, _), (b, _)| a.key() == b.key()).map(|run| {
        let (topic, partitions) = (&run[0].0, rest.split_off(..run.len()).unwrap_or_default());
        FetchableTopicResponse::default()
            .topic(&topic.name)
            .topic_id(topic.id)
            .partitions(Array::from(partitions))
    });
    let topics = Vec::from_iter(topics);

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

    let response = FetchResponse::default()
        .throttle_time_ms(call.effect.throttle_time_ms())
        .session_id(session_id)
        .responses(Array::from(&topics))
        .node_endpoints(Array::from(&endpoints));
    call.reply::<FetchRequest<'_>>(&response, out)
        .expect("the version and the names came in a request, and the records are capped");
}

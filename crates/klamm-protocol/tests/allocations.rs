//! What the codec takes from the heap.

use klamm_malloc_count::on_this_thread;
use klamm_protocol::fetch::*;
use klamm_protocol::metadata::MetadataResponse;
use klamm_protocol::produce::{PartitionProduceData, ProduceRequest, TopicProduceData};
use klamm_protocol::*;

#[test]
fn encoding_a_fetch_request_allocates_nothing() {
    let partitions = Vec::from_iter((0..600).map(|id| {
        FetchPartition::default().partition(PartitionId(id)).high_watermark(Offset(id.into()))
    }));
    let topic = |index: usize| {
        FetchTopic::default()
            .topic("orders")
            .partitions(Array::from(&partitions[index * 200..][..200]))
    };
    let mut out = Vec::with_capacity(1 << 16);
    for version in 0..=FetchRequest::VERSIONS.max {
        let ((), allocations) = on_this_thread(|| {
            out.clear();
            let request = FetchRequest::default().topics(Array::from_fn(3, &topic));
            encode_request(&mut out, version, 1, Some("billing"), &request).unwrap();
        });
        assert_eq!(allocations, 0, "v{version}");
    }
}

#[test]
fn decoding_and_walking_a_fetch_response_allocates_nothing() {
    let aborted = [AbortedTransaction::default(); 2];
    let partition = PartitionData::default()
        .current_leader(LeaderIdAndEpoch::default().leader_id(BrokerId(1)))
        .aborted_transactions(Some(Array::from(&aborted)))
        .records(Some(b"batch"));
    let partitions = vec![partition; 200];
    let topic =
        FetchableTopicResponse::default().topic("orders").partitions(Array::from(&partitions));
    let (topics, endpoints) = ([topic; 3], [NodeEndpoint::default().host("köln")]);
    let response = FetchResponse::default()
        .responses(Array::from(&topics))
        .node_endpoints(Array::from(&endpoints));

    for version in 0..=FetchRequest::VERSIONS.max {
        let mut frame = Vec::new();
        encode_response::<FetchRequest<'_>>(&mut frame, version, 1, &response).unwrap();
        let (seen, allocations) = on_this_thread(|| {
            let (_, response) = decode_response::<FetchRequest<'_>>(&frame[4..], version).unwrap();
            let mut seen = (0, 0, response.node_endpoints.iter().count());
            for partition in response.responses.iter().flat_map(|topic| topic.partitions) {
                seen.0 += partition.records.unwrap().len();
                seen.1 += partition.aborted_transactions.unwrap().iter().count();
            }
            seen
        });
        let expected = (3000, if version >= 4 { 1200 } else { 0 }, usize::from(version >= 16));
        assert_eq!((seen, allocations), (expected, 0), "v{version}");
    }
}

#[test]
fn a_produce_request_allocates_nothing_either_way() {
    let partitions = [PartitionProduceData::default().records(Some(b"batch"))];
    let topics = [TopicProduceData::default().partition_data(Array::from(&partitions))];
    let request = ProduceRequest::default().topic_data(Array::from(&topics));
    let mut out = Vec::with_capacity(256);
    let (count, allocations) = on_this_thread(|| {
        request.encode(13, &mut out).unwrap();
        let decoded = ProduceRequest::decode(&out, 13).unwrap();
        decoded.topic_data.iter().flat_map(|topic| topic.partition_data).count()
    });
    assert_eq!((count, allocations), (1, 0));
}

#[test]
fn a_count_beyond_the_input_reserves_nothing() {
    let bytes = [0x7f, 0xff, 0xff, 0xff, 0, 0, 0, 0];
    let (decoded, allocations) = on_this_thread(|| MetadataResponse::decode(&bytes, 0));
    assert_eq!((decoded.unwrap_err().field, allocations), ("MetadataResponse.brokers", 0));
}

/// The count is no larger than the input, but that many elements in memory would be.
#[test]
fn a_count_within_the_input_reserves_no_more_than_the_input() {
    let bytes = [[0, 0, 0, 8], [0xff; 4], [0xff; 4]].concat();
    let (decoded, allocations) = on_this_thread(|| MetadataResponse::decode(&bytes, 0));
    assert_eq!((decoded.unwrap_err().field, allocations), ("MetadataResponseBroker.host", 0));
}

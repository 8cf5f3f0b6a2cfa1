//! Agrees on a version of Fetch, and plays both sides of one exchange with no sockets.

use std::error::Error;

use klamm_protocol::fetch::{
    FetchPartition, FetchRequest, FetchResponse, FetchTopic, FetchableTopicResponse, PartitionData,
};
use klamm_protocol::{
    Array, Offset, PartitionId, Request, VersionRange, decode_request, decode_response,
    encode_request, encode_response,
};

/// What ApiVersions would have said.
const BROKER_SPEAKS: VersionRange = VersionRange::new(4, 12);

fn main() -> Result<(), Box<dyn Error>> {
    let version =
        FetchRequest::VERSIONS.highest_common(BROKER_SPEAKS).ok_or("no common version")?;
    let partitions = [(0, 40), (1, 7)].map(|(partition, offset)| {
        FetchPartition::default()
            .partition(PartitionId(partition))
            .fetch_offset(Offset(offset))
            .partition_max_bytes(1 << 20)
    });
    let topics = [FetchTopic::default().topic("orders").partitions(Array::from(&partitions))];
    let request =
        FetchRequest::default().max_wait_ms(500).min_bytes(1).topics(Array::from(&topics));
    let mut sent = Vec::new();
    encode_request(&mut sent, version, 1, Some("example"), &request)?;
    println!("Fetch v{version} takes {} bytes", sent.len());

    let reply = broker(&sent[4..])?;
    let (_, response) = decode_response::<FetchRequest<'_>>(&reply[4..], version)?;
    for topic in response.responses {
        for data in topic.partitions {
            let (partition, end) = (data.partition_index, data.high_watermark);
            println!("{}-{partition} ends at {end}: {}", topic.topic, data.error_code);
        }
    }
    Ok(())
}

/// Tells the client that it has caught up with the first topic that it names.
fn broker(frame: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let (header, request) = decode_request::<FetchRequest<'_>>(frame)?;
    let topic = request.topics.iter().next().ok_or("no topic")?;
    let partitions = Vec::from_iter(topic.partitions.iter().map(|wanted| {
        PartitionData::default()
            .partition_index(wanted.partition)
            .high_watermark(wanted.fetch_offset)
    }));
    let topics =
        [FetchableTopicResponse::default().topic(topic.topic).partitions(Array::from(&partitions))];
    let response = FetchResponse::default().responses(Array::from(&topics));
    let (version, mut reply) = (header.api_version, Vec::new());
    encode_response::<FetchRequest<'_>>(&mut reply, version, header.correlation_id, &response)?;
    Ok(reply)
}

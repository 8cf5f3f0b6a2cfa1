//! The envelope of a fetch of 600 partitions, beside the `kafka-protocol` crate.

use std::hint::black_box;

use bytes::Bytes;
use criterion::{BenchmarkId, Criterion, Throughput};
use kafka_protocol::messages as peer;
use kafka_protocol::protocol::{Decodable, Encodable};
use klamm_protocol::fetch::{
    FetchPartition, FetchRequest, FetchResponse, FetchTopic, FetchableTopicResponse, PartitionData,
};
use klamm_protocol::{ApiVersion, Array, Message, Offset, PartitionId, Uuid};

const TOPICS: usize = 3;
const PARTITIONS: usize = 600;
/// The last version with plain lengths and topic names, and the newest.
const VERSIONS: [ApiVersion; 2] = [11, 18];

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    encode_request(&mut criterion);
    decode_response(&mut criterion);
    criterion.final_summary();
}

/// Both sides encode a request that is already built into a warm buffer.
fn encode_request(criterion: &mut Criterion) {
    let partitions = Vec::from_iter((0..PARTITIONS as i32).map(|id| {
        FetchPartition::default()
            .partition(PartitionId(id))
            .fetch_offset(Offset(1_000_000))
            .partition_max_bytes(1 << 20)
    }));
    let topic = |index: usize| {
        let own = &partitions[index * PARTITIONS / TOPICS..][..PARTITIONS / TOPICS];
        FetchTopic::default().topic("orders").topic_id(Uuid([7; 16])).partitions(Array::from(own))
    };
    let request = FetchRequest::default().max_wait_ms(500).topics(Array::from_fn(TOPICS, &topic));

    let mut group = criterion.benchmark_group("protocol/encode_fetch_request");
    group.throughput(Throughput::Elements(PARTITIONS as u64));
    for version in VERSIONS {
        let mut out = Vec::new();
        request.encode(version, &mut out).unwrap();
        let theirs = peer::FetchRequest::decode(&mut Bytes::from(out.clone()), version).unwrap();
        group.bench_function(BenchmarkId::new("klamm", version), |bencher| {
            bencher.iter(|| {
                out.clear();
                black_box(&request).encode(black_box(version), &mut out).unwrap();
            });
        });
        group.bench_function(BenchmarkId::new("kafka-protocol", version), |bencher| {
            bencher.iter(|| {
                out.clear();
                black_box(&theirs).encode(&mut out, black_box(version)).unwrap();
            });
        });
    }
}

/// Both sides decode a response and visit every partition. Neither copies the records.
fn decode_response(criterion: &mut Criterion) {
    let records = [0; 1024];
    let partition = PartitionData::default().high_watermark(Offset(9)).records(Some(&records));
    let partitions = vec![partition; PARTITIONS / TOPICS];
    let topics = [FetchableTopicResponse::default()
        .topic("orders")
        .topic_id(Uuid([7; 16]))
        .partitions(Array::from(&partitions)); TOPICS];
    let response = FetchResponse::default().responses(Array::from(&topics));

    let mut group = criterion.benchmark_group("protocol/decode_fetch_response");
    group.throughput(Throughput::Elements(PARTITIONS as u64));
    for version in VERSIONS {
        let mut body = Vec::new();
        response.encode(version, &mut body).unwrap();
        let body = Bytes::from(body);
        group.bench_function(BenchmarkId::new("klamm", version), |bencher| {
            bencher.iter(|| {
                let response = FetchResponse::decode(&body, black_box(version)).unwrap();
                for partition in response.responses.iter().flat_map(|topic| topic.partitions) {
                    black_box(&partition);
                }
            });
        });
        group.bench_function(BenchmarkId::new("kafka-protocol", version), |bencher| {
            bencher.iter(|| {
                let response =
                    peer::FetchResponse::decode(&mut body.clone(), black_box(version)).unwrap();
                for partition in response.responses.iter().flat_map(|topic| &topic.partitions) {
                    black_box(partition);
                }
            });
        });
    }
}

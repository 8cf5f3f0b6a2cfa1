//! Produce: formats, checks, acks and faults.

use klamm_protocol::ApiVersion;
use klamm_protocol::produce::{
    PartitionProduceData, PartitionProduceResponse, ProduceRequest, TopicProduceData,
};
use klamm_records::{BatchBuilder, Compressor};
use klamm_testkit::*;

use crate::client::{self, Client, FOR_EVER_MS, array, at, last_offsets, only, start};

pub(crate) fn encode(options: BatchOptions, values: &[&str]) -> Vec<u8> {
    let (mut builder, mut set) = (BatchBuilder::new(options), Vec::new());
    values.iter().for_each(|value| builder.push(value.to_record(7)).unwrap());
    builder.finish(&mut Compressor::new(), &mut set).unwrap();
    set
}

fn batch(values: &[&str]) -> Vec<u8> {
    encode(BatchOptions::default(), values)
}

/// For partition 0 of "t".
fn request(id: Uuid, set: &[u8]) -> ProduceRequest<'static> {
    let data = PartitionProduceData::default().records(Some(set.to_vec().leak()));
    let topic = TopicProduceData::default().name("t").topic_id(id).partition_data(array(&[data]));
    ProduceRequest::default().acks(-1).topic_data(array(&[topic]))
}

impl Client {
    pub(crate) fn produce(&mut self, version: ApiVersion, set: &[u8]) -> Answer {
        self.answer(version, &request(Uuid::NONE, set))
    }

    fn answer(&mut self, version: ApiVersion, request: &ProduceRequest<'_>) -> Answer {
        let topics = self.call(version, request).responses;
        topics.iter().flat_map(|topic| topic.partition_responses).next().unwrap()
    }
}

type Answer = PartitionProduceResponse<'static>;

pub(crate) fn values(cluster: &Cluster) -> Vec<String> {
    let records = (0..).zip(cluster.records("t", 0)).map(|(offset, record)| {
        assert_eq!(record.offset, Offset(offset));
        String::from_utf8(record.value.unwrap()).unwrap()
    });
    records.collect()
}

#[test]
fn every_version_appends_in_its_formats_and_codecs() {
    let releases = [(Release::V0_10_2, 0..=2), (Release::V3_9, 0..=11), (Release::V4_3, 3..=13)];
    for (release, versions) in releases {
        let (cluster, mut client) = start(Cluster::builder().release(release), 1);
        let (id, mut end) = (cluster.topic_id("t").unwrap(), 0);
        for version in versions {
            let magic = [Magic::V0, Magic::V0, Magic::V1].get(version as usize).copied();
            let magic = magic.unwrap_or(Magic::V2);
            let codecs = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4];
            for codec in codecs.into_iter().chain((version >= 7).then_some(Codec::Zstd)) {
                let set = encode(BatchOptions::default().magic(magic).codec(codec), &["a", "b"]);
                let answer = client.answer(version, &request(id, &set));
                assert_eq!((answer.error_code, answer.base_offset), (ErrorCode::NONE, Offset(end)));
                let stored = cluster.batches("t", 0).pop().unwrap();
                assert_eq!((stored.magic, stored.codec), (magic, codec));
                end += 2;
            }
        }
        assert_eq!(values(&cluster), ["a", "b"].repeat(end as usize / 2));
    }
}

#[test]
fn bad_record_sets_are_refused_whole() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let (options, good) = (BatchOptions::default(), batch(&["a"]));
    cluster.set_broker_config(1, "message.max.bytes", 100);
    let mut damaged = good.clone();
    *damaged.last_mut().unwrap() ^= 1;
    let cases = [
        (damaged, ErrorCode::CORRUPT_MESSAGE),
        (Vec::new(), ErrorCode::INVALID_RECORD),
        (good.repeat(2), ErrorCode::INVALID_RECORD),
        (encode(options.magic(Magic::V1), &["a"]), ErrorCode::INVALID_RECORD),
        (encode(options.base_offset(Offset(1)), &["a"]), ErrorCode::INVALID_RECORD),
        (encode(options.producer(ProducerId(1), 0, -1), &["a"]), ErrorCode::INVALID_RECORD),
        (encode(options.codec(Codec::Zstd), &["a"]), ErrorCode::UNSUPPORTED_COMPRESSION_TYPE),
        (batch(&["a"; 9]), ErrorCode::MESSAGE_TOO_LARGE),
    ];
    for (case, (set, code)) in cases.into_iter().enumerate() {
        let answer = client.produce(6, &set);
        assert_eq!((answer.error_code, answer.base_offset), (code, Offset::NONE), "case {case}");
    }
    let request = request(Uuid::NONE, &good);
    assert_eq!(client.answer(9, &request.acks(2)).error_code, ErrorCode::INVALID_REQUIRED_ACKS);
    assert_eq!(client.answer(13, &request).error_code, ErrorCode::UNKNOWN_TOPIC_ID);
    assert_eq!(cluster.end_offset("t", 0), Offset(0));

    cluster.set_topic_config("t", "max.message.bytes", batch(&["a"; 9]).len());
    assert_eq!(client.produce(9, &batch(&["a"; 9])).error_code, ErrorCode::NONE);
    client.send(2, &request);
    assert!(client.is_closed(), "Kafka 4 lists v2 but does not speak it");
}

#[test]
fn a_compacted_topic_names_the_records_without_keys() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    cluster.set_topic_config("t", "cleanup.policy", "compact");
    let answer = client.produce(8, &batch(&["a", "b"]));
    assert_eq!(answer.error_code, ErrorCode::INVALID_RECORD);
    assert!(answer.record_errors.iter().map(|error| error.batch_index).eq([0, 1]));
}

#[test]
fn a_topic_can_stamp_the_append_time() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    assert_eq!(client.produce(9, &batch(&["a"])).log_append_time_ms, -1);
    cluster.set_topic_config("t", "message.timestamp.type", "LogAppendTime");
    let time = client.produce(9, &batch(&["b"])).log_append_time_ms;
    let stamps = Vec::from_iter(cluster.records("t", 0).iter().map(|record| record.timestamp));
    assert_eq!(stamps, [Timestamp::Create(7), Timestamp::Append(time)]);
    assert!(time > 7);
}

#[test]
fn a_deposed_leader_names_the_new_one() {
    let (cluster, mut client) = start(Cluster::builder().brokers(2), 1);
    let epoch = cluster.move_leader("t", 0, 2);
    let response = client.call(10, &request(Uuid::NONE, &batch(&["a"])));
    assert!(response.node_endpoints.iter().map(|n| n.port).eq([cluster.address(2).port().into()]));
    let answer = client.produce(10, &batch(&["a"]));
    assert_eq!(answer.error_code, ErrorCode::NOT_LEADER_OR_FOLLOWER);
    let hint = answer.current_leader;
    assert_eq!((hint.leader_id, hint.leader_epoch), (BrokerId(2), epoch));
    assert_eq!(cluster.end_offset("t", 0), Offset(0));
}

#[test]
fn acks_0_gets_no_reply_and_an_error_closes_the_connection() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    client.send(9, &request(Uuid::NONE, &batch(&["a"])).acks(0));
    client.send(9, &request(Uuid::NONE, &[]).acks(0));
    assert!(client.is_closed());
    assert_eq!(values(&cluster), ["a"]);
}

#[test]
fn acks_0_is_appended_after_the_client_has_hung_up() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let _blocks_the_connection = cluster.on_next(ApiKey::PRODUCE).hold();
    (0..9).for_each(|_| client.send(9, &request(Uuid::NONE, &batch(&["a"])).acks(0)));
    drop(client);
    cluster.until_end_offset("t", 0, 9).wait();
}

#[test]
fn a_produce_wakes_a_waiting_fetch() {
    let (cluster, mut consumer) = start(Cluster::builder(), 1);
    consumer.send(12, &client::request(&[at(0, 0)]).max_wait_ms(FOR_EVER_MS));
    cluster.until_waiting_fetches(1).wait();
    Client::connect(&cluster, 1).produce(9, &batch(&["a", "b"]));
    let response = consumer.receive::<klamm_protocol::fetch::FetchRequest<'_>>(12);
    assert_eq!(last_offsets(only(response)), [1]);
}

#[test]
fn faults_strike_before_or_after_the_append() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    let (late, refused) = (ErrorCode::REQUEST_TIMED_OUT, ErrorCode::NOT_ENOUGH_REPLICAS);
    cluster.on_next(ApiKey::PRODUCE).partition("t", 1).close();
    cluster.on_next(ApiKey::PRODUCE).partition("t", 0).partition_error(refused);
    cluster.on_next(ApiKey::PRODUCE).error_after_append(late);
    cluster.on_next(ApiKey::PRODUCE).cut_reply(0);
    cluster.on_next(ApiKey::PRODUCE).close();
    assert_eq!(client.produce(9, &batch(&["refused"])).error_code, refused);
    assert_eq!(client.produce(9, &batch(&["late"])).error_code, late);
    for value in ["unanswered", "lost"] {
        let mut client = Client::connect(&cluster, 1);
        client.send(9, &request(Uuid::NONE, &batch(&[value])));
        assert!(client.is_closed());
    }
    assert_eq!(values(&cluster), ["late", "unanswered"]);
}

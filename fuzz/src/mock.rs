//! Any requests to the embedded broker, which `klamm mock` opens to other clients: each reply has to
//! decode, and whatever the broker has stored has to read.

use std::time::{Duration, Instant};

use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::{ApiKey, ApiVersion, BrokerId, Message, Request, decode_response};
use klamm_testkit::{Cluster, Release};

use crate::input::sections;
use crate::protocol::each_api;
use crate::seal;

const TOPIC: &str = "orders";
const CORRELATION_ID: i32 = 7;

/// A byte picks the release. Each section then has a byte each for the API key, the version and the
/// seconds that pass before it, and a body.
pub fn run(data: &[u8]) {
    let Some((release, data)) = data.split_first() else { return };
    let release = [Release::V4_3, Release::V3_9, Release::V0_10_2][usize::from(*release) % 3];
    let cluster = Cluster::unplugged(Cluster::builder().release(release)).unwrap();
    cluster.create_topic(TOPIC, 2);
    cluster.append(TOPIC, 0, ["a", "b"]);
    let mut now = Instant::now();
    for section in sections(data) {
        let [api, version, seconds, body @ ..] = section else { continue };
        now += Duration::from_secs((*seconds).into());
        let (api, version) = (ApiKey((*api).into()), ApiVersion::from(*version as i8));
        let body = if api == ApiKey::PRODUCE { sealed(body, version) } else { body.to_vec() };
        macro_rules! ask {
            ($module:ident, $request:ident, $response:ident) => {
                if api == klamm_protocol::$module::$request::KEY {
                    ask::<klamm_protocol::$module::$request>(&cluster, version, &body, now);
                }
            };
        }
        each_api!(ask);
    }
    assert!(cluster.records(TOPIC, 0).len() >= 2);
    cluster.records(TOPIC, 1);
}

fn ask<R: Request>(cluster: &Cluster, version: ApiVersion, body: &[u8], now: Instant) {
    let (key, no_client, no_tags) = (R::KEY.0.to_be_bytes(), [0xff; 2], [0]);
    let tags = &no_tags[..R::is_flexible(version).into()];
    let header =
        [&key[..], &version.to_be_bytes(), &CORRELATION_ID.to_be_bytes(), &no_client, tags];
    let frame = [&[0; 4][..], &header.concat(), body].concat();
    let reply = cluster.exchange(BrokerId(1), &frame, now).unwrap_or_default();
    // A refusal of ApiVersions is in version 0, whatever was asked.
    let version = version.clamp(R::VERSIONS.min, R::VERSIONS.max);
    if let Some(reply) = reply.get(4..) {
        assert_eq!(decode_response::<R>(reply, version).unwrap().0.correlation_id, CORRELATION_ID);
    }
}

/// Mends the CRCs of a Produce request's records.
fn sealed(body: &[u8], version: ApiVersion) -> Vec<u8> {
    let mut sealed = body.to_vec();
    let Ok(request) = ProduceRequest::decode(body, version) else { return sealed };
    let partitions = request.topic_data.into_iter().flat_map(|topic| topic.partition_data);
    for records in partitions.filter_map(|it| it.records).filter(|it| !it.is_empty()) {
        let (at, mended) = (records.as_ptr().addr() - body.as_ptr().addr(), seal::crcs(records));
        sealed[at..][..mended.len()].copy_from_slice(&mended);
    }
    sealed
}

//! Brokers without KIP-848.

use klamm::{ErrorCode, ErrorKind};
use xtask::lab::Version;

use crate::broker::{consumer, unique, version};
use crate::kit::protocol::Protocol;
use crate::scenes::refusal::refusal;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn kip_848_is_refused_with_advice() {
    let group = unique("too-new", Protocol::Kip848);
    let builder = consumer(&group, Protocol::Kip848).subscribe([&group]);
    let error = refusal(builder, "group.protocol=classic").await;
    let expected = match version() {
        // It lists the API, but has it switched off.
        Version::V3_9 => ErrorKind::JoinRefused(ErrorCode::UNSUPPORTED_VERSION),
        _ => ErrorKind::UnsupportedVersion,
    };
    assert_eq!(error.kind(), expected);
}

//! Joins that a KIP-848 coordinator refuses.

use klamm::{ErrorCode, ErrorKind};

use crate::broker::{consumer, unique};
use crate::kit::protocol::Protocol;
use crate::scenes::refusal::refusal;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn an_assignor_that_the_broker_lacks_is_refused() {
    let group = unique("stranger", Protocol::Kip848);
    let builder = consumer(&group, Protocol::Kip848).subscribe([&group]);
    let error = refusal(builder.remote_assignor("lottery"), "group.remote.assignor").await;
    assert_eq!(error.kind(), ErrorKind::JoinRefused(ErrorCode::UNSUPPORTED_ASSIGNOR));
}

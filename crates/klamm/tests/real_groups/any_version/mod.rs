//! Classic groups, which every broker has.

mod assigned;
mod refusals;

use crate::kit::protocol::Protocol;
use crate::scenes::{commits, hand_over, pattern};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn range_hands_over_cleanly() {
    hand_over::repeats_and_loses_nothing(Protocol::Range).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn roundrobin_hands_over_cleanly() {
    hand_over::repeats_and_loses_nothing(Protocol::RoundRobin).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn cooperative_sticky_hands_over_cleanly() {
    hand_over::repeats_and_loses_nothing(Protocol::CooperativeSticky).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn commit_metadata_is_read_back() {
    commits::metadata_is_read_back(Protocol::Range).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_pattern_finds_old_and_new_topics() {
    pattern::finds_old_and_new_topics(Protocol::Range).await;
}

//! KIP-848, and whatever else is tried on the newest broker only.

mod poll_timeout;
mod refusals;
mod static_members;

use crate::clients::Client;
use crate::kit::protocol::Protocol;
use crate::scenes::mixed::{self, Subscriptions};
use crate::scenes::{commits, hand_over, pattern};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn kip_848_hands_over_cleanly() {
    hand_over::repeats_and_loses_nothing(Protocol::Kip848).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn kip_848_commit_metadata_is_read_back() {
    commits::metadata_is_read_back(Protocol::Kip848).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn the_broker_matches_a_pattern_to_old_and_new_topics() {
    pattern::finds_old_and_new_topics(Protocol::Kip848).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_bounded_read_waits_for_the_broker_to_match_a_pattern() {
    pattern::is_part_of_a_bounded_read(Protocol::Kip848).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn klamm_leads_java() {
    let protocol = Protocol::CooperativeSticky;
    mixed::share(Client::Klamm, Client::Java, protocol, Subscriptions::Equal).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn klamm_follows_kcat() {
    mixed::share(Client::Kcat, Client::Klamm, Protocol::Range, Subscriptions::Equal).await;
}

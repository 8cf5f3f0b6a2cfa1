//! Staying in a group, dropping out of it, and changing what is wanted of it.

use std::time::Duration;

use klamm::{ErrorKind, Subscription};
use klamm_testkit::{ApiKey, Cluster, GroupState};

use crate::support::*;

/// Long enough that a loaded machine does not run into it by chance.
const TIMEOUT: Duration = Duration::from_secs(2);

#[tokio::test]
async fn an_application_that_stalls_leaves_and_rejoins_when_it_polls() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).max_poll_interval(TIMEOUT).connect().await.unwrap();
    let held = chunk(&mut consumer).await;
    soon(cluster.until_group(GROUP, |group| group.state == GroupState::Empty)).await;
    assert!(!consumer.mark_done(held.position()));
    assert_eq!(consumer.commit().await.unwrap_err().kind(), ErrorKind::NotAssigned);
    assert_eq!(told(&mut consumer).await, "lost [orders-0]");
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    assert_eq!(told(&mut consumer).await, "orders-0 0..10");
}

#[tokio::test]
async fn waiting_for_records_is_not_a_stall() {
    let cluster = cluster(1);
    let mut consumer = eager(&cluster).max_poll_interval(TIMEOUT).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    soon(cluster.until_requests(ApiKey::FETCH, 1)).await;
    consumer.pause(&part(0)).unwrap();
    // On a task of its own, nothing else polls the call.
    let waiting = tokio::spawn(async move { told(&mut consumer).await });
    let beats = 3 * TIMEOUT.as_millis() / BRIEF.as_millis() / 2;
    soon(cluster.until_requests(ApiKey::HEARTBEAT, beats as u64)).await;
    assert!(!waiting.is_finished());
    assert_eq!(cluster.group(GROUP).unwrap().generation, 1);
}

#[tokio::test]
async fn a_member_that_cannot_reach_its_coordinator_stops_reading_by_itself() {
    let cluster = cluster(1);
    let mut consumer = eager(&cluster).session_timeout(TIMEOUT).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    cluster.on_next(ApiKey::HEARTBEAT).always().never_answer();
    assert_eq!(told(&mut consumer).await, "lost [orders-0]");
    fill(&cluster, 0, 10);
    cluster.clear_faults();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    assert_eq!(told(&mut consumer).await, "orders-0 0..10");
}

#[tokio::test]
async fn a_restarted_coordinator_costs_no_rebalance() {
    let cluster = cluster_of(Cluster::builder().brokers(2), 2);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0, orders-1]");
    let (coordinator, lookups) =
        (cluster.coordinator(GROUP), cluster.request_count(ApiKey::FIND_COORDINATOR));
    cluster.stop_broker(coordinator);
    soon(cluster.until_requests(ApiKey::FIND_COORDINATOR, lookups + 3)).await;
    cluster.restart_broker_on_new_port(coordinator).unwrap();
    assert_eq!(polling(&mut consumer, some_heartbeats(&cluster)).await, [""; 0]);
    assert_eq!(cluster.group(GROUP).unwrap().generation, 1);
}

#[tokio::test]
async fn a_static_member_gets_its_partitions_back_without_a_rebalance() {
    let cluster = cluster(2);
    let member = |id| eager(&cluster).instance_id(id);
    let (first, second) = (Peer::spawn(member("a")).await, Peer::spawn(member("b")).await);
    soon(cluster.until_group(GROUP, |group| group.is_stable_with(2))).await;
    let generation = cluster.group(GROUP).unwrap().generation;
    first.close().await;

    let mut restarted = member("a").connect().await.unwrap();
    assert_eq!(told(&mut restarted).await, "assigned [orders-0]");
    some_heartbeats(&cluster).await;
    assert_eq!(cluster.group(GROUP).unwrap().generation, generation);
    assert_eq!(cluster.request_count(ApiKey::LEAVE_GROUP), 0);
    second.close().await;
}

#[tokio::test]
async fn a_static_member_that_restarts_with_other_topics_reads_only_those() {
    let cluster = cluster(1);
    cluster.create_topic("refunds", 1);
    let before = Peer::spawn(eager(&cluster).instance_id("a")).await;
    soon(cluster.until_group(GROUP, |group| group.is_stable_with(1))).await;
    before.close().await;
    let after = in_group(&cluster).subscribe(["refunds"]).instance_id("a");
    assert_eq!(told(&mut after.connect().await.unwrap()).await, "assigned [refunds-0]");
}

#[tokio::test]
async fn a_pattern_matches_whole_names_now_and_later() {
    let cluster = cluster(1);
    ["orders-eu", "old-orders-eu", "orders-europe"]
        .iter()
        .for_each(|it| _ = cluster.create_topic(it, 1));
    let builder = in_group(&cluster).assignors([klamm::Assignor::CooperativeSticky]);
    let builder = builder.subscribe([Subscription::pattern("orders-..|x")]).metadata_max_age(BRIEF);
    let mut consumer = builder.connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-eu-0]");
    cluster.create_topic("orders-us", 1);
    assert_eq!(told(&mut consumer).await, "assigned [orders-us-0]");
    cluster.delete_topic("orders-eu");
    assert_eq!(told(&mut consumer).await, "revoking [orders-eu-0]");
}

#[tokio::test]
async fn a_topic_that_does_not_exist_yet_is_waited_for_and_not_created() {
    let cluster = cluster_of(Cluster::builder().auto_create_topics(true), 1);
    let mut consumer = in_group(&cluster).subscribe(["later"]).connect().await.unwrap();
    polling(&mut consumer, cluster.until_group(GROUP, |group| group.is_stable_with(1))).await;
    assert_eq!(cluster.topics(), [TOPIC]);
    cluster.create_topic("later", 1);
    assert_eq!(told(&mut consumer).await, "assigned [later-0]");
}

#[tokio::test]
async fn a_cooperative_change_of_subscription_leaves_the_other_partitions_alone() {
    let cluster = cluster(1);
    cluster.create_topic("refunds", 1);
    fill(&cluster, 0, 10);
    let mut consumer = cooperative(&cluster).connect().await.unwrap();
    let unmarked = chunk(&mut consumer).await.position();
    consumer.subscribe([TOPIC, "refunds"]).unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [refunds-0]");
    consumer.subscribe([TOPIC]).unwrap();
    assert_eq!(told(&mut consumer).await, "revoking [refunds-0]");
    assert_eq!(told(&mut consumer).await, "revoked [refunds-0]");
    fill(&cluster, 0, 10);
    assert_eq!(told(&mut consumer).await, "orders-0 10..20");
    assert!(consumer.mark_done(unmarked));
}

#[tokio::test]
async fn unsubscribing_commits_leaves_and_ends_the_read_until_the_next_subscription() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).commit_interval(NEVER).connect().await.unwrap();
    let position = chunk(&mut consumer).await.position();
    consumer.mark_done(position);
    consumer.unsubscribe().unwrap();
    assert!(soon(consumer.next()).await.unwrap().is_none());
    assert_eq!(committed(&cluster, 0), Some(10));
    soon(cluster.until_group(GROUP, |group| group.state == GroupState::Empty)).await;

    fill(&cluster, 0, 10);
    consumer.subscribe([TOPIC]).unwrap();
    assert_eq!(span(&chunk(&mut consumer).await), 10..20);
}

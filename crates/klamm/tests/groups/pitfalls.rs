//! Faults that the users of other clients have met.

use klamm::{Commit, ErrorCode, ErrorKind, Offset};
use klamm_testkit::ApiKey;

use crate::support::*;

#[tokio::test]
async fn a_mark_from_an_earlier_ownership_cannot_take_the_commit_back() {
    let cluster = cluster(1);
    fill(&cluster, 0, 100);
    let mut a = eager(&cluster).connect().await.unwrap();
    let stale = chunk(&mut a).await.position();

    // The partition goes to another member, which gets as far as 500, and comes back.
    let rejoin = cluster.on_next(ApiKey::JOIN_GROUP).hold();
    cluster.expire_member(GROUP, &cluster.group(GROUP).unwrap().members[0].id);
    assert_eq!(told(&mut a).await, "lost [orders-0]");
    assert!(!a.mark_done(stale));
    fill(&cluster, 0, 400);
    fill(&cluster, 0, 10);
    cluster.set_committed(GROUP, TOPIC, 0, 500);
    rejoin.release();
    assert_eq!(told(&mut a).await, "assigned [orders-0]");
    assert_eq!(told(&mut a).await, "orders-0 500..510");

    assert!(!a.mark_done(stale));
    let refusal = a.commit_offsets([Commit::after(stale)]).await.unwrap_err();
    assert_eq!((refusal.kind(), refusal.is_retriable()), (ErrorKind::NotAssigned, false));
    some_heartbeats(&cluster).await;
    a.close(GIVE_UP).await.unwrap();
    assert_eq!(committed(&cluster, 0), Some(500));
}

#[tokio::test]
async fn a_killed_consumer_has_committed_only_what_it_finished() {
    let cluster = cluster(1);
    fill(&cluster, 0, 1000);
    let mut killed = eager(&cluster).connect().await.unwrap();
    let polled = chunk(&mut killed).await;
    killed.mark_done(polled.position_through(Offset(499)));
    polling(&mut killed, cluster.until_committed(GROUP, TOPIC, 0, 500)).await;
    polling(&mut killed, some_heartbeats(&cluster)).await;
    drop(killed);
    cluster.expire_member(GROUP, &cluster.group(GROUP).unwrap().members[0].id);

    let mut restarted = eager(&cluster).connect().await.unwrap();
    assert_eq!(span(&chunk(&mut restarted).await), 500..1000);
}

#[tokio::test]
async fn a_partition_is_fetched_though_a_rebalance_began_during_its_offset_lookup() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    cluster.set_committed(GROUP, TOPIC, 0, 4);
    let lookup = cluster.on_next(ApiKey::OFFSET_FETCH).hold();
    let mut consumer = cooperative(&cluster).connect().await.unwrap();
    soon(lookup.until_held()).await;
    cluster.rebalance(GROUP);
    // The answer is lost with its connection, so the lookup has to be made again during the join.
    cluster.drop_connections(cluster.coordinator(GROUP));
    assert_eq!(span(&chunk(&mut consumer).await), 4..10);
}

#[tokio::test]
async fn a_failed_offset_lookup_is_not_taken_for_no_offset() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    cluster.set_committed(GROUP, TOPIC, 0, 4);
    cluster.on_next(ApiKey::OFFSET_FETCH).error(ErrorCode::NOT_COORDINATOR);
    cluster.on_next(ApiKey::OFFSET_FETCH).error(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    cluster.on_next(ApiKey::OFFSET_FETCH).partition_error(ErrorCode::UNSTABLE_OFFSET_COMMIT);
    cluster.on_next(ApiKey::OFFSET_FETCH).close();
    let mut consumer = eager(&cluster).connect().await.unwrap();
    assert_eq!(span(&chunk(&mut consumer).await), 4..10);
    assert_eq!(cluster.request_count(ApiKey::OFFSET_FETCH), 5);
}

#[tokio::test]
async fn the_leader_assigns_and_watches_topics_that_only_others_want() {
    let cluster = cluster(1);
    cluster.create_topic("refunds", 1);
    let leader = Peer::spawn(eager(&cluster).client_id("leader").metadata_max_age(BRIEF)).await;
    soon(cluster.until_group(GROUP, |group| group.is_stable_with(1))).await;
    let other = Peer::spawn(in_group(&cluster).subscribe(["refunds"])).await;
    soon(cluster.until_group(GROUP, |group| group.is_stable_with(2))).await;
    assert!(cluster.group(GROUP).unwrap().leader.unwrap().starts_with("leader"));

    cluster.add_partitions("refunds", 1);
    cluster.append("refunds", 1, ["new"]);
    soon(cluster.until_committed(GROUP, "refunds", 1, 1)).await;
    assert_eq!(format!("{:?}", other.close().await), "[(refunds-1, 0)]");
    assert_eq!(leader.close().await, []);
}

#[tokio::test]
async fn heartbeats_go_on_while_everything_is_paused_and_nothing_is_fetched() {
    let cluster = cluster(1);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    consumer.pause(&part(0)).unwrap();
    fill(&cluster, 0, 3);
    assert_eq!(polling(&mut consumer, some_heartbeats(&cluster)).await, [""; 0]);
    assert_eq!(cluster.request_count(ApiKey::FETCH), 0);
    consumer.resume(&part(0)).unwrap();
    assert_eq!(told(&mut consumer).await, "orders-0 0..3");
}

#[tokio::test]
async fn a_recreated_topic_drops_its_pending_commit() {
    let cluster = cluster(1);
    fill(&cluster, 0, 100);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let old = chunk(&mut consumer).await.position();
    cluster.recreate_topic(TOPIC);
    fill(&cluster, 0, 200);
    assert_eq!(told(&mut consumer).await, "TopicRecreated from 100 to 0");
    assert_eq!(told(&mut consumer).await, "orders-0 0..200");
    consumer.mark_done(old);
    let refusal = consumer.commit_offsets([Commit::after(old)]).await.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::NotAssigned);
    consumer.close(GIVE_UP).await.unwrap();
    assert_eq!(committed(&cluster, 0).unwrap_or(0), 0);
}

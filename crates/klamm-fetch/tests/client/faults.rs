//! What clusters do, and the client rides out.

use std::time::Duration;

use klamm_fetch::{ErrorCode, ErrorKind, Event};
use klamm_testkit::{ApiKey, Cluster};

use crate::support::*;

/// Reads some records, lets `disturb` loose, and expects the rest once and in order.
async fn survives(cluster: Cluster, disturb: impl FnOnce(&Cluster)) -> Cluster {
    backlog(&cluster, 0, 10);
    let mut client = connect_with(&cluster, to_end(), |it| {
        it.fetch.partition_max_bytes = Some(1);
        it.cluster.request_timeout = Duration::from_millis(500);
    })
    .await;
    let mut got = take(&mut client, 20).await;
    disturb(&cluster);
    got.extend(drain(&mut client).await.concat());
    assert_eq!(got, span(0..100));
    cluster
}

fn three() -> Cluster {
    cluster_of(Cluster::builder().brokers(3), 1)
}

#[tokio::test]
async fn broken_connections_lose_and_repeat_nothing() {
    let faults: [fn(&Cluster); 7] = [
        |it| it.drop_connections(1),
        |it| it.restart_broker(1).unwrap(),
        |it| it.on_next(ApiKey::FETCH).times(3).close(),
        |it| it.on_next(ApiKey::FETCH).cut_reply(5000),
        |it| it.on_next(ApiKey::FETCH).never_answer(),
        |it| it.on_next(ApiKey::FETCH).edit_reply(|reply| reply[7] ^= 1),
        |it| it.evict_fetch_sessions(),
    ];
    for fault in faults {
        survives(cluster(1), fault).await;
    }
}

#[tokio::test]
async fn passing_errors_are_retried() {
    for code in [3, 6, 9, 56, 74, 75, 78, 100, 103, -1].map(ErrorCode) {
        survives(cluster(1), |it| it.on_next(ApiKey::FETCH).times(2).partition_error(code)).await;
    }
    for code in [70, 71, 106].map(ErrorCode) {
        survives(cluster(1), |it| it.on_next(ApiKey::FETCH).times(2).error(code)).await;
    }
}

#[tokio::test]
async fn a_moved_or_dead_leader_is_followed() {
    survives(three(), |it| _ = it.move_leader(TOPIC, 0, 2)).await;
    survives(three(), |it| it.restart_broker_on_new_port(1).unwrap()).await;
    survives(three(), |it| {
        it.stop_broker(1);
        it.move_leader(TOPIC, 0, 3);
    })
    .await;
}

#[tokio::test]
async fn a_leader_hint_is_followed_while_all_metadata_is_stale() {
    survives(three(), |it| {
        (1..=3).for_each(|broker| it.freeze_metadata(broker));
        it.move_leader(TOPIC, 0, 2);
    })
    .await;
}

#[tokio::test]
async fn a_broker_with_stale_metadata_is_not_asked_for_ever() {
    let cluster = cluster_of(Cluster::builder().brokers(3).api_versions(ApiKey::FETCH, 4, 15), 1);
    survives(cluster, |it| {
        it.freeze_metadata(it.requests(ApiKey::METADATA).last().unwrap().broker);
        it.move_leader(TOPIC, 0, 2);
    })
    .await;
}

#[tokio::test]
async fn a_throttle_is_sat_out_on_the_same_connection() {
    let cluster = cluster(1);
    fill(&cluster, 0, 3);
    // Longer than the request timeout, which would hit a request that was sent too early.
    let throttle = Duration::from_millis(900);
    cluster.on_next(ApiKey::FETCH).throttle(throttle);
    let mut client =
        connect_with(&cluster, to_end(), |it| it.cluster.request_timeout = throttle / 2).await;
    assert_eq!(drain(&mut client).await, [span(0..3)]);
    let [first, second] = &cluster.requests(ApiKey::FETCH)[..] else { panic!("not two fetches") };
    assert!(second.received_at - first.received_at >= throttle);
    assert_eq!(first.connection, second.connection);
}

#[tokio::test]
async fn a_session_forgets_a_moved_topic_by_its_id() {
    let cluster = cluster_of(Cluster::builder().brokers(2), 1);
    cluster.create_topic("stays", 1);
    cluster.move_leader(TOPIC, 0, 1);
    cluster.move_leader("stays", 0, 1);
    let mut client = connect(&cluster, all()).await;
    client.assign(["stays"]).await.unwrap();
    cluster.until_requests(ApiKey::FETCH, 3).await;
    cluster.move_leader(TOPIC, 0, 2);
    fill(&cluster, 0, 2);
    assert_eq!(take(&mut client, 2).await, [0, 1]);
    until(|| fetches(&cluster).iter().any(|f| f.forgotten == [(TOPIC.to_owned(), 0.into())])).await;
    let on_first = cluster.requests(ApiKey::FETCH).into_iter().filter(|it| it.broker.0 == 1);
    assert_eq!(on_first.filter(|it| it.fetch.as_ref().unwrap().session_epoch == 0).count(), 1);
}

#[tokio::test]
async fn topic_ids_are_used_only_when_metadata_gives_them() {
    let cluster = cluster_of(Cluster::builder().api_versions(ApiKey::METADATA, 0, 9), 1);
    let cluster = survives(cluster, |_| {}).await;
    assert!(cluster.requests(ApiKey::FETCH).iter().all(|request| request.version == 12));
}

#[tokio::test]
async fn no_common_version_is_an_error_that_names_the_api() {
    let cluster = cluster_of(Cluster::builder().api_versions(ApiKey::FETCH, 40, 41), 1);
    let error = soon(connect(&cluster, all()).await.next()).await.unwrap_err();
    assert_eq!((error.kind(), error.partition()), (ErrorKind::UnsupportedVersion, None));
    assert!(error.to_string().contains("v40 to v41 of Fetch"), "{error}");
}

#[tokio::test]
async fn a_client_in_a_rack_reads_from_its_follower_and_falls_back_to_the_leader() {
    let cluster = cluster_of(Cluster::builder().racks(["a", "b", "c"]), 1);
    cluster.move_leader(TOPIC, 0, 1);
    fill(&cluster, 0, 2);
    let mut client = connect_with(&cluster, all(), |it| it.fetch.rack = Some("c".into())).await;
    assert_eq!(soon(client.next()).await.unwrap().unwrap().broker(), Some(3.into()));
    cluster.stop_broker(3);
    fill(&cluster, 0, 2);
    let chunk = soon(client.next()).await.unwrap().unwrap();
    assert_eq!((chunk.broker(), offsets(&chunk).collect()), (Some(1.into()), vec![2, 3]));
}

#[tokio::test]
async fn an_added_partition_is_announced_and_read_from_its_beginning() {
    let cluster = cluster(1);
    let age = Duration::from_millis(20);
    let mut client =
        connect_with(&cluster, TOPIC.into(), |it| it.cluster.metadata_max_age = age).await;
    cluster.add_partitions(TOPIC, 1);
    fill(&cluster, 1, 3);
    let event = news(&mut client).await.unwrap();
    assert!(matches!(event, Event::PartitionAdded { partition, .. } if partition == part(1)));
    assert_eq!(take(&mut client, 3).await, [0, 1, 2]);
}

#[tokio::test]
async fn assigning_gives_up_on_a_silent_cluster() {
    let cluster = cluster(2);
    let client = connect(&cluster, part(0).into()).await;
    cluster.on_next(ApiKey::METADATA).always().never_answer();
    tokio::time::pause();
    let start = tokio::time::Instant::now();
    assert_eq!(client.assign([part(1)]).await.unwrap_err().kind(), ErrorKind::Unreachable);
    assert!(start.elapsed() < Duration::from_secs(7));
}

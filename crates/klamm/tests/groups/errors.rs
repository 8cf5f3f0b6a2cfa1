//! Refusals and misuse, as typed errors.

use std::time::Duration;

use klamm::{
    Assignor, Consumer, ConsumerBuilder, ErrorCode, ErrorKind, GroupProtocol, Subscription,
};
use klamm_testkit::{ApiKey, Cluster, Release};

use crate::support::*;

async fn first_error(builder: ConsumerBuilder) -> (ErrorKind, bool, String) {
    let error = match builder.connect().await {
        Ok(mut consumer) => soon(consumer.next()).await.unwrap_err(),
        Err(error) => error,
    };
    (error.kind(), error.is_retriable(), error.to_string())
}

#[tokio::test]
async fn a_refused_join_names_the_setting_to_change() {
    let cluster = cluster(1);
    let peer = Peer::spawn(eager(&cluster).assignors([Assignor::Range])).await;
    soon(cluster.until_group(GROUP, |group| group.is_stable_with(1))).await;
    let short_session = eager(&cluster).session_timeout(Duration::from_millis(150));
    for (builder, code, setting) in [
        (
            cooperative(&cluster),
            ErrorCode::INCONSISTENT_GROUP_PROTOCOL,
            "partition.assignment.strategy",
        ),
        (short_session, ErrorCode::INVALID_SESSION_TIMEOUT, "session.timeout.ms"),
    ] {
        let (kind, is_retriable, message) = first_error(builder).await;
        assert_eq!((kind, is_retriable), (ErrorKind::JoinRefused(code), false));
        assert!(message.contains(GROUP) && message.contains(setting), "{message}");
    }
    peer.close().await;
}

#[tokio::test]
async fn a_full_group_is_worth_retrying_and_polling_on_does_that() {
    let cluster = cluster(1);
    cluster.on_next(ApiKey::JOIN_GROUP).error(ErrorCode::GROUP_MAX_SIZE_REACHED);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    assert!(soon(consumer.next()).await.unwrap_err().is_retriable());
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
}

#[tokio::test]
async fn a_fenced_member_loses_its_partitions_and_never_fights_back() {
    let cluster = cluster(1);
    let mut old = eager(&cluster).instance_id("a").connect().await.unwrap();
    assert_eq!(told(&mut old).await, "assigned [orders-0]");
    let mut new = eager(&cluster).instance_id("a").connect().await.unwrap();
    assert_eq!(told(&mut new).await, "assigned [orders-0]");
    assert_eq!(told(&mut old).await, "lost [orders-0]");
    let joins = cluster.request_count(ApiKey::JOIN_GROUP);
    for _ in 0..2 {
        let error = event(&mut old).await.unwrap_err();
        assert_eq!((error.kind(), error.is_retriable()), (ErrorKind::Fenced, false));
    }
    assert_eq!(cluster.request_count(ApiKey::JOIN_GROUP), joins);
}

#[tokio::test]
async fn a_broker_without_the_feature_is_named() {
    let cluster = cluster_of(Cluster::builder().release(Release::V0_10_2), 1);
    for (builder, words) in [
        (eager(&cluster).group_protocol(GroupProtocol::Consumer), "group.protocol=classic"),
        (eager(&cluster).instance_id("a"), "JoinGroup"),
    ] {
        let (kind, is_retriable, message) = first_error(builder).await;
        assert_eq!((kind, is_retriable), (ErrorKind::UnsupportedVersion, false));
        assert!(message.contains(words), "{message}");
    }
}

#[tokio::test]
async fn a_join_works_with_a_broker_whose_oldest_version_is_not_zero() {
    let cluster = cluster_of(Cluster::builder().api_versions(ApiKey::JOIN_GROUP, 2, 3), 1);
    assert_eq!(told(&mut eager(&cluster).connect().await.unwrap()).await, "assigned [orders-0]");
}

#[tokio::test]
async fn settings_that_cannot_work_fail_at_connect() {
    let cluster = cluster(1);
    for (builder, words) in [
        (Consumer::builder(cluster.bootstrap()).subscribe([TOPIC]), "group.id"),
        (eager(&cluster).group(""), "group.id is empty"),
        (eager(&cluster).assignors([]), "no assignor"),
        (eager(&cluster).remote_assignor("uniform"), "group.protocol=consumer"),
        (eager(&cluster).assign([TOPIC]), "not both"),
        (eager(&cluster).subscribe(["orders.*"]), "not a topic name"),
        (eager(&cluster).subscribe([Subscription::pattern("(")]), "pattern \"(\""),
    ] {
        let error = builder.connect().await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Settings && error.to_string().contains(words),
            "{error}"
        );
    }
}

#[tokio::test]
async fn subscribing_and_assigning_do_not_mix_later_either() {
    let cluster = cluster(1);
    let subscribed = eager(&cluster).connect().await.unwrap();
    let assigned = in_group(&cluster).auto_commit(false).assign([TOPIC]).connect().await.unwrap();
    let groupless = Consumer::builder(cluster.bootstrap()).connect().await.unwrap();
    let errors = [
        subscribed.assign([TOPIC]).await,
        subscribed.unassign(&part(0)),
        assigned.subscribe([TOPIC]),
        groupless.commit().await,
    ];
    assert_eq!(errors.map(|result| result.unwrap_err().kind()), [ErrorKind::Settings; 4]);
}

//! Positions that are no longer in the log.

use std::time::{Duration, SystemTime};

use klamm_fetch::{ErrorKind, FetchClient, Offset, ResetCause, ResetPolicy, Start};
use klamm_testkit::{ApiKey, Cluster, NewRecord};

use crate::support::*;

async fn after_100_records(policy: ResetPolicy) -> (Cluster, FetchClient) {
    let cluster = cluster_of(Cluster::builder().brokers(2), 1);
    cluster.move_leader(TOPIC, 0, 1);
    (0..10).for_each(|_| fill(&cluster, 0, 10));
    let mut client = connect_with(&cluster, all(), |it| it.fetch.reset_policy = policy).await;
    assert_eq!(take(&mut client, 100).await, span(0..100));
    (cluster, client)
}

#[tokio::test]
async fn each_policy_says_where_an_offset_out_of_range_goes() {
    let cluster = cluster(1);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    for (offset, hours) in [9, 7, 5, 3, 1].into_iter().enumerate() {
        let value = offset.to_string();
        cluster.append(
            TOPIC,
            0,
            [NewRecord::new().timestamp(now - hours * 3_600_000).value(&value)],
        );
    }
    cluster.delete_records(TOPIC, 0, 1);
    let by_hours = |hours: u64| ResetPolicy::ByDuration(Duration::from_secs(hours * 3600));
    for (policy, to) in
        [(ResetPolicy::Earliest, 1), (ResetPolicy::Latest, 5), (by_hours(4), 3), (by_hours(0), 5)]
    {
        let assignment = to_end().start(Offset(0));
        let mut client =
            connect_with(&cluster, assignment, |it| it.fetch.reset_policy = policy).await;
        assert_eq!(reset(&mut client).await, (ResetCause::OutOfRange, 0, to));
        assert_eq!(drain(&mut client).await, [span(to..5)]);
    }
}

#[tokio::test]
async fn the_failing_policy_repeats_its_error_until_a_seek() {
    let cluster = cluster(1);
    fill(&cluster, 0, 3);
    let assignment = all().start(Offset(9));
    let mut client =
        connect_with(&cluster, assignment, |it| it.fetch.reset_policy = ResetPolicy::Fail).await;
    for _ in 0..2 {
        let error = soon(client.next()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::PositionLost(ResetCause::OutOfRange));
        assert_eq!((error.partition(), error.offset()), (Some(&part(0)), Some(Offset(9))));
    }
    client.control().seek(&part(0), Start::Beginning).unwrap();
    assert_eq!(take(&mut client, 3).await, [0, 1, 2]);
}

#[tokio::test]
async fn records_that_are_fetched_already_outlive_retention() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 5);
    let held = cluster.on_next(ApiKey::FETCH).hold();
    let mut client = connect_with(&cluster, to_end(), |it| {
        it.fetch.partition_max_bytes = Some(1);
        it.fetch.reset_policy = ResetPolicy::Earliest;
    })
    .await;
    held.until_held().await;
    cluster.delete_records(TOPIC, 0, 40);
    held.release();
    until(|| client.control().stats().fetches == 2).await;
    assert_eq!(take(&mut client, 10).await, span(0..10));
    assert_eq!(reset(&mut client).await, (ResetCause::OutOfRange, 10, 40));
}

#[tokio::test]
async fn an_unclean_election_is_noticed_though_the_new_log_is_longer() {
    for policy in [ResetPolicy::Latest, ResetPolicy::Fail] {
        let (cluster, mut client) = after_100_records(policy).await;
        // The client's tasks share this thread, so it sees nothing until the log has grown again.
        cluster.elect_unclean(TOPIC, 0, 2, 80);
        fill(&cluster, 0, 40);
        if policy == ResetPolicy::Fail {
            let error = news(&mut client).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::PositionLost(ResetCause::Truncated));
            client.control().seek(&part(0), error.skip_to().unwrap()).unwrap();
        } else {
            assert_eq!(reset(&mut client).await, (ResetCause::Truncated, 100, 80));
        }
        assert_eq!(take(&mut client, 40).await, span(80..120));
    }
}

#[tokio::test]
async fn a_recreated_topic_is_a_new_log_whether_shorter_or_longer() {
    for count in [10, 200] {
        let (cluster, mut client) = after_100_records(ResetPolicy::Earliest).await;
        cluster.recreate_topic(TOPIC);
        fill(&cluster, 0, count);
        assert_eq!(reset(&mut client).await, (ResetCause::TopicRecreated, 100, 0));
        assert_eq!(take(&mut client, count as usize).await, span(0..count));
    }
}

#[tokio::test]
async fn a_deleted_topic_is_waited_for() {
    let (cluster, mut client) = after_100_records(ResetPolicy::Earliest).await;
    cluster.delete_topic(TOPIC);
    until(|| client.control().stats().retries >= 3).await;
    assert_eq!(cluster.topics().len(), 0);
    cluster.create_topic(TOPIC, 1);
    assert_eq!(reset(&mut client).await, (ResetCause::TopicRecreated, 100, 0));
}

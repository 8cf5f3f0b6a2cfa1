//! Where a partition starts: at its commit, by the policy, or where the application says.

use klamm::{
    Assignment, Checkpoint, Commit, Consumer, ErrorCode, ErrorKind, LeaderEpoch, Offset,
    ResetPolicy, Start, Stop,
};
use klamm_testkit::{ApiKey, Cluster};

use crate::support::*;

#[tokio::test]
async fn a_seek_on_assignment_comes_before_any_record() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    cluster.set_committed(GROUP, TOPIC, 0, 2);
    let mut consumer = eager(&cluster).auto_commit(false).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    // The look-up in a database takes a while, and the fetch is back first.
    soon(cluster.until_requests(ApiKey::FETCH, 2)).await;
    consumer.seek(&part(0), Checkpoint::new(7)).unwrap();
    assert_eq!(told(&mut consumer).await, "orders-0 7..10");
}

#[tokio::test]
async fn no_first_position_is_committed_while_the_application_may_still_seek() {
    let cluster = cluster(1);
    let mut consumer = placed_at_the_end(&cluster).await;
    some_heartbeats(&cluster).await;
    consumer.seek(&part(0), Offset(2)).unwrap();
    polling(&mut consumer, cluster.until_committed(GROUP, TOPIC, 0, 2)).await;
    assert_eq!(history(&cluster), [2]);
}

/// The policy has put it at the end, and it has heard of the assignment and nothing else.
async fn placed_at_the_end(cluster: &Cluster) -> Consumer {
    fill(cluster, 0, 10);
    let mut consumer = eager(cluster).reset_policy(ResetPolicy::Latest).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    soon(cluster.until_requests(ApiKey::FETCH, 1)).await;
    consumer
}

#[tokio::test]
async fn the_policys_start_is_not_committed_while_a_seek_is_looked_up() {
    let cluster = cluster(1);
    let mut consumer = placed_at_the_end(&cluster).await;
    let lookup = cluster.on_next(ApiKey::LIST_OFFSETS).hold();
    consumer.seek(&part(0), Start::Beginning).unwrap();
    polling(&mut consumer, some_heartbeats(&cluster)).await;
    lookup.release();
    polling(&mut consumer, cluster.until_committed(GROUP, TOPIC, 0, 0)).await;
    assert_eq!(history(&cluster), [0]);
}

#[tokio::test]
async fn the_policys_start_is_not_committed_if_a_revocation_forestalls_the_seek() {
    let cluster = cluster(1);
    let mut consumer = placed_at_the_end(&cluster).await;
    cluster.rebalance(GROUP);
    some_heartbeats(&cluster).await;
    consumer.seek(&part(0), Offset(2)).unwrap();
    assert_eq!(told(&mut consumer).await, "revoking [orders-0]");
    assert_eq!(told(&mut consumer).await, "revoked [orders-0]");
    assert_eq!(history(&cluster), [0; 0]);
}

#[tokio::test]
async fn an_explicit_commit_made_while_a_seek_is_looked_up_is_not_taken_back() {
    let cluster = cluster(1);
    let mut consumer = placed_at_the_end(&cluster).await;
    let lookup = cluster.on_next(ApiKey::LIST_OFFSETS).hold();
    consumer.seek(&part(0), Start::Beginning).unwrap();
    consumer.commit_offsets([Commit::at(part(0), Offset(8))]).await.unwrap();
    lookup.release();
    chunk(&mut consumer).await;
    consumer.close(GIVE_UP).await.unwrap();
    assert_eq!(history(&cluster), [8]);
}

#[tokio::test]
async fn marks_are_committed_while_a_seek_is_looked_up() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).auto_commit(false).connect().await.unwrap();
    let position = chunk(&mut consumer).await.position();
    consumer.mark_done(position);
    let _lookup = cluster.on_next(ApiKey::LIST_OFFSETS).hold();
    consumer.seek(&part(0), Start::End).unwrap();
    consumer.commit().await.unwrap();
    assert_eq!(history(&cluster), [10]);
}

#[tokio::test]
async fn a_start_that_is_given_by_hand_moves_no_commit_until_something_is_marked() {
    let cluster = cluster(1);
    fill(&cluster, 0, 100);
    cluster.set_committed(GROUP, TOPIC, 0, 5);
    let tail = || in_group(&cluster).assign([Assignment::topic(TOPIC).start(Offset(90))]).connect();
    for (marks, expected) in [(false, 5), (true, 100)] {
        let mut consumer = tail().await.unwrap();
        let position = chunk(&mut consumer).await.position();
        if marks {
            consumer.mark_done(position);
        }
        consumer.close(GIVE_UP).await.unwrap();
        assert_eq!(committed(&cluster, 0), Some(expected));
    }
}

#[tokio::test]
async fn a_start_that_is_given_by_hand_does_not_replace_an_explicit_commit() {
    let cluster = cluster(1);
    fill(&cluster, 0, 100);
    let tail = Assignment::topic(TOPIC).start(Start::End);
    let consumer = in_group(&cluster).assign([tail]).connect().await.unwrap();
    consumer.commit_offsets([Commit::at(part(0), Offset(8))]).await.unwrap();
    soon(cluster.until_requests(ApiKey::FETCH, 1)).await;
    consumer.close(GIVE_UP).await.unwrap();
    assert_eq!(history(&cluster), [8]);
}

#[tokio::test]
async fn without_a_commit_or_a_policy_a_partition_waits_for_a_seek() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).reset_policy(ResetPolicy::Fail).connect().await.unwrap();
    let error = soon(consumer.next()).await.unwrap_err();
    assert_eq!((error.kind(), error.partition()), (ErrorKind::NoStart, Some(&part(0))));
    assert_eq!((consumer.position(&part(0)), committed(&cluster, 0)), (None, None));
    consumer.seek(&part(0), Offset(3)).unwrap();
    assert_eq!(told(&mut consumer).await, "orders-0 3..10");
}

#[tokio::test]
async fn a_commit_past_a_truncation_resumes_where_the_logs_part() {
    let cluster = cluster_of(Cluster::builder().brokers(2), 1);
    [80, 20].into_iter().for_each(|count| fill(&cluster, 0, count));
    let before = Peer::spawn(eager(&cluster)).await;
    soon(cluster.until_committed(GROUP, TOPIC, 0, 100)).await;
    before.close().await;
    cluster.elect_unclean(TOPIC, 0, 2, 80);
    fill(&cluster, 0, 40);

    let mut after = eager(&cluster).connect().await.unwrap();
    assert_eq!(told(&mut after).await, "assigned [orders-0]");
    assert_eq!(told(&mut after).await, "Truncated from 100 to 80");
    assert_eq!(told(&mut after).await, "orders-0 80..120");
}

#[tokio::test]
async fn an_epoch_that_the_leader_does_not_know_never_resets_the_start() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let start = Checkpoint::new(4).with_leader_epoch(Some(LeaderEpoch(9)));
    let builder = in_group(&cluster).without_group().reset_policy(ResetPolicy::Latest);
    let mut consumer =
        builder.assign([Assignment::topic(TOPIC).start(start)]).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "orders-0 4..10");
}

#[tokio::test]
async fn assigned_partitions_resume_and_commit_without_joining() {
    let cluster = cluster(2);
    (0..2).for_each(|partition| fill(&cluster, partition, 10));
    cluster.set_committed(GROUP, TOPIC, 1, 6);
    let builder = in_group(&cluster).commit_interval(NEVER);
    let mut consumer =
        builder.assign([Assignment::topic(TOPIC).stop(Stop::End)]).connect().await.unwrap();
    let mut spans = Vec::new();
    while let Some(chunk) = soon(consumer.next()).await.unwrap() {
        spans.push((chunk.partition().0, span(&chunk).start));
        consumer.mark_done(chunk.position());
    }
    consumer.close(GIVE_UP).await.unwrap();
    spans.sort();
    assert_eq!(spans, [(0, 0), (1, 6)]);
    assert_eq!([0, 1].map(|partition| committed(&cluster, partition)), [Some(10); 2]);
    assert_eq!(cluster.request_count(ApiKey::JOIN_GROUP), 0);
}

#[tokio::test]
async fn a_consumer_outside_cannot_commit_for_a_group_that_has_members() {
    let cluster = cluster(1);
    let member = Peer::spawn(eager(&cluster)).await;
    soon(cluster.until_group(GROUP, |group| group.is_stable_with(1))).await;
    let mut outsider = in_group(&cluster).assign([TOPIC]).connect().await.unwrap();
    let error = soon(outsider.next()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CommitRefused(ErrorCode::UNKNOWN_MEMBER_ID));
    member.close().await;
}

#[tokio::test]
async fn offsets_kept_elsewhere_need_no_group() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let open = async |stored: Option<Checkpoint>| {
        let orders = Assignment::topic(TOPIC).resume_from(stored.map(|it| (part(0), it)));
        let builder = Consumer::builder(cluster.bootstrap());
        builder.assign([orders.start(Start::Beginning)]).connect().await.unwrap()
    };
    let mut first = open(None).await;
    let all = chunk(&mut first).await;
    first.mark_done(all.position_through(Offset(5)));
    let stored = first.control().status(&part(0)).unwrap().done;
    let mut second = open(stored).await;
    assert_eq!(span(&chunk(&mut second).await), 6..10);
    let unmoved = second.control().status(&part(0)).unwrap().done;
    assert_eq!(unmoved.map(|it| it.offset()), Some(Offset(6)));
}

#[tokio::test]
async fn a_stop_for_subscriptions_is_not_ignored_by_an_assignment() {
    let cluster = cluster(1);
    let builder = in_group(&cluster).stop_subscribed_at(klamm::Stop::End).assign([TOPIC]);
    assert_eq!(builder.connect().await.unwrap_err().kind(), klamm::ErrorKind::Settings);
}

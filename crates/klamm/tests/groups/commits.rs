//! Explicit commits, reading commits, and closing.

use std::time::Duration;

use klamm::{Commit, Consumer, ErrorCode, ErrorKind, LeaderEpoch, Offset};
use klamm_testkit::{ApiKey, Cluster, GroupState, Release};

use crate::support::*;

#[tokio::test]
async fn a_commit_stores_its_metadata_and_epoch_and_is_read_back() {
    let cluster = cluster(2);
    cluster.move_leader(TOPIC, 0, 1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).auto_commit(false).connect().await.unwrap();
    let position = chunk(&mut consumer).await.position();
    let commits = [Commit::after(position).metadata("run 7"), Commit::at(part(1), Offset(0))];
    consumer.commit_offsets(commits).await.unwrap();

    let stored = consumer.committed().await.unwrap();
    let stored: Vec<_> = stored
        .values()
        .map(|it| (it.offset().0, it.metadata(), it.checkpoint().leader_epoch()))
        .collect();
    assert_eq!(stored, [(10, "run 7", Some(LeaderEpoch(1))), (0, "", None)]);
}

#[tokio::test]
async fn without_auto_commit_only_explicit_commits_are_made() {
    let cluster = cluster(1);
    (0..2).for_each(|_| fill(&cluster, 0, 10));
    let mut consumer = eager(&cluster).auto_commit(false).connect().await.unwrap();
    let [first, second] = [chunk(&mut consumer).await, chunk(&mut consumer).await];
    consumer.mark_done(first.position());
    some_heartbeats(&cluster).await;
    assert_eq!(history(&cluster), [0; 0]);
    consumer.commit().await.unwrap();
    consumer.mark_done(second.position());
    consumer.close(GIVE_UP).await.unwrap();
    assert_eq!(history(&cluster), [10]);
}

#[tokio::test]
async fn marks_do_not_take_an_explicit_commit_back() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let all = chunk(&mut consumer).await;
    consumer.commit_offsets([Commit::after(all.position())]).await.unwrap();
    consumer.mark_done(all.position_through(Offset(4)));
    some_heartbeats(&cluster).await;
    consumer.close(GIVE_UP).await.unwrap();
    assert_eq!(committed(&cluster, 0), Some(10));
}

#[tokio::test]
async fn a_commit_rides_out_a_moved_and_loading_coordinator() {
    let cluster = cluster_of(Cluster::builder().brokers(2), 1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).auto_commit(false).connect().await.unwrap();
    let position = chunk(&mut consumer).await.position();
    consumer.mark_done(position);
    cluster.move_coordinator(GROUP, 3 - cluster.coordinator(GROUP).0);
    cluster.on_next(ApiKey::OFFSET_COMMIT).times(3).error(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    soon(consumer.commit()).await.unwrap();
    assert_eq!(history(&cluster), [10]);
    assert_eq!(polling(&mut consumer, some_heartbeats(&cluster)).await, [""; 0]);
}

#[tokio::test]
async fn a_failed_commit_says_whether_retrying_can_help() {
    let cluster = cluster(1);
    let builder = eager(&cluster).auto_commit(false).request_timeout(Duration::from_secs(1));
    let mut consumer = builder.connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    let outcome = async |consumer: &Consumer, commit| {
        let error = soon(consumer.commit_offsets([commit])).await.unwrap_err();
        (error.kind(), error.is_retriable(), error.partition().cloned())
    };
    let at = |index, offset| Commit::at(part(index), Offset(offset));

    let too_large = ErrorKind::CommitRefused(ErrorCode::OFFSET_METADATA_TOO_LARGE);
    let wordy = |len| at(0, 0).metadata("x".repeat(len));
    assert_eq!(outcome(&consumer, wordy(5000)).await, (too_large, false, Some(part(0))));
    assert_eq!(
        outcome(&consumer, wordy(50_000)).await,
        (ErrorKind::Settings, false, Some(part(0)))
    );
    assert_eq!(outcome(&consumer, at(0, -1)).await, (ErrorKind::Settings, false, Some(part(0))));
    assert_eq!(outcome(&consumer, at(1, 0)).await, (ErrorKind::NotAssigned, false, Some(part(1))));
    cluster.on_next(ApiKey::OFFSET_COMMIT).always().error(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    assert_eq!(outcome(&consumer, at(0, 0)).await, (ErrorKind::TimedOut, true, None));
}

#[tokio::test]
async fn a_refused_background_commit_reaches_the_application_and_is_tried_again() {
    let cluster = cluster(1);
    let code = ErrorCode::TOPIC_AUTHORIZATION_FAILED;
    cluster.on_next(ApiKey::OFFSET_COMMIT).partition_error(code);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let error = soon(consumer.next()).await.unwrap_err();
    assert_eq!((error.kind(), error.is_retriable()), (ErrorKind::CommitRefused(code), false));
    polling(&mut consumer, cluster.until_committed(GROUP, TOPIC, 0, 0)).await;
}

#[tokio::test]
async fn close_commits_what_is_marked_and_leaves_on_old_and_new_brokers() {
    for release in [Release::V0_10_2, Release::V4_3] {
        let cluster = cluster_of(Cluster::builder().release(release), 1);
        fill(&cluster, 0, 10);
        let builder = eager(&cluster).commit_interval(NEVER).partition_max_bytes(1 << 20);
        let mut consumer = builder.connect().await.unwrap();
        let all = chunk(&mut consumer).await;
        consumer.mark_done(all.position_through(Offset(2)));
        let control = consumer.control().clone();
        soon(consumer.close(NEVER)).await.unwrap();
        assert_eq!(committed(&cluster, 0), Some(3));
        assert_eq!(cluster.group(GROUP).unwrap().state, GroupState::Empty);
        assert!(!control.mark_done(all.position()));
        assert_eq!(control.commit().await.unwrap_err().kind(), ErrorKind::Closed);
        soon(cluster.until_open_connections(0)).await;
    }
}

#[tokio::test]
async fn close_says_so_if_its_commit_fails() {
    let denied = ErrorCode::GROUP_AUTHORIZATION_FAILED;
    for (code, patience, kind) in [
        (denied, NEVER, ErrorKind::CommitRefused(denied)),
        (ErrorCode::COORDINATOR_LOAD_IN_PROGRESS, 10 * BRIEF, ErrorKind::TimedOut),
    ] {
        let cluster = cluster(1);
        fill(&cluster, 0, 10);
        cluster.set_committed(GROUP, TOPIC, 0, 0);
        let mut consumer = eager(&cluster).commit_interval(NEVER).connect().await.unwrap();
        let position = chunk(&mut consumer).await.position();
        consumer.mark_done(position);
        cluster.on_next(ApiKey::OFFSET_COMMIT).always().error(code);
        assert_eq!(soon(consumer.close(patience)).await.unwrap_err().kind(), kind);
    }
}

#[tokio::test]
async fn commits_go_through_while_a_join_is_held() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = cooperative(&cluster).auto_commit(false).connect().await.unwrap();
    let position = chunk(&mut consumer).await.position();
    // A member that never rejoins keeps the group waiting.
    let silent = cooperative(&cluster).heartbeat_interval(NEVER).connect().await.unwrap();
    soon(cluster.until_group(GROUP, |group| group.is_stable_with(2))).await;
    drop(silent);
    cluster.rebalance(GROUP);
    soon(cluster.until_group(GROUP, |group| group.members.iter().any(|it| it.is_waiting))).await;

    consumer.mark_done(position);
    soon(consumer.commit()).await.unwrap();
    assert_eq!(committed(&cluster, 0), Some(10));
    soon(consumer.close(NEVER)).await.unwrap();
    assert_eq!(cluster.group(GROUP).unwrap().members.len(), 1);
}

#[tokio::test]
async fn an_explicit_commit_is_kept_from_expiring_though_a_refresh_fails() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = in_group(&cluster).assign([TOPIC]).connect().await.unwrap();
    chunk(&mut consumer).await;
    consumer.commit_offsets([Commit::at(part(0), Offset(10)).metadata("run 7")]).await.unwrap();
    let sent = cluster.request_count(ApiKey::OFFSET_COMMIT);
    cluster.on_next(ApiKey::OFFSET_COMMIT).error(ErrorCode::NOT_COORDINATOR);
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(301)).await;
    tokio::time::resume();
    polling(&mut consumer, cluster.until_requests(ApiKey::OFFSET_COMMIT, sent + 2)).await;
    assert_eq!(consumer.committed().await.unwrap()[&part(0)].metadata(), "run 7");
}

#[tokio::test]
async fn marks_do_not_overtake_an_explicit_commit_that_waits() {
    let cluster = cluster(1);
    fill(&cluster, 0, 20);
    cluster.set_committed(GROUP, TOPIC, 0, 0);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let position = chunk(&mut consumer).await.position();
    let read = cluster.on_next(ApiKey::OFFSET_FETCH).hold();
    let mark = async {
        read.until_held().await;
        consumer.mark_done(position);
        tokio::time::pause();
        tokio::time::advance(2 * BRIEF).await;
        tokio::time::resume();
        read.release();
    };
    let commit = consumer.commit_offsets([Commit::at(part(0), Offset(8))]);
    let (read, commit, ()) = tokio::join!(consumer.committed(), commit, mark);
    read.and(commit).unwrap();
    soon(cluster.until_committed(GROUP, TOPIC, 0, 20)).await;
    assert_eq!(history(&cluster), [8, 20]);
}

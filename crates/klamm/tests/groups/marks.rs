//! What marks commit, and what they leave.

use klamm::{ErrorKind, IsolationLevel, Offset, ResetPolicy};
use klamm_testkit::ApiKey;

use crate::support::*;

#[tokio::test]
async fn the_commit_waits_for_a_gap_and_reports_it() {
    let cluster = cluster(1);
    (0..3).for_each(|_| fill(&cluster, 0, 10));
    let mut consumer = eager(&cluster).commit_stall_timeout(BRIEF).connect().await.unwrap();
    let first = chunk(&mut consumer).await.position();
    consumer.mark_done(first);
    let [second, third] = [chunk(&mut consumer).await, chunk(&mut consumer).await];
    let worker = consumer.control().clone();
    assert!(std::thread::spawn(move || worker.mark_done(third.position())).join().unwrap());

    let events = polling(&mut consumer, some_heartbeats(&cluster)).await;
    assert!(
        events.len() <= 1 && events.iter().all(|it| it == "orders-0 stalled at 10"),
        "{events:?}"
    );
    assert_eq!(committed(&cluster, 0), Some(10));
    consumer.mark_done(second.position());
    soon(cluster.until_committed(GROUP, TOPIC, 0, 30)).await;
    assert!(history(&cluster).is_sorted());
}

#[tokio::test]
async fn a_gap_that_stays_open_is_reported_once_with_its_offset() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).commit_stall_timeout(BRIEF).connect().await.unwrap();
    let held = chunk(&mut consumer).await;
    consumer.mark_done(held.position_through(Offset(6)));
    assert_eq!(told(&mut consumer).await, "orders-0 stalled at 7");
    assert_eq!(polling(&mut consumer, some_heartbeats(&cluster)).await, [""; 0]);
}

#[tokio::test]
async fn without_background_commits_an_explicit_one_reports_the_gap() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let builder = eager(&cluster).auto_commit(false).commit_stall_timeout(BRIEF);
    let mut consumer = builder.connect().await.unwrap();
    chunk(&mut consumer).await;
    consumer.commit().await.unwrap();
    some_heartbeats(&cluster).await;
    consumer.commit().await.unwrap();
    assert_eq!(told(&mut consumer).await, "orders-0 stalled at 0");
}

#[tokio::test]
async fn markers_and_aborted_records_are_committed_without_a_mark() {
    let cluster = cluster(1);
    cluster.append_transactional(TOPIC, 0, 1, ["0", "1"]);
    cluster.commit_transaction(TOPIC, 0, 1);
    let builder = eager(&cluster).isolation_level(IsolationLevel::ReadCommitted);
    let mut consumer = builder.partition_max_bytes(1 << 20).connect().await.unwrap();
    let first = chunk(&mut consumer).await;
    consumer.mark_done(first.position_through(Offset(1)));
    polling(&mut consumer, cluster.until_committed(GROUP, TOPIC, 0, 3)).await;

    cluster.append_transactional(TOPIC, 0, 1, ["3", "4"]);
    cluster.abort_transaction(TOPIC, 0, 1);
    let events = polling(&mut consumer, cluster.until_committed(GROUP, TOPIC, 0, 6)).await;
    assert_eq!(events, [""; 0]);
}

#[tokio::test]
async fn the_first_position_is_committed_at_once_so_that_a_crash_skips_nothing() {
    let cluster = cluster(1);
    fill(&cluster, 0, 7);
    let builder = eager(&cluster).reset_policy(ResetPolicy::Latest).commit_interval(NEVER);
    let mut consumer = builder.connect().await.unwrap();
    polling(&mut consumer, cluster.until_committed(GROUP, TOPIC, 0, 7)).await;
    assert_eq!(history(&cluster), [7]);
}

#[tokio::test]
async fn an_offset_that_has_not_moved_is_not_committed_again() {
    let cluster = cluster(1);
    cluster.set_committed(GROUP, TOPIC, 0, 0);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    polling(&mut consumer, some_heartbeats(&cluster)).await;
    consumer.close(GIVE_UP).await.unwrap();
    assert_eq!(cluster.request_count(ApiKey::OFFSET_COMMIT), 0);
}

#[tokio::test]
async fn a_seek_forward_is_committed_only_after_the_records_before_it() {
    let cluster = cluster(1);
    (0..3).for_each(|_| fill(&cluster, 0, 10));
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let held = chunk(&mut consumer).await;
    consumer.seek(&part(0), Offset(30)).unwrap();
    consumer.commit().await.unwrap();
    assert_eq!(committed(&cluster, 0), Some(0));
    assert!(consumer.mark_done(held.position()));
    consumer.commit().await.unwrap();
    assert_eq!(committed(&cluster, 0), Some(30));
}

#[tokio::test]
async fn too_many_gaps_hold_the_partition_until_one_closes() {
    let cluster = cluster(1);
    (0..20_020).for_each(|_| fill(&cluster, 0, 1));
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let mut unmarked = Vec::new();
    let error = loop {
        match soon(consumer.next()).await.map(Option::unwrap) {
            Ok(chunk) if span(&chunk).start % 2 == 0 => unmarked.push(chunk.position()),
            Ok(chunk) => assert!(consumer.mark_done(chunk.position())),
            Err(error) => break error,
        }
    };
    assert_eq!((error.kind(), error.offset()), (ErrorKind::TooManyGaps, Some(Offset(0))));
    assert!((10_000..10_003).contains(&unmarked.len()), "{}", unmarked.len());

    let resumes_at = consumer.position(&part(0)).unwrap().0;
    unmarked.into_iter().for_each(|position| assert!(consumer.mark_done(position)));
    assert_eq!(span(&chunk(&mut consumer).await).start, resumes_at);
}

#[tokio::test]
async fn a_worker_can_ask_whether_its_chunk_is_still_owned() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let first = chunk(&mut consumer).await.position();
    assert!(consumer.control().owns(first));
    cluster.expire_member(GROUP, &cluster.group(GROUP).unwrap().members[0].id);
    let again = chunk(&mut consumer).await.position();
    assert_eq!([first, again].map(|it| consumer.control().owns(it)), [false, true]);
}

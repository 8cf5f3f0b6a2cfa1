//! Faults in reading that users of other clients have met.

use std::time::Duration;

use klamm_fetch::{ErrorKind, IsolationLevel, Offset, Stop};
use klamm_testkit::{ApiKey, BatchOptions, Codec, Magic};

use crate::support::*;

#[tokio::test]
async fn a_fetch_into_a_compacted_tail_moves_on_and_never_back() {
    let cluster = cluster(1);
    cluster.append_raw(
        TOPIC,
        0,
        &[compacted(10..16, &[10, 12]), compacted(16..17, &[16])].concat(),
    );
    let assignment = to_end().start(Offset(13));
    let mut client =
        connect_with(&cluster, assignment, |it| it.fetch.partition_max_bytes = Some(1)).await;
    assert_eq!(drain(&mut client).await, [[16]]);
    let asked: Vec<_> =
        fetches(&cluster).iter().map(|fetch| fetch.partitions[0].offset.0).collect();
    assert_eq!(asked, [13, 16]);
}

#[tokio::test]
async fn reading_starts_at_the_first_record_at_or_after_the_position() {
    for (log, from, expected) in [(span(0..10), 5, span(5..10)), (vec![3, 7], 4, vec![7])] {
        let cluster = cluster(1);
        cluster.append_raw(TOPIC, 0, &compacted(0..10, &log));
        let mut client = connect(&cluster, to_end().start(Offset(from))).await;
        assert_eq!(drain(&mut client).await, [expected]);
    }
}

#[tokio::test]
async fn an_aborted_run_longer_than_a_fetch_and_a_lone_marker_are_passed() {
    let cluster = cluster(1);
    (0..20).for_each(|_| _ = cluster.append_transactional(TOPIC, 0, 1, ["aborted"]));
    cluster.abort_transaction(TOPIC, 0, 1);
    cluster.append_transactional(TOPIC, 0, 1, ["21"]);
    cluster.commit_transaction(TOPIC, 0, 1);
    let mut client = connect_with(&cluster, to_end(), |it| {
        it.fetch.isolation_level = IsolationLevel::ReadCommitted;
        it.fetch.partition_max_bytes = Some(1);
    })
    .await;
    assert_eq!(drain(&mut client).await, [[21]]);
    assert_eq!(client.control().position(&part(0)), Some(Offset(23)));
    assert_eq!(cluster.request_count(ApiKey::FETCH), 23);
}

#[tokio::test]
async fn full_replies_and_a_batch_over_the_fetch_size_are_accepted() {
    let cluster = cluster(2);
    backlog(&cluster, 0, 20);
    fill_with(&cluster, 1, BatchOptions::default(), 500, 1000);
    let mut client =
        connect_with(&cluster, to_end(), |it| it.fetch.fetch_max_bytes = Some(25_000)).await;
    assert_eq!(drain(&mut client).await, [span(0..200), span(0..500)]);
    assert_eq!(client.control().stats().retries, 0);
}

#[tokio::test]
async fn legacy_messages_in_a_flexible_reply_keep_their_values() {
    let cluster = cluster(1);
    for (magic, codec) in
        [(Magic::V0, Codec::None), (Magic::V1, Codec::None), (Magic::V0, Codec::Lz4)]
    {
        fill_with(&cluster, 0, BatchOptions::default().magic(magic).codec(codec), 3, 1);
    }
    assert_eq!(drain(&mut connect(&cluster, to_end()).await).await, [span(0..9)]);
    assert!(cluster.requests(ApiKey::FETCH)[0].version >= 12);
}

#[tokio::test]
async fn a_bounded_read_is_told_of_a_tail_that_compaction_has_removed() {
    let cluster = cluster(1);
    fill(&cluster, 0, 77);
    cluster.on_next(ApiKey::FETCH).always().edit_reply(|reply| {
        let ends = |offset: i64| [offset.to_be_bytes(); 2].concat();
        if let Some(at) = reply.windows(16).position(|it| it == ends(77)) {
            reply[at..at + 16].copy_from_slice(&ends(99));
        }
    });
    let mut client = connect(&cluster, all().stop(Stop::Offset(Offset(99)))).await;
    assert_eq!(take(&mut client, 77).await, span(0..77));
    let started = tokio::time::Instant::now();
    let pass_time = async {
        for _ in 0..100 {
            cluster.until_requests(ApiKey::FETCH, cluster.request_count(ApiKey::FETCH) + 1).await;
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(1)).await;
            tokio::time::resume();
        }
    };
    let error = tokio::select! {
        next = client.next() => next.unwrap_err(),
        () = pass_time => panic!("it waits for ever"),
    };
    assert!(started.elapsed() >= Duration::from_secs(30));
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Stalled, Some(Offset(77))));
    assert_eq!(error.skip_to(), None, "the records may only be slow in coming");
    client.control().seek(&part(0), Offset(99)).unwrap();
    assert!(soon(client.next()).await.unwrap().is_none());
}

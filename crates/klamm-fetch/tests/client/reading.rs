//! Reading when nothing goes wrong.

use std::time::Duration;

use klamm_fetch::{Assignment, ErrorKind, Event, IsolationLevel, Offset, Start, Stop};
use klamm_testkit::{ApiKey, BatchOptions, Cluster, Codec, Magic, NewRecord, Release};

use crate::support::*;

#[tokio::test]
async fn every_partition_of_every_broker_arrives_in_order_on_each_release() {
    for release in [Release::V0_10_2, Release::V3_9, Release::V4_3] {
        let cluster = cluster_of(Cluster::builder().brokers(3).release(release), 7);
        let options = BatchOptions::default().magic(Magic::V1).codec(Codec::Snappy);
        for partition in (0..7).cycle().take(7 * 20) {
            fill_with(&cluster, partition, options, 50, 100);
        }
        let mut client =
            connect_with(&cluster, to_end(), |it| it.fetch.fetch_max_bytes = Some(5000)).await;
        assert_eq!(drain(&mut client).await, vec![span(0..1000); 7], "{release:?}");
    }
}

#[tokio::test]
async fn all_brokers_are_fetched_from_at_once() {
    let cluster = cluster_of(Cluster::builder().brokers(3), 3);
    let _client = connect_with(&cluster, all(), endless_polls).await;
    cluster.until_waiting_fetches(3).await;
}

#[tokio::test]
async fn the_next_fetch_is_sent_before_the_records_are_seen_and_the_queue_is_bounded() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 10);
    let mut client =
        connect_with(&cluster, all(), |it| it.fetch.partition_max_bytes = Some(1)).await;
    assert_eq!(take(&mut client, 1).await, span(0..10));
    // This blocks the only thread, so the request must be out already.
    cluster.until_requests(ApiKey::FETCH, 2).wait();

    until(|| client.control().stats().fetches == 2).await;
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(10)).await;
    assert_eq!((cluster.request_count(ApiKey::FETCH), client.control().stats().fetches), (2, 2));
    tokio::time::resume();

    assert_eq!(take(&mut client, 1).await, span(10..20));
    cluster.until_requests(ApiKey::FETCH, 3).wait();
}

#[tokio::test]
async fn every_start_and_stop_selects_its_records() {
    let cluster = cluster(1);
    let values: Vec<_> = (0..20).map(|offset: i64| (offset * 10, offset.to_string())).collect();
    for batch in values.chunks(4) {
        let records =
            batch.iter().map(|(time, value)| NewRecord::new().timestamp(*time).value(value));
        cluster.append(TOPIC, 0, records);
    }
    cluster.delete_records(TOPIC, 0, 2);
    let cases = [
        (Start::Beginning, Stop::End, 2..20),
        (Start::Beginning, Stop::CaughtUp, 2..20),
        (Start::End, Stop::CaughtUp, 20..20),
        (Start::Offset(Offset(5)), Stop::Offset(Offset(11)), 5..11),
        (Start::BeforeEnd(3), Stop::End, 17..20),
        (Start::BeforeEnd(u64::MAX), Stop::End, 2..20),
        (Start::Timestamp(55), Stop::Timestamp(130), 6..13),
        (Start::Timestamp(-2), Stop::Timestamp(999), 2..20),
        (Start::Timestamp(999), Stop::End, 20..20),
    ];
    for (start, stop, expected) in cases {
        let assignment = Assignment::partition(TOPIC, 0).start(start).stop(stop);
        let mut client = connect_with(&cluster, assignment, endless_polls).await;
        assert_eq!(drain(&mut client).await, [span(expected.clone())], "{start:?} to {stop:?}");
        assert_eq!(client.control().position(&part(0)), Some(Offset(expected.end)));
    }
}

#[tokio::test]
async fn a_read_to_the_end_ignores_what_is_appended_later() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 5);
    let mut client =
        connect_with(&cluster, to_end(), |it| it.fetch.partition_max_bytes = Some(25_000)).await;
    let mut got = take(&mut client, 1).await;
    backlog(&cluster, 0, 5);
    got.extend(drain(&mut client).await.concat());
    assert_eq!(got, span(0..50));
}

#[tokio::test]
async fn the_end_is_announced_once_each_time_it_is_reached_with_watermarks_and_lag() {
    let cluster = cluster(1);
    let mut client = connect_with(&cluster, all(), endless_polls).await;
    for end in [0, 3, 6] {
        if end > 0 {
            fill(&cluster, 0, 3);
            until(|| client.control().lag(&part(0)) == Some(3)).await;
            assert!(matches!(client.next_event().await, Ok(Some(Event::Chunk(_)))));
        }
        let event = soon(client.next_event()).await.unwrap().unwrap();
        assert!(matches!(event, Event::EndOfPartition { offset, .. } if offset == Offset(end)));
    }
    let status = client.control().status(&part(0)).unwrap();
    let marks = status.watermarks.unwrap();
    assert_eq!((marks.log_start, marks.high, status.lag), (Some(Offset(0)), Offset(6), Some(0)));
    assert_eq!(client.control().stats().records, 6);
}

#[tokio::test]
async fn read_committed_hides_aborts_and_stops_at_an_open_transaction() {
    let cluster = cluster(1);
    cluster.append_transactional(TOPIC, 0, 1, ["0"]);
    cluster.append_transactional(TOPIC, 0, 2, ["1"]);
    cluster.abort_transaction(TOPIC, 0, 1);
    cluster.commit_transaction(TOPIC, 0, 2);
    cluster.append_transactional(TOPIC, 0, 3, ["4"]);
    fill(&cluster, 0, 1);
    let levels = [
        (IsolationLevel::ReadCommitted, vec![1]),
        (IsolationLevel::ReadUncommitted, vec![0, 1, 4, 5]),
    ];
    for (level, expected) in levels {
        for stop in [Stop::End, Stop::CaughtUp] {
            let assignment = all().stop(stop);
            let mut client =
                connect_with(&cluster, assignment, |it| it.fetch.isolation_level = level).await;
            assert_eq!(drain(&mut client).await.concat(), expected);
        }
    }
}

#[tokio::test]
async fn a_session_lists_only_what_changed() {
    let cluster = cluster(5);
    let mut client = connect_with(&cluster, all(), endless_polls).await;
    cluster.until_waiting_fetches(1).await;
    fill(&cluster, 3, 2);
    take(&mut client, 2).await;
    cluster.until_requests(ApiKey::FETCH, 3).await;
    let shapes: Vec<_> =
        fetches(&cluster).iter().map(|f| (f.session_epoch, f.partitions.len())).collect();
    assert_eq!(shapes, [(0, 5), (1, 0), (2, 1)]);
}

#[tokio::test]
async fn no_partition_starves_with_or_without_a_session() {
    for slots in [0, 1000] {
        let cluster = cluster_of(Cluster::builder().session_slots(slots), 3);
        for partition in [0, 2] {
            (0..200).for_each(|_| fill(&cluster, partition, 1));
        }
        // Too large for its limit, so it comes only when it is first in line.
        backlog(&cluster, 1, 1);
        let mut client =
            connect_with(&cluster, all(), |it| it.fetch.partition_max_bytes = Some(100)).await;
        while soon(client.next()).await.unwrap().unwrap().partition().0 != 1 {}
        assert!(client.control().stats().fetches <= 5, "{:?}", client.control().stats());
    }
}

#[tokio::test]
async fn what_does_not_exist_is_refused_and_nothing_is_assigned_or_created() {
    for release in [Release::V0_10_2, Release::V4_3] {
        let cluster = cluster_of(Cluster::builder().release(release), 2);
        let client = connect(&cluster, Assignment::partition(TOPIC, 0)).await;
        let error = client.assign([part(1), part(2)]).await.unwrap_err();
        assert_eq!(error.to_string(), "topic orders has no partition 2; it has 0 to 1");
        let error = client.assign(["oders"]).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnknownTopic);
        assert_eq!((client.control().statuses().len(), cluster.topics().len()), (1, 1));
    }
}

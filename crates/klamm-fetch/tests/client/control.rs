//! Seeking, pausing, cancelling and closing.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use klamm_fetch::{Assignment, ErrorKind, Offset, Start, Stop};
use klamm_testkit::ApiKey;
use tokio::runtime::Handle;

use crate::support::*;

#[tokio::test]
async fn a_late_reply_does_not_undo_a_seek() {
    // Each late reply, if it were believed, would put the position past the seek's.
    let cases = [
        (ApiKey::LIST_OFFSETS, Start::End, Start::BeforeEnd(10)),
        (ApiKey::LIST_OFFSETS, Start::End, Start::Beginning),
        (ApiKey::FETCH, Offset(55).into(), Offset(50).into()),
    ];
    for (api, first, second) in cases {
        let cluster = cluster(1);
        (0..12).for_each(|_| fill(&cluster, 0, 5));
        cluster.delete_records(TOPIC, 0, 50);
        let held = cluster.on_next(api).hold();
        let mut client = connect(&cluster, all().start(first).stop(Stop::CaughtUp)).await;
        held.until_held().await;
        client.control().seek(&part(0), second).unwrap();
        held.release();
        assert_eq!(drain(&mut client).await, [span(50..60)], "{first:?}, then {second:?}");
    }
}

#[tokio::test]
async fn a_seek_drops_what_is_queued_and_starts_a_generation() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 100);
    let mut client = connect(&cluster, to_end()).await;
    let before = soon(client.next()).await.unwrap().unwrap().position();
    for (start, first) in
        [(Start::BeforeEnd(5), 995), (Start::Beginning, 0), (Offset(77).into(), 77)]
    {
        client.control().seek(&part(0), start).unwrap();
        let chunk = soon(client.next()).await.unwrap().unwrap();
        assert_eq!(offsets(&chunk).next(), Some(first));
        assert!(chunk.position().generation() > before.generation());
    }
    let error = client.control().seek(&part(1), Start::End).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotAssigned);
}

#[tokio::test]
async fn pausing_and_resuming_skips_and_repeats_nothing() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 100);
    let mut client = connect(&cluster, to_end()).await;
    let control = client.control().clone();
    let mut got = take(&mut client, 1).await;
    for _ in 0..2 {
        control.pause(&part(0)).unwrap();
        assert!(pin!(client.next()).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    }
    for _ in 0..2 {
        control.resume(&part(0)).unwrap();
        got.extend(take(&mut client, 100).await);
    }
    got.extend(drain(&mut client).await.concat());
    assert_eq!(got, span(0..1000));
    // What was queued was kept, not fetched again.
    assert!(control.stats().bytes < 1_100_000);

    control.seek(&part(0), Offset(0)).unwrap();
    control.pause(&part(0)).unwrap();
    control.resume(&part(0)).unwrap();
    assert_eq!(take(&mut client, 1).await[0], 0);
}

#[tokio::test]
async fn a_paused_client_sends_nothing_and_a_resume_wakes_it() {
    let cluster = cluster(2);
    let mut client = connect(&cluster, all()).await;
    let control = client.control().clone();
    cluster.until_requests(ApiKey::FETCH, 2).await;
    (0..2).for_each(|index| control.pause(&part(index)).unwrap());
    fill(&cluster, 0, 1);
    until(|| control.stats().fetches == cluster.request_count(ApiKey::FETCH)).await;

    let (sent, parks) = (control.stats().fetches, Handle::current().metrics().worker_park_count(0));
    tokio::time::pause();
    assert!(tokio::time::timeout(Duration::from_secs(100), client.next()).await.is_err());
    tokio::time::resume();
    assert_eq!(cluster.request_count(ApiKey::FETCH), sent);
    // It wakes for one tick a second, which tokio's timer wheel reaches in up to three steps.
    assert!(Handle::current().metrics().worker_park_count(0) - parks < 400);

    let reader = tokio::spawn(async move { take(&mut client, 1).await });
    tokio::task::yield_now().await;
    control.resume(&part(0)).unwrap();
    assert_eq!(reader.await.unwrap(), [0]);
}

#[tokio::test]
async fn an_unassigned_partition_delivers_nothing_more() {
    let cluster = cluster(2);
    (0..2).for_each(|partition| backlog(&cluster, partition, 50));
    let mut client = connect(&cluster, to_end()).await;
    until(|| client.control().stats().fetches > 0).await;
    client.unassign(&part(1)).unwrap();
    assert_eq!(drain(&mut client).await, [span(0..500)]);

    client.assign([Assignment::from(part(1)).start(Offset(490))]).await.unwrap();
    assert_eq!(take(&mut client, 1).await, span(490..500));
}

#[tokio::test]
async fn dropping_next_at_every_await_skips_nothing() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 50);
    let mut client =
        connect_with(&cluster, to_end(), |it| it.fetch.partition_max_bytes = Some(1)).await;
    let (mut got, mut cancelled) = (Vec::new(), 0);
    until(|| match pin!(client.next()).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(chunk) => chunk.unwrap().map(|chunk| got.extend(offsets(&chunk))).is_none(),
        Poll::Pending => {
            cancelled += 1;
            false
        }
    })
    .await;
    assert_eq!(got, span(0..500));
    assert!(cancelled >= 25);
}

#[tokio::test]
async fn drop_and_close_release_sockets_tasks_and_buffers() {
    for close in [false, true] {
        let cluster = cluster(1);
        backlog(&cluster, 0, 500);
        let mut client = connect(&cluster, all()).await;
        let (control, kept) =
            (client.control().clone(), soon(client.next()).await.unwrap().unwrap());
        if close {
            soon(client.close(Duration::MAX)).await;
            assert_eq!(cluster.fetch_sessions(), 0);
        } else {
            drop(client);
        }
        cluster.until_open_connections(0).await;
        until(|| Handle::current().metrics().num_alive_tasks() == 0).await;
        assert_eq!(offsets(&kept).next(), Some(0));
        drop(kept);
        let budget = control.stats().budget;
        assert_eq!((budget.in_use, budget.idle), (0, 0));
        assert_eq!(control.pause(&part(0)).unwrap_err().kind(), ErrorKind::Closed);
    }
}

#[tokio::test]
async fn close_keeps_its_deadline_when_a_broker_hangs() {
    let cluster = cluster(1);
    cluster.on_next(ApiKey::FETCH).never_answer();
    let client =
        connect_with(&cluster, all(), |it| it.cluster.request_timeout = Duration::MAX).await;
    cluster.until_requests(ApiKey::FETCH, 1).await;
    soon(client.close(Duration::from_millis(10))).await;
    cluster.until_open_connections(0).await;
}

#[test]
fn a_client_whose_runtime_has_stopped_says_so() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let cluster = cluster(1);
    let mut client = runtime().block_on(connect(&cluster, all()));
    assert_eq!(runtime().block_on(soon(client.next())).unwrap_err().kind(), ErrorKind::Closed);
}

//! Partitions that are read on tasks of their own.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_core::Stream;
use klamm_fetch::{Chunk, Error, ErrorKind, Offset, ResetPolicy};
use klamm_testkit::{BatchOptions, Cluster, Codec};

use crate::support::*;

async fn collect(mut stream: impl Stream<Item = Result<Chunk, Error>> + Unpin) -> Vec<i64> {
    let mut got = Vec::new();
    while let Some(chunk) = soon(poll_fn(|cx| Pin::new(&mut stream).poll_next(cx))).await {
        got.extend(offsets(&chunk.unwrap()));
    }
    got
}

async fn streams_and_the_client_share_a_topic() {
    let cluster = cluster_of(Cluster::builder().brokers(2), 5);
    for partition in (0..5).cycle().take(5 * 40) {
        fill_with(&cluster, partition, BatchOptions::default().codec(Codec::Zstd), 100, 100);
    }
    let client =
        connect_with(&cluster, to_end(), |it| it.fetch.partition_max_bytes = Some(2000)).await;
    let streams = (0..4).map(|index| tokio::spawn(collect(client.split(&part(index)).unwrap())));
    let mut tasks: Vec<_> = streams.collect();
    tasks.push(tokio::spawn(collect(client)));
    for task in tasks {
        assert_eq!(task.await.unwrap(), span(0..4000));
    }
}

#[tokio::test]
async fn order_holds_within_each_partition_on_one_thread() {
    streams_and_the_client_share_a_topic().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn order_holds_within_each_partition_on_many_threads() {
    streams_and_the_client_share_a_topic().await;
}

#[tokio::test]
async fn neither_a_stalled_stream_nor_an_idle_partitions_long_poll_holds_a_stream_back() {
    let cluster = cluster(3);
    (0..2).for_each(|partition| backlog(&cluster, partition, 100));
    let client = connect_with(&cluster, all(), |it| {
        endless_polls(it);
        it.fetch.partition_max_bytes = Some(1);
    })
    .await;
    let [mut busy, _stalled, _idle] = [0, 1, 2].map(|index| client.split(&part(index)).unwrap());
    for batch in 0..100 {
        // Each time, its queue fills and a fetch goes out that has only the idle partition to wait for.
        let fetches = client.control().stats().fetches;
        until(|| batch > 5 || client.control().stats().fetches > fetches + 2).await;
        assert_eq!(offsets(&soon(busy.next()).await.unwrap().unwrap()).next(), Some(batch * 10));
    }
}

#[tokio::test]
async fn a_partition_moves_to_a_stream_and_back_without_a_gap() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 200);
    let mut client = connect(&cluster, to_end()).await;
    let mut got = take(&mut client, 1).await;
    let mut stream = client.split(&part(0)).unwrap();
    assert_eq!(client.split(&part(0)).unwrap_err().kind(), ErrorKind::Settings);
    got.extend(offsets(&soon(stream.next()).await.unwrap().unwrap()));
    drop(stream);
    got.extend(drain(&mut client).await.concat());
    assert_eq!(got, span(0..2000));
}

#[tokio::test]
async fn a_waiting_stream_ends_when_unassigned_and_fails_when_the_client_goes() {
    let cluster = cluster(2);
    let client = connect(&cluster, all()).await;
    let [unassigned, orphaned] = [0, 1].map(|index| {
        let mut stream = client.split(&part(index)).unwrap();
        tokio::spawn(async move {
            let first = stream.next().await.map(|chunk| chunk.is_some()).map_err(|e| e.kind());
            (first, stream.next().await.unwrap().is_some())
        })
    });
    cluster.until_waiting_fetches(1).await;
    client.unassign(&part(0)).unwrap();
    assert_eq!(soon(unassigned).await.unwrap(), (Ok(false), false));
    drop(client);
    assert_eq!(soon(orphaned).await.unwrap(), (Err(ErrorKind::Closed), false));
}

#[tokio::test]
async fn one_poll_passes_over_queued_news_to_the_records_behind_it() {
    let cluster = cluster(2);
    let mut client = connect_with(&cluster, all().start(Offset(9)), |it| {
        it.fetch.reset_policy = ResetPolicy::Earliest;
    })
    .await;
    let (control, mut stream) = (client.control().clone(), client.split(&part(1)).unwrap());
    for (index, reader) in
        [&mut client as &mut (dyn Stream<Item = _> + Unpin), &mut stream].into_iter().enumerate()
    {
        let (partition, mut reader) = (part(index as i32), Pin::new(reader));
        let woken = Arc::new(Flag::default());
        let waker = Waker::from(woken.clone());
        let mut poll = || reader.as_mut().poll_next(&mut Context::from_waker(&waker));

        // A reset is queued. The poll that passes over it must leave its waker behind.
        until(|| control.position(&partition) == Some(Offset(0))).await;
        assert!(poll().is_pending());
        fill(&cluster, index as i32, 1);
        until(|| control.lag(&partition) == Some(1)).await;
        assert!(woken.0.load(Ordering::Relaxed));
        assert!(matches!(poll(), Poll::Ready(Some(Ok(_)))));
    }
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

//! One budget, and the ways in which it could deadlock.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use klamm_fetch::{Chunk, ErrorKind, FetchClient, Stop};
use klamm_testkit::{ApiKey, BatchOptions, Cluster, Codec};
use tokio::time::Instant;

use crate::support::*;

const MIB: usize = 1 << 20;

fn tight(setup: &mut Setup) {
    setup.fetch.memory = MIB;
}

/// Keeps every chunk until a reply has to wait in the socket.
async fn hoard(client: &mut FetchClient) -> Vec<Chunk> {
    let (mut held, control) = (Vec::new(), client.control().clone());
    until(|| {
        let mut cx = Context::from_waker(Waker::noop());
        while let Poll::Ready(chunk) = pin!(client.next()).poll(&mut cx) {
            held.push(chunk.unwrap().unwrap());
        }
        control.stats().awaits_memory
    })
    .await;
    held
}

#[tokio::test]
async fn a_compressible_backlog_on_100_partitions_and_3_brokers_stays_in_the_budget() {
    let cluster = cluster_of(Cluster::builder().brokers(3), 100);
    for partition in (0..100).cycle().take(400) {
        fill_with(&cluster, partition, BatchOptions::default().codec(Codec::Zstd), 2, 25_000);
    }
    let mut client = connect_with(&cluster, to_end(), tight).await;
    assert_eq!(drain(&mut client).await, vec![span(0..8); 100]);
    let budget = client.control().stats().budget;
    assert!(budget.peak <= MIB && budget.in_use + budget.idle <= MIB, "{budget:?}");
}

#[tokio::test]
async fn fetch_sizes_follow_the_budget_and_a_large_one_is_not_filled() {
    for (memory, most) in [(MIB, MIB / 4), (1024 * MIB, 4 * MIB)] {
        let cluster = cluster(8);
        (0..8).for_each(|partition| backlog(&cluster, partition, 300));
        let mut client = connect_with(&cluster, to_end(), |it| it.fetch.memory = memory).await;
        assert_eq!(drain(&mut client).await, vec![span(0..3000); 8]);
        assert!(fetches(&cluster).iter().all(|fetch| fetch.max_bytes as usize <= most));
        assert!(client.control().stats().budget.peak <= 3 * most);
    }
}

#[tokio::test]
async fn replies_and_batches_that_can_never_fit_get_through_one_at_a_time() {
    let cluster = cluster_of(Cluster::builder().brokers(3), 3);
    for partition in 0..3 {
        for codec in [Codec::None, Codec::Lz4] {
            fill_with(&cluster, partition, BatchOptions::default().codec(codec), 40, 50_000);
        }
    }
    let mut client = connect_with(&cluster, to_end(), tight).await;
    assert_eq!(drain(&mut client).await, vec![span(0..80); 3]);
    let budget = client.control().stats().budget;
    assert!((2_000_000..MIB + 2 * 2_200_000).contains(&budget.peak), "{budget:?}");
    assert_eq!(budget.overdrawn, 0);
}

#[tokio::test]
async fn holding_the_whole_budget_is_backpressure_and_after_30_s_an_error() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 300);
    let mut client = connect_with(&cluster, to_end(), |it| {
        tight(it);
        it.cluster.request_timeout = Duration::from_secs(20);
    })
    .await;
    let held = hoard(&mut client).await;
    // A chunk pins its reply, and a copy does not.
    let copies: Vec<_> = held.iter().flatten().map(|record| record.into_owned()).collect();

    tokio::time::pause();
    let start = Instant::now();
    let error = client.next().await.unwrap_err();
    assert_eq!((error.kind(), error.partition()), (ErrorKind::MemoryHeld, None));
    assert!((30..33).contains(&start.elapsed().as_secs()), "{:?}", start.elapsed());
    tokio::time::resume();

    drop(held);
    let mut got: Vec<_> = copies.iter().map(|copy| copy.as_record().offset().0).collect();
    got.extend(drain(&mut client).await.concat());
    assert_eq!(got, span(0..3000));
    // The reply waited in the socket for longer than the request timeout.
    assert_eq!(client.control().stats().retries, 0);
}

/// Gives each of 20 partitions records in a reply of its own that is mostly partition 0's.
async fn pin_replies(cluster: &Cluster, client: &mut FetchClient, mut stall: impl FnMut(i32)) {
    for partition in 1..=20 {
        let held = cluster.on_next(ApiKey::FETCH).hold();
        held.until_held().await;
        fill(cluster, partition, 1);
        backlog(cluster, 0, 15);
        held.release();
        let control = client.control().clone();
        let mut next = pin!(take(client, 150));
        let arrived = until(|| control.lag(&part(partition)) == Some(1));
        // The client's reader waits meanwhile, as one that is short of memory would.
        tokio::select! {
            biased;
            () = arrived => stall(partition),
            _ = &mut next => panic!("partition 0 came alone"),
        }
        assert_eq!(next.await.len(), 150);
    }
}

#[tokio::test]
async fn paused_partitions_give_up_their_replies_under_pressure() {
    let cluster = cluster(21);
    let mut client = connect_with(&cluster, all(), tight).await;
    let control = client.control().clone();
    let mut streams: Vec<_> = (1..=20).map(|index| client.split(&part(index)).unwrap()).collect();
    pin_replies(&cluster, &mut client, |index| control.pause(&part(index)).unwrap()).await;
    for stream in &mut streams {
        control.resume(stream.partition()).unwrap();
        assert_eq!(offsets(&soon(stream.next()).await.unwrap().unwrap()).collect::<Vec<_>>(), [0]);
    }
    assert!(control.stats().budget.peak <= MIB);
}

#[tokio::test]
async fn stalled_streams_give_up_their_replies_under_pressure() {
    let cluster = cluster(21);
    let mut client = connect_with(&cluster, all(), tight).await;
    let mut streams: Vec<_> = (1..=20).map(|index| client.split(&part(index)).unwrap()).collect();
    pin_replies(&cluster, &mut client, |_| {}).await;
    for stream in &mut streams {
        assert_eq!(offsets(&soon(stream.next()).await.unwrap().unwrap()).collect::<Vec<_>>(), [0]);
    }
    assert!(client.control().stats().budget.peak <= MIB);
}

#[tokio::test]
async fn an_idle_client_gives_its_buffers_back() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 300);
    let mut client = connect(&cluster, all().stop(Stop::CaughtUp)).await;
    drain(&mut client).await;
    assert!(client.control().stats().budget.idle > MIB);
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(12)).await;
    let budget = client.control().stats().budget;
    assert_eq!((budget.in_use, budget.idle), (0, 0));
}

#[tokio::test]
async fn a_client_that_is_not_polled_does_not_starve_its_streams() {
    let cluster = cluster(2);
    let client = connect_with(&cluster, all(), tight).await;
    let mut stream = client.split(&part(1)).unwrap();
    // Each takes the one overdraft.
    fill_with(&cluster, 0, BatchOptions::default(), 18, 50_000);
    until(|| {
        client.control().lag(&part(0)) == Some(18) && client.control().stats().budget.overdrawn > 0
    })
    .await;
    fill_with(&cluster, 1, BatchOptions::default(), 18, 50_000);
    assert_eq!(soon(stream.next()).await.unwrap().unwrap().len(), 18);
}

//! How many partitions a fetch names, and how much it asks of them.

use std::collections::BTreeSet;
use std::time::Duration;

use klamm_fetch::FetchClient;
use klamm_testkit::{ApiKey, Cluster};

use crate::support::*;

#[tokio::test]
async fn partitions_that_are_behind_take_turns_and_those_that_are_not_are_always_named() {
    let cluster = cluster(61);
    (0..60).for_each(|partition| backlog(&cluster, partition, 6));
    let mut client = connect_with(&cluster, all(), |it| {
        (it.fetch.fetch_max_bytes, it.fetch.partition_max_bytes) = (Some(63_000), Some(21_000));
    })
    .await;
    let mut first_round = Vec::new();
    while first_round.len() < 60 {
        let chunk = soon(client.next()).await.unwrap().unwrap();
        assert!(offsets(&chunk).all(|offset| offset < 40), "one has run two turns ahead");
        first_round.extend(offsets(&chunk).find(|offset| *offset == 0));
    }
    let (mut session, mut sizes) = (BTreeSet::new(), Vec::new());
    for fetch in fetches(&cluster) {
        session.extend(fetch.partitions.iter().map(|it| it.partition.0));
        fetch.forgotten.iter().for_each(|(_, partition)| _ = session.remove(&partition.0));
        assert!(session.contains(&60));
        sizes.push(session.len());
    }
    assert!(sizes.len() >= 20 && sizes[1..].iter().all(|size| *size <= 8), "{sizes:?}");
}

/// Reads until each of `partitions` has given its first record. `between` runs before each chunk.
async fn assert_even_turns(
    client: &mut FetchClient,
    partitions: impl IntoIterator<Item = i32>,
    mut between: impl AsyncFnMut(),
) {
    let mut unserved = BTreeSet::from_iter(partitions);
    while !unserved.is_empty() {
        between().await;
        let chunk = soon(client.next()).await.unwrap().unwrap();
        assert!(offsets(&chunk).all(|it| it < 60), "{unserved:?} have missed three turns");
        unserved.remove(&chunk.partition().0);
    }
}

#[tokio::test]
async fn fetches_for_a_stream_alone_cost_the_others_no_turn() {
    for session_slots in [10, 0] {
        let cluster = cluster_of(Cluster::builder().session_slots(session_slots), 25);
        backlog(&cluster, 0, 1500);
        (1..25).for_each(|partition| backlog(&cluster, partition, 10));
        let mut client = connect_with(&cluster, all(), |it| {
            (it.fetch.fetch_max_bytes, it.fetch.partition_max_bytes) = (Some(42_000), Some(21_000));
        })
        .await;
        let mut stream = client.split(&part(0)).unwrap();
        let outrun = async || {
            for _ in 0..4 {
                soon(stream.next()).await.unwrap();
            }
        };
        assert_even_turns(&mut client, 1..25, outrun).await;
    }
}

#[tokio::test]
async fn a_run_of_finished_partitions_does_not_stop_the_turns() {
    let cluster = cluster(200);
    let behind = || (0..6).chain(194..200);
    behind().for_each(|partition| backlog(&cluster, partition, 10));
    let mut client = connect_with(&cluster, to_end(), |it| {
        (it.fetch.fetch_max_bytes, it.fetch.partition_max_bytes) = (Some(42_000), Some(21_000));
    })
    .await;
    assert_even_turns(&mut client, behind(), async || {}).await;
}

#[tokio::test]
async fn a_distant_broker_is_asked_for_more_unless_the_size_is_set_or_chunks_are_kept() {
    for (set, keeps, mebibytes) in
        [(None, false, [1, 16, 16]), (None, true, [1, 16, 1]), (Some(1 << 20), false, [1, 1, 1])]
    {
        let cluster = cluster(1);
        backlog(&cluster, 0, 300);
        // The first connection is for metadata.
        cluster.on_next(ApiKey::API_VERSIONS).edit_reply(|_| {});
        let apis = [ApiKey::API_VERSIONS, ApiKey::LIST_OFFSETS, ApiKey::FETCH, ApiKey::FETCH];
        let holds = apis.map(|api| cluster.on_next(api).hold());
        let mut client =
            connect_with(&cluster, all(), |it| it.fetch.partition_max_bytes = set).await;
        let mut kept = Vec::new();
        for hold in holds {
            hold.until_held().await;
            let fetched = fetches(&cluster).last().map_or(0, |it| it.partitions[0].offset.0 as u64);
            while client.control().stats().records < fetched {
                kept.extend(soon(client.next()).await.unwrap().filter(|_| keeps));
            }
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(4)).await;
            tokio::time::resume();
            hold.release();
        }
        take(&mut client, 1).await;
        cluster.until_requests(ApiKey::FETCH, 3).await;
        let sizes = fetches(&cluster).into_iter().map(|fetch| fetch.partitions[0].max_bytes >> 20);
        assert_eq!(Vec::from_iter(sizes.take(3)), mebibytes);
    }
}

//! How many partitions a fetch names, and how much it asks of them.

use std::time::Duration;

use klamm_testkit::ApiKey;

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
    let asked = fetches(&cluster);
    assert!(asked.len() >= 20 && asked[1..].iter().all(|fetch| fetch.partitions.len() <= 7));
    let mut forgotten = asked.iter().flat_map(|fetch| &fetch.forgotten);
    assert!(forgotten.all(|(_, partition)| partition.0 != 60));
}

#[tokio::test]
async fn a_distant_broker_is_asked_for_more_unless_the_sizes_are_set() {
    for set in [None, Some(1 << 20)] {
        let cluster = cluster(1);
        backlog(&cluster, 0, 400);
        let apis = [ApiKey::LIST_OFFSETS, ApiKey::FETCH, ApiKey::FETCH];
        let holds = apis.map(|api| cluster.on_next(api).hold());
        let mut client =
            connect_with(&cluster, all(), |it| it.fetch.partition_max_bytes = set).await;
        for hold in holds {
            hold.until_held().await;
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(2)).await;
            tokio::time::resume();
            hold.release();
        }
        assert_eq!(take(&mut client, 4000).await, span(0..4000));
        let sizes = fetches(&cluster).into_iter().map(|fetch| fetch.partitions[0].max_bytes);
        assert_eq!(
            Vec::from_iter(sizes.take(2)),
            [1 << 20, if set.is_some() { 1 << 20 } else { 4 << 20 }]
        );
    }
}

//! Topics whose values are their offsets, and readers that check so.

use std::ops::Range;
use std::time::{Duration, Instant};

use klamm_cluster::{Address, Backoff};
use klamm_fetch::{
    Assignment, Chunk, Error, Event, FetchClient, Offset, ResetCause, Settings, Start, Stop,
    TopicPartition,
};
use klamm_records::{BatchBuilder, Compressor};
use klamm_testkit::{ApiKey, BatchOptions, Cluster, ClusterBuilder, LoggedFetch, NewRecord};

pub(crate) const TOPIC: &str = "orders";
/// Only a failing test waits this long.
const GIVE_UP: Duration = Duration::from_secs(60);

pub(crate) fn part(index: i32) -> TopicPartition {
    TopicPartition::new(TOPIC, index)
}

pub(crate) fn cluster(partitions: usize) -> Cluster {
    cluster_of(Cluster::builder(), partitions)
}

pub(crate) fn cluster_of(builder: ClusterBuilder, partitions: usize) -> Cluster {
    let cluster = builder.start().unwrap();
    cluster.create_topic(TOPIC, partitions);
    cluster
}

/// Appends one batch of values that are `width` bytes long.
pub(crate) fn fill_with(
    cluster: &Cluster,
    partition: i32,
    options: BatchOptions,
    count: i64,
    width: usize,
) {
    let start = cluster.end_offset(TOPIC, partition).0;
    let values = (start..start + count).map(|offset| format!("{offset:width$}"));
    cluster.append_with(TOPIC, partition, options, values);
}

pub(crate) fn fill(cluster: &Cluster, partition: i32, count: i64) {
    fill_with(cluster, partition, BatchOptions::default(), count, 1);
}

/// Appends batches of ten records and about 10 KB each.
pub(crate) fn backlog(cluster: &Cluster, partition: i32, batches: usize) {
    (0..batches).for_each(|_| fill_with(cluster, partition, BatchOptions::default(), 10, 1000));
}

/// A batch that covers `range` and holds only `kept`, as compaction leaves it.
pub(crate) fn compacted(range: Range<i64>, kept: &[i64]) -> Vec<u8> {
    let mut builder = BatchBuilder::new(BatchOptions::default().base_offset(Offset(range.start)));
    for offset in kept {
        builder.skip_to(Offset(*offset)).unwrap();
        builder.push(NewRecord::new().value(&offset.to_string())).unwrap();
    }
    builder.skip_to(Offset(range.end)).unwrap();
    let mut bytes = Vec::new();
    builder.finish(&mut Compressor::new(), &mut bytes).unwrap();
    bytes
}

pub(crate) fn all() -> Assignment {
    Assignment::topic(TOPIC).start(Start::Beginning)
}

pub(crate) fn to_end() -> Assignment {
    all().stop(Stop::End)
}

/// Settings to adjust, with short waits so that faults pass quickly.
pub(crate) struct Setup {
    pub(crate) cluster: klamm_cluster::Settings,
    pub(crate) fetch: Settings,
}

pub(crate) async fn connect(brokers: &Cluster, assignment: Assignment) -> FetchClient {
    connect_with(brokers, assignment, |_| {}).await
}

pub(crate) async fn connect_with(
    brokers: &Cluster,
    assignment: Assignment,
    adjust: impl FnOnce(&mut Setup),
) -> FetchClient {
    let mut cluster =
        klamm_cluster::Settings::new(Address::parse_list(&brokers.bootstrap()).unwrap());
    cluster.retry_backoff = Backoff::new(Duration::from_millis(2), Duration::from_millis(20));
    cluster.reconnect_backoff = cluster.retry_backoff;
    let mut setup = Setup { cluster, fetch: Settings::default() };
    setup.fetch.fetch_max_wait = Duration::from_millis(20);
    adjust(&mut setup);
    let cluster = klamm_cluster::Cluster::connect(setup.cluster).await.unwrap();
    let client = FetchClient::new(cluster, setup.fetch);
    client.assign([assignment]).await.unwrap();
    client
}

/// Makes a long poll outlast the test, so that waiting for one fails it.
pub(crate) fn endless_polls(setup: &mut Setup) {
    setup.fetch.fetch_max_wait = 10 * GIVE_UP;
}

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(GIVE_UP, future).await.expect("it never happened")
}

/// Lets the client's tasks run until `condition` holds.
pub(crate) async fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < GIVE_UP, "it never happened");
        tokio::task::yield_now().await;
        std::thread::yield_now();
    }
}

pub(crate) fn offsets(chunk: &Chunk) -> impl Iterator<Item = i64> {
    chunk.iter().map(|record| {
        let value = str::from_utf8(record.value().unwrap()).unwrap();
        assert_eq!(value.trim().parse(), Ok(record.offset().0));
        record.offset().0
    })
}

/// The offsets of the next chunks, until there are at least `count`.
pub(crate) async fn take(client: &mut FetchClient, count: usize) -> Vec<i64> {
    let mut got = Vec::new();
    while got.len() < count {
        got.extend(offsets(&soon(client.next()).await.unwrap().unwrap()));
    }
    got
}

/// Each partition's offsets, up to the end of a bounded read.
pub(crate) async fn drain(client: &mut FetchClient) -> Vec<Vec<i64>> {
    let mut got = vec![Vec::new(); client.control().statuses().len()];
    while let Some(chunk) = soon(client.next()).await.unwrap() {
        got[chunk.partition().0 as usize].extend(offsets(&chunk));
    }
    got
}

/// The next event that is neither records nor the end of a partition. No records may come first.
pub(crate) async fn news(client: &mut FetchClient) -> Result<Event, Error> {
    loop {
        match soon(client.next_event()).await?.unwrap() {
            Event::EndOfPartition { .. } => {}
            Event::Chunk(chunk) => panic!("{chunk:?} came first"),
            event => return Ok(event),
        }
    }
}

pub(crate) async fn reset(client: &mut FetchClient) -> (ResetCause, i64, i64) {
    match news(client).await.unwrap() {
        Event::Reset { cause, from, to, .. } => (cause, from.0, to.0),
        other => panic!("{other:?} is no reset"),
    }
}

pub(crate) fn span(range: Range<i64>) -> Vec<i64> {
    range.collect()
}

pub(crate) fn fetches(cluster: &Cluster) -> Vec<LoggedFetch> {
    cluster.requests(ApiKey::FETCH).into_iter().filter_map(|request| request.fetch).collect()
}

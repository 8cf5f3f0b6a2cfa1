//! A group with short waits, topics whose values are their offsets, and ways to drive a consumer.

use std::future::IntoFuture;
use std::pin::pin;
use std::time::Duration;

use klamm::{
    Assignor, Backoff, Chunk, Consumer, ConsumerBuilder, Error, Event, ResetPolicy, TopicPartition,
};
use klamm_testkit::{ApiKey, Cluster, ClusterBuilder};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

pub(crate) const GROUP: &str = "billing";
pub(crate) const TOPIC: &str = "orders";
/// Only a failing test waits this long.
pub(crate) const GIVE_UP: Duration = Duration::from_secs(60);
/// A timer that must not be what makes a test pass.
pub(crate) const NEVER: Duration = Duration::from_secs(600);
pub(crate) const BRIEF: Duration = Duration::from_millis(10);

pub(crate) fn part(index: i32) -> TopicPartition {
    TopicPartition::new(TOPIC, index)
}

pub(crate) fn cluster(partitions: usize) -> Cluster {
    cluster_of(Cluster::builder(), partitions)
}

pub(crate) fn cluster_of(builder: ClusterBuilder, partitions: usize) -> Cluster {
    let cluster = builder.session_timeouts(Duration::from_millis(200), NEVER).start().unwrap();
    cluster.create_topic(TOPIC, partitions);
    cluster
}

pub(crate) fn fill(cluster: &Cluster, partition: i32, count: i64) {
    let start = cluster.end_offset(TOPIC, partition).0;
    cluster.append(TOPIC, partition, (start..start + count).map(|offset| offset.to_string()));
}

pub(crate) fn committed(cluster: &Cluster, partition: i32) -> Option<i64> {
    cluster.committed(GROUP, TOPIC, partition).map(|offset| offset.0)
}

pub(crate) fn history(cluster: &Cluster) -> Vec<i64> {
    cluster.commit_history(GROUP).iter().map(|commit| commit.offset.0).collect()
}

/// In the group, but neither subscribed nor assigned. Each batch is a chunk of its own.
pub(crate) fn in_group(cluster: &Cluster) -> ConsumerBuilder {
    let backoff = Backoff::new(Duration::from_millis(2), Duration::from_millis(20));
    Consumer::builder(cluster.bootstrap())
        .group(GROUP)
        .reset_policy(ResetPolicy::Earliest)
        .retry_backoff(backoff)
        .reconnect_backoff(backoff)
        .fetch_max_wait(BRIEF)
        .partition_max_bytes(1)
        .session_timeout(NEVER)
        .max_poll_interval(NEVER)
        .revoke_timeout(NEVER)
        .heartbeat_interval(BRIEF)
        .commit_interval(BRIEF)
}

pub(crate) fn eager(cluster: &Cluster) -> ConsumerBuilder {
    in_group(cluster).subscribe([TOPIC])
}

pub(crate) fn cooperative(cluster: &Cluster) -> ConsumerBuilder {
    eager(cluster).assignors([Assignor::CooperativeSticky])
}

pub(crate) async fn soon<T>(future: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(GIVE_UP, future).await.expect("it never happened")
}

/// Lets the consumer's own tasks run for some heartbeats, and so for as many commit intervals.
pub(crate) async fn some_heartbeats(cluster: &Cluster) {
    let count = cluster.request_count(ApiKey::HEARTBEAT);
    soon(cluster.until_requests(ApiKey::HEARTBEAT, count + 10)).await;
}

/// The next event that is not the end of a partition.
pub(crate) async fn event(consumer: &mut Consumer) -> Result<Event, Error> {
    loop {
        match soon(consumer.next_event()).await?.expect("the consumer has ended") {
            Event::EndOfPartition { .. } => {}
            event => return Ok(event),
        }
    }
}

/// The next event, in words.
pub(crate) async fn told(consumer: &mut Consumer) -> String {
    describe(&event(consumer).await.unwrap())
}

pub(crate) fn describe(event: &Event) -> String {
    match event {
        Event::Chunk(chunk) => format!("{} {:?}", chunk.topic_partition(), span(chunk)),
        Event::Assigned { partitions, .. } => format!("assigned {partitions:?}"),
        Event::Revoking { partitions, .. } => format!("revoking {partitions:?}"),
        Event::Revoked { partitions, .. } => format!("revoked {partitions:?}"),
        Event::Lost { partitions, .. } => format!("lost {partitions:?}"),
        Event::CommitStalled { partition, offset, .. } => {
            format!("{partition} stalled at {offset}")
        }
        Event::Reset { from, to, cause, .. } => format!("{cause:?} from {from} to {to}"),
        other => format!("{other:?}"),
    }
}

pub(crate) async fn chunk(consumer: &mut Consumer) -> Chunk {
    soon(consumer.next()).await.unwrap().unwrap()
}

/// The offsets of the first record and after the last.
pub(crate) fn span(chunk: &Chunk) -> std::ops::Range<i64> {
    chunk.iter().next().unwrap().offset().0..chunk.iter().last().unwrap().offset().0 + 1
}

/// Polls the consumer, and marks nothing, until `future` is done. Returns its events in words.
pub(crate) async fn polling(consumer: &mut Consumer, future: impl IntoFuture) -> Vec<String> {
    let (mut future, mut events) = (pin!(soon(future)), Vec::new());
    loop {
        tokio::select! {
            biased;
            event = told(consumer) => events.push(event),
            _ = &mut future => return events,
        }
    }
}

/// A member that marks everything, on a task of its own.
pub(crate) struct Peer {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Vec<(TopicPartition, i64)>>,
}

impl Peer {
    pub(crate) async fn spawn(builder: ConsumerBuilder) -> Self {
        let (mut consumer, (stop, mut stopped)) =
            (builder.connect().await.unwrap(), oneshot::channel());
        let task = tokio::spawn(async move {
            let mut seen = Vec::new();
            loop {
                let chunk = tokio::select! {
                    chunk = consumer.next() => chunk.unwrap().unwrap(),
                    _ = &mut stopped => break,
                };
                seen.extend(
                    chunk.iter().map(|it| (chunk.topic_partition().clone(), it.offset().0)),
                );
                consumer.mark_done(chunk.position());
            }
            consumer.close(GIVE_UP).await.unwrap();
            seen
        });
        Self { stop, task }
    }

    /// Closes it, and returns every record that it got.
    pub(crate) async fn close(self) -> Vec<(TopicPartition, i64)> {
        drop(self.stop);
        soon(self.task).await.unwrap()
    }
}

//! The consumer that applications hold.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use klamm_fetch::FetchClient;

use crate::{
    Assignment, Chunk, ConsumerBuilder, Control, Error, Event, Offset, PartitionStream, Start,
    Stats, Stream, TopicPartition,
};

/// Reads assigned partitions, fetching ahead of the application and inside one memory budget.
///
/// Network and leader faults are retried without limit and logged through `tracing`. Dropping a
/// consumer never blocks, and releases its tasks, sockets and buffers.
#[derive(Debug)]
pub struct Consumer {
    client: FetchClient,
}

impl Consumer {
    /// Starts setting up a consumer. `bootstrap` is one or more `host:port`, separated by commas.
    ///
    /// A prefix such as `SSL://` turns on TLS with the system's roots.
    pub fn builder(bootstrap: impl AsRef<str>) -> ConsumerBuilder {
        ConsumerBuilder::new(bootstrap.as_ref())
    }

    pub(crate) fn new(client: FetchClient) -> Self {
        Self { client }
    }

    /// The next records of any partition that has no stream of its own. They are checked and
    /// inflated here, on the caller's thread.
    ///
    /// It is `None` once every assigned partition has reached its [`Stop`](crate::Stop), and so also
    /// when nothing is assigned. It can be called again after an error, and after `None`.
    ///
    /// Cancel safe: positions move only as records are returned, so a dropped call skips nothing.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        self.client.next().await
    }

    /// As [`next`](Self::next), with news such as the end of a partition among the records.
    /// Cancel safe.
    pub async fn next_event(&mut self) -> Result<Option<Event>, Error> {
        self.client.next_event().await
    }

    /// Adds topics or partitions to what is read. One that is assigned already starts anew.
    ///
    /// It asks the cluster first, and fails if a topic or partition does not exist or no broker
    /// answers. Cancel safe: either all are assigned or none is.
    pub async fn assign(
        &self,
        assignments: impl IntoIterator<Item = impl Into<Assignment>>,
    ) -> Result<(), Error> {
        self.client.assign(assignments).await
    }

    /// Stops reading a partition. Nothing more of it is delivered, and its stream ends.
    pub fn unassign(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.client.unassign(partition)
    }

    /// The assigned partitions, by topic and index.
    pub fn assignment(&self) -> Vec<TopicPartition> {
        self.control().partitions().into_iter().map(|status| status.partition).collect()
    }

    /// Gives a partition a stream of its own, from its present position on, to be read on another
    /// task. The consumer has to stay alive for it, but need not be polled.
    pub fn split(&self, partition: &TopicPartition) -> Result<PartitionStream, Error> {
        self.client.split(partition)
    }

    /// Moves a partition. See [`Control::seek`].
    pub fn seek(&self, partition: &TopicPartition, start: impl Into<Start>) -> Result<(), Error> {
        self.control().seek(partition, start)
    }

    /// Stops fetching and delivering a partition. See [`Control::pause`].
    pub fn pause(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.control().pause(partition)
    }

    /// Carries on from the partition's position. See [`Control::resume`].
    pub fn resume(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.control().resume(partition)
    }

    /// The offset after the last that was delivered, if the partition is assigned and has one yet.
    pub fn position(&self, partition: &TopicPartition) -> Option<Offset> {
        self.control().position(partition)
    }

    /// How many offsets the partition is behind, as of its last fetch.
    pub fn lag(&self, partition: &TopicPartition) -> Option<u64> {
        self.control().lag(partition)
    }

    /// The consumer's counters and memory use.
    pub fn stats(&self) -> Stats {
        self.control().stats()
    }

    /// The handle that seeks, pauses and reports watermarks. Clone it to use it from other tasks.
    pub fn control(&self) -> &Control {
        self.client.control()
    }

    /// Takes leave of the brokers and waits until the consumer's tasks have ended, for `patience`
    /// at most.
    ///
    /// Cancel safe: cancelling it, like running out of time, is the same as dropping the consumer.
    pub async fn close(self, patience: Duration) {
        self.client.close(patience).await;
    }
}

impl Stream for Consumer {
    type Item = Result<Chunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Pin::new(&mut self.client).poll_next(cx)
    }
}

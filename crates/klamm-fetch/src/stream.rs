//! Reading one partition on a task of its own.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;
use klamm_chunk::{Chunk, TopicPartition};

use crate::machine::Reader;
use crate::{Control, Error, ErrorKind, Event};

/// The records of one partition, in order. Checking and inflating run wherever it is polled, so
/// several streams use several cores.
///
/// It ends when its partition finishes or is unassigned. If the client closes first, it returns one
/// [`ErrorKind::Closed`] and then ends. Dropping it gives the partition back to the client, at the
/// position that it has reached.
#[derive(Debug)]
pub struct PartitionStream {
    control: Control,
    partition: TopicPartition,
    reader: Reader,
    closed: bool,
}

impl PartitionStream {
    pub(crate) fn new(control: Control, partition: TopicPartition, reader: Reader) -> Self {
        Self { control, partition, reader, closed: false }
    }

    /// The partition.
    pub fn partition(&self) -> &TopicPartition {
        &self.partition
    }

    /// The client's handle, to seek or pause with.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// The next records, or `None` at the end. It can be called again after an error.
    ///
    /// Cancel safe: the position moves only as records are returned.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await.transpose()
    }

    /// As [`next`](Self::next), with the partition's news among the records. Cancel safe.
    pub async fn next_event(&mut self) -> Result<Option<Event>, Error> {
        poll_fn(|cx| self.poll_event(cx)).await.transpose()
    }

    /// Polls for what [`next_event`](Self::next_event) returns.
    pub fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<Event, Error>>> {
        let event = ready!(self.control.0.poll_event(self.reader, cx));
        Poll::Ready(self.fuse(event))
    }

    fn fuse<T>(&mut self, item: Option<Result<T, Error>>) -> Option<Result<T, Error>> {
        let closed = matches!(&item, Some(Err(error)) if error.kind() == ErrorKind::Closed);
        item.filter(|_| !std::mem::replace(&mut self.closed, closed))
    }
}

impl Stream for PartitionStream {
    type Item = Result<Chunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let chunk = ready!(self.control.0.poll_chunk(self.reader, cx));
        Poll::Ready(self.fuse(chunk))
    }
}

impl Drop for PartitionStream {
    fn drop(&mut self) {
        self.control.0.lock().close_stream(self.reader);
    }
}

//! Reading one partition on a task of its own.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use klamm_group::Group;

use crate::event::{Polled, only_chunks};
use crate::{Chunk, Control, Error, Event, Position, Stream, TopicPartition};

/// The records of one partition, in order. Checking and inflating run wherever it is polled, so
/// several streams use several cores.
///
/// It ends when its partition finishes, or is revoked, lost or unassigned. If the consumer closes
/// first, it may return one [`ErrorKind::Closed`](crate::ErrorKind::Closed) before it ends. Dropping
/// it gives the partition back to the consumer, at the position that it has reached.
#[derive(Debug)]
pub struct PartitionStream {
    pub(crate) inner: klamm_fetch::PartitionStream,
    pub(crate) control: Control,
}

impl PartitionStream {
    /// The next records, or `None` at the end. It can be called again after an error.
    ///
    /// Cancel safe: the position moves only as records are returned.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        poll_fn(|cx| only_chunks(|| self.poll_event(cx))).await.transpose()
    }

    /// As [`next`](Self::next), with the partition's news among the records. The group's events go to
    /// the consumer. Cancel safe.
    pub async fn next_event(&mut self) -> Result<Option<Event>, Error> {
        poll_fn(|cx| self.poll_event(cx)).await.transpose()
    }

    /// Marks records as done. See [`Control::mark_done`].
    pub fn mark_done(&self, position: Position) -> bool {
        self.control.mark_done(position)
    }

    /// The partition.
    pub fn partition(&self) -> &TopicPartition {
        self.inner.partition()
    }

    /// The consumer's handle, to seek, pause or commit with.
    pub fn control(&self) -> &Control {
        &self.control
    }

    fn poll_event(&mut self, cx: &mut Context<'_>) -> Polled<Event> {
        self.control.group.iter().for_each(Group::check_session);
        loop {
            let Some(event) = ready!(self.inner.poll_event(cx)) else { return Poll::Ready(None) };
            if let Some(event) = event.map(Event::of_fetch).transpose() {
                return Poll::Ready(Some(event.map_err(Error::from)));
            }
        }
    }
}

impl Stream for PartitionStream {
    type Item = Result<Chunk, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        only_chunks(|| self.poll_event(cx))
    }
}

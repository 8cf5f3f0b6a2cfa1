//! The order in which the client's own reader visits the partitions that have no stream.
//!
//! It is the order of arrival, so replies are used up, and their buffers freed, oldest first.

use std::collections::VecDeque;
use std::time::Instant;

use klamm_chunk::TopicPartition;

use super::link::LinkId;
use super::partition::Partition;
use super::seat::Seat;
use super::topics::Key;
use crate::Error;

/// Counts replies, over all brokers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FrameId(u64);

impl FrameId {
    pub(super) const LAST: Self = Self(u64::MAX);
}

#[derive(Debug)]
pub(super) enum Entry {
    /// The partition may have news, or records from replies up to `frame`. It may well have neither
    /// by now, so nothing has to be taken back after a seek or a pause.
    Visit {
        key: Key,
        frame: FrameId,
        clears_flag: bool,
    },
    /// Everything from one reply lies before this.
    FrameEnd(LinkId),
    Added(TopicPartition),
    Failure(Error),
}

#[derive(Debug)]
pub(super) struct Inbox {
    pub(super) entries: VecDeque<Entry>,
    pub(super) seat: Seat,
    /// Whether any of the reader's partitions may be dormant.
    pub(super) has_dormant: bool,
    newest: FrameId,
}

impl Inbox {
    pub(super) fn new(now: Instant) -> Self {
        let (entries, newest) = (VecDeque::new(), FrameId::default());
        Self { entries, seat: Seat::new(now), has_dormant: false, newest }
    }

    pub(super) fn next_frame(&mut self) -> FrameId {
        self.newest.0 += 1;
        self.newest
    }

    pub(super) fn push(&mut self, entry: Entry) {
        self.entries.push_back(entry);
        self.seat.waker.wake();
    }

    /// Has the partition's reader, whoever that is, look at it.
    pub(super) fn notify(&mut self, key: Key, partition: &mut Partition) {
        if let Some(stream) = &mut partition.stream {
            stream.seat.waker.wake();
        } else if !std::mem::replace(&mut partition.flagged, true) {
            self.push(Entry::Visit { key, frame: self.newest, clears_flag: true });
        } else {
            self.seat.waker.wake();
        }
    }

    /// Tells the partition's reader of a record set from the newest reply.
    pub(super) fn announce(&mut self, key: Key, partition: &mut Partition) {
        match &mut partition.stream {
            Some(stream) => _ = stream.seat.waker.wake(),
            None => self.push(Entry::Visit { key, frame: self.newest, clears_flag: false }),
        }
    }

    /// Makes room for the most that steady reading queues, so that it never allocates.
    pub(super) fn reserve(&mut self, partitions: usize) {
        // For each partition: two sets, a flag, and at worst two frame ends.
        self.entries.reserve((5 * partitions).saturating_sub(self.entries.len()));
    }
}

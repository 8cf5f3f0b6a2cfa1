//! Steering and watching a client from anywhere.

use std::sync::Arc;

use klamm_chunk::{Checkpoint, Generation, Offset, Position, TopicPartition};

use crate::driver::{Shared, now};
use crate::{Error, PartitionStatus, Start, Stats, Stop};

/// A handle that seeks, pauses and reports while another task waits for records.
///
/// It is cheap to clone and does not keep the client alive. No method waits: each takes effect
/// before it returns, and fails only if the partition is not assigned or the client is closed.
#[derive(Clone)]
pub struct Control(pub(crate) Arc<Shared>);

impl Control {
    /// Moves a partition, and drops what it had queued or in flight, and any error that it had.
    ///
    /// An end or a time is looked up in the background. A paused partition stays paused.
    pub fn seek(&self, partition: &TopicPartition, start: impl Into<Start>) -> Result<(), Error> {
        self.0.lock().seek(partition, start.into())
    }

    /// Stops fetching and delivering a partition. Pausing it again changes nothing.
    ///
    /// What it has queued is kept, unless memory runs short; then it is fetched again later.
    pub fn pause(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.0.lock().set_paused(partition, true, now())
    }

    /// Carries on from the partition's position. If it is not paused, nothing changes.
    pub fn resume(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.0.lock().set_paused(partition, false, now())
    }

    /// Marks records as done, which moves [`PartitionStatus::done`] once all before them are too.
    ///
    /// It returns `false`, and changes nothing, for a position from an earlier assignment.
    pub fn mark_done(&self, position: Position) -> bool {
        self.0.lock().mark_done(position)
    }

    /// Marks all the partition's records before `next` that came in `generation` or earlier.
    pub fn mark_before(
        &self,
        partition: &TopicPartition,
        next: Checkpoint,
        generation: Generation,
    ) {
        self.0.lock().mark_before(partition, next, generation);
    }

    /// Whether the position's partition has stayed assigned since, so that a mark on it would count.
    pub fn owns(&self, position: Position) -> bool {
        self.0.lock().owns(position)
    }

    /// The partition of a position, unless that is from an earlier assignment or from before a reset.
    pub fn partition_of(&self, position: Position) -> Option<TopicPartition> {
        self.0.lock().partition_of(position)
    }

    /// Assigns a partition that is known to exist, without waiting for the cluster. Without a start,
    /// the reset policy picks one.
    pub fn add(
        &self,
        partition: &TopicPartition,
        start: Option<Start>,
        stop: Stop,
    ) -> Result<(), Error> {
        self.0.lock().add(partition, start, stop, now())
    }

    /// Ends a partition's delivery and its stream for good, but goes on taking its marks. A seek
    /// then changes nothing.
    pub fn halt(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.0.lock().halt(partition)
    }

    /// Stops reading a partition. Nothing more of it is delivered, and its stream ends.
    pub fn unassign(&self, partition: &TopicPartition) -> Result<(), Error> {
        self.0.lock().unassign(partition)
    }

    /// The offset after the last that was delivered, if the partition is assigned and has one yet.
    pub fn position(&self, partition: &TopicPartition) -> Option<Offset> {
        self.status(partition)?.position
    }

    /// How many offsets the partition is behind, as of its last fetch.
    pub fn lag(&self, partition: &TopicPartition) -> Option<u64> {
        self.status(partition)?.lag
    }

    /// A partition's position, lag and watermarks, if it is assigned.
    pub fn status(&self, partition: &TopicPartition) -> Option<PartitionStatus> {
        self.0.lock().status(partition)
    }

    /// The status of every assigned partition, by topic and index.
    pub fn statuses(&self) -> Vec<PartitionStatus> {
        let mut all: Vec<_> = self.0.lock().statuses().collect();
        all.sort_by(|a, b| a.partition.cmp(&b.partition));
        all
    }

    /// The client's counters and memory use.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }
}

impl std::fmt::Debug for Control {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Control").finish_non_exhaustive()
    }
}

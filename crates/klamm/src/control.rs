//! Marking, committing, steering and watching a consumer from anywhere.

use std::collections::BTreeMap;

use klamm_group::Group;

use crate::{
    Commit, Committed, Error, ErrorKind, Offset, PartitionStatus, Position, Start, Stats,
    TopicPartition,
};

/// A handle for workers and other tasks, to use while the consumer waits for records.
///
/// It is cheap to clone and does not keep the consumer alive. The methods that are not async never
/// wait, and take effect before they return. The async ones retry passing faults for
/// `request.timeout.ms`; a commit that is cancelled may still be stored.
#[derive(Debug, Clone)]
pub struct Control {
    pub(crate) fetch: klamm_fetch::Control,
    pub(crate) group: Option<Group>,
}

impl Control {
    /// Marks records as done. In a group they are committed once all before them are marked too.
    ///
    /// It returns `false`, and changes nothing, if the partition has been revoked, lost or assigned
    /// anew since they were read. They then go to its next owner again. It does not allocate.
    pub fn mark_done(&self, position: Position) -> bool {
        let counts = self.fetch.mark_done(position);
        self.group.iter().for_each(Group::notify_marked);
        counts
    }

    /// Whether a mark on this position would still count. Ask before work that should not be done
    /// twice, if its chunk has waited in a queue.
    pub fn owns(&self, position: Position) -> bool {
        // After a suspension, a worker may wake before the task that would notice the lapse.
        self.group.iter().for_each(Group::check_session);
        self.fetch.owns(position)
    }

    /// Commits what is marked as done, now.
    ///
    /// `Ok` does not mean that every mark is stored: a commit stops at the first record that is not
    /// marked, and a lost partition has none.
    pub async fn commit(&self) -> Result<(), Error> {
        Ok(self.group()?.commit().await?)
    }

    /// Commits these offsets, whatever is marked. A subscribed consumer must own their partitions.
    /// After an error, some of them may have been stored.
    pub async fn commit_offsets(
        &self,
        commits: impl IntoIterator<Item = Commit>,
    ) -> Result<(), Error> {
        Ok(self.group()?.commit_offsets(commits).await?)
    }

    /// Everything that the group has committed, as its coordinator has it.
    pub async fn committed(&self) -> Result<BTreeMap<TopicPartition, Committed>, Error> {
        Ok(self.group()?.committed().await?)
    }

    /// Moves a partition, and drops what it had queued or in flight, and any error that it had.
    ///
    /// An end or a time is looked up in the background. A paused partition stays paused. Commits
    /// follow the seek, but not past records before its target that are still unmarked. A partition
    /// that is being revoked stays where it is.
    pub fn seek(&self, partition: &TopicPartition, start: impl Into<Start>) -> Result<(), Error> {
        Ok(self.fetch.seek(partition, start)?)
    }

    /// Stops fetching and delivering a partition. Pausing it again changes nothing.
    ///
    /// What it has queued is kept, unless memory runs short; then it is fetched again later.
    pub fn pause(&self, partition: &TopicPartition) -> Result<(), Error> {
        Ok(self.fetch.pause(partition)?)
    }

    /// Carries on from the partition's position. If it is not paused, nothing changes.
    pub fn resume(&self, partition: &TopicPartition) -> Result<(), Error> {
        Ok(self.fetch.resume(partition)?)
    }

    /// The offset after the last that was delivered, if the partition is assigned and has one yet.
    pub fn position(&self, partition: &TopicPartition) -> Option<Offset> {
        self.fetch.position(partition)
    }

    /// How many offsets the partition is behind, as of its last fetch.
    pub fn lag(&self, partition: &TopicPartition) -> Option<u64> {
        self.fetch.lag(partition)
    }

    /// A partition's position, marks, lag and watermarks, if it is assigned.
    pub fn status(&self, partition: &TopicPartition) -> Option<PartitionStatus> {
        self.fetch.status(partition)
    }

    /// The status of every assigned partition, by topic and index.
    pub fn statuses(&self) -> Vec<PartitionStatus> {
        self.fetch.statuses()
    }

    /// The consumer's counters and memory use.
    pub fn stats(&self) -> Stats {
        self.fetch.stats()
    }

    pub(crate) fn group(&self) -> Result<&Group, Error> {
        self.group.as_ref().ok_or_else(no_group)
    }
}

pub(crate) fn no_group() -> Error {
    Error::new(ErrorKind::Settings, "subscribing and committing need a group; set group.id")
}

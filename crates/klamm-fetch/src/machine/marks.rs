//! Marks on delivered records, and the end of a partition that waits only for them.

use klamm_chunk::{Checkpoint, Generation, Offset, Position, Progress, TopicPartition};

use super::Fetcher;
use super::partition::{Partition, Phase};
use super::topics::Key;
use crate::{Error, ErrorKind};

impl Fetcher {
    /// Returns whether the position is from a present assignment.
    pub fn mark_done(&mut self, position: Position) -> bool {
        let key = self.tenures.get(&position.tenure()).copied();
        key.is_some_and(|key| self.mark(key, |progress| _ = progress.mark(position)))
    }

    /// Whether the position is from a present assignment.
    pub fn owns(&self, position: Position) -> bool {
        self.tenures.contains_key(&position.tenure())
    }

    /// Marks all that came before `next` in `generation` or earlier.
    pub fn mark_before(&mut self, name: &TopicPartition, next: Checkpoint, generation: Generation) {
        if let Some(key) = self.topics.key(name) {
            self.mark(key, |progress| progress.mark_before(next, generation));
        }
    }

    /// The partition of a position, if that is from a present assignment and not from before a reset.
    pub fn partition_of(&self, position: Position) -> Option<TopicPartition> {
        let partition = self.partitions.get(self.tenures.get(&position.tenure())?)?;
        partition.progress.vouches_for(position).then(|| partition.name.clone())
    }

    /// Ends a partition's delivery for good. Its marks still count until it is unassigned.
    pub fn halt(&mut self, name: &TopicPartition) -> Result<(), Error> {
        let (key, partition) = self.assigned(name)?;
        // A start that is still being looked up leaves no position.
        partition.delivered = partition.position().unwrap_or(Offset::NONE);
        (partition.phase, partition.notice, partition.halted) = (Phase::Finished, None, true);
        self.partitions.entry(key).and_modify(|partition| partition.rewind(&mut self.context));
        self.touch(key);
        Ok(())
    }

    fn mark(&mut self, key: Key, mark: impl FnOnce(&mut Progress)) -> bool {
        let Some(partition) = self.partitions.get_mut(&key) else { return false };
        let was_full = partition.progress.is_full();
        mark(&mut partition.progress);
        if was_full && !partition.progress.is_full() {
            partition.notice.take_if(|notice| {
                notice.as_ref().is_err_and(|error| error.kind() == ErrorKind::TooManyGaps)
            });
            self.touch(key);
        }
        true
    }
}

impl Partition {
    /// The error of a partition that is held up by its gaps.
    pub(super) fn gap_error(&self) -> Option<Error> {
        let first =
            self.progress.checkpoint().filter(|_| self.progress.is_full() && !self.halted)?;
        let cause = format_args!(
            "it is the first of {} separate stretches that are not marked as done; mark every chunk",
            Progress::MAX_GAPS
        );
        Some(Error::in_partition(ErrorKind::TooManyGaps, &self.name, Some(first.offset()), cause))
    }
}

//! The fetch client, as a group's member sees it.

use klamm_group::{Source, Standing};

use crate::{Checkpoint, Generation, Position, Start, Stop, TopicPartition};

/// Its calls fail only once the client is closed or the partition is gone, when they have no work.
pub(crate) struct Fetching {
    pub(crate) control: klamm_fetch::Control,
    pub(crate) stop: Stop,
}

impl Source for Fetching {
    fn start(&mut self, partition: &TopicPartition, from: Option<Checkpoint>) {
        let _ = self.control.add(partition, from.map(Start::Checkpoint), self.stop);
    }

    fn halt(&mut self, partition: &TopicPartition) {
        let _ = self.control.halt(partition);
    }

    fn unassign(&mut self, partition: &TopicPartition) {
        let _ = self.control.unassign(partition);
    }

    fn standing(&self, partition: &TopicPartition) -> Option<Standing> {
        let status = self.control.status(partition)?;
        Some(Standing::new(status.done?, status.generation, status.has_unmarked))
    }

    fn generation(&self, partition: &TopicPartition) -> Option<Generation> {
        self.control.status(partition).map(|status| status.generation)
    }

    fn mark_before(
        &mut self,
        partition: &TopicPartition,
        next: Checkpoint,
        generation: Generation,
    ) {
        self.control.mark_before(partition, next, generation);
    }

    fn partition_of(&self, position: Position) -> Option<TopicPartition> {
        self.control.partition_of(position)
    }

    fn partitions(&self) -> Vec<TopicPartition> {
        self.control.statuses().into_iter().map(|status| status.partition).collect()
    }
}

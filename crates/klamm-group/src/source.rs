//! What a member needs of whatever delivers the records.

use klamm_chunk::{Checkpoint, Generation, Position, TopicPartition};

/// Delivers the records of the partitions that a member holds, and knows which are done.
///
/// The member calls it under its own lock, from any thread. A method must not wait, or call back.
pub trait Source: Send + 'static {
    /// Starts a partition at its committed offset, if it has one.
    fn start(&mut self, partition: &TopicPartition, from: Option<Checkpoint>);

    /// Delivers nothing more of a partition, from now on. Its marks still count.
    fn halt(&mut self, partition: &TopicPartition);

    /// Halts a partition and forgets it.
    fn unassign(&mut self, partition: &TopicPartition);

    /// How far a partition is done, once it has a position.
    fn standing(&self, partition: &TopicPartition) -> Option<Standing>;

    /// The partition's present run. A source that looks up the target of a seek should give it
    /// meanwhile too, or marks can take back an explicit commit from that time.
    fn generation(&self, partition: &TopicPartition) -> Option<Generation> {
        self.standing(partition).map(|standing| standing.generation)
    }

    /// The application has committed `next` itself, so what came before it in `generation` or earlier
    /// needs no mark. Without this, a revocation waits for those marks.
    fn mark_before(
        &mut self,
        _partition: &TopicPartition,
        _next: Checkpoint,
        _generation: Generation,
    ) {
    }

    /// The partition of a position, unless that is from an earlier ownership or from before a reset.
    fn partition_of(&self, position: Position) -> Option<TopicPartition>;

    /// Every partition that it has. Without a subscription, the member commits for these.
    fn partitions(&self) -> Vec<TopicPartition>;
}

/// How far the application has come in one partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    pub(crate) done: Checkpoint,
    pub(crate) generation: Generation,
    pub(crate) has_unmarked: bool,
}

impl Standing {
    /// Everything before `done` is finished, in a run that changes with each seek. `has_unmarked` is
    /// whether records past it have been delivered and still await their marks.
    pub fn new(done: Checkpoint, generation: Generation, has_unmarked: bool) -> Self {
        Self { done, generation, has_unmarked }
    }
}

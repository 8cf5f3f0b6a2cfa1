//! Which of a partition's delivered records the application has finished.

use std::collections::VecDeque;

use klamm_wire::{LeaderEpoch, Offset};

use crate::{Checkpoint, Chunk, Generation, Position, Tenure};

/// Tracks one partition from its assignment to its loss, and says how far a commit may go.
///
/// It keeps only the stretches that are delivered and not marked, so whatever was never delivered
/// counts as done, and marks that wait behind one gap take no room.
#[derive(Debug)]
pub struct Progress {
    tenure: Tenure,
    /// In order, and apart from one another.
    gaps: VecDeque<Gap>,
    /// Where delivery stands.
    end: Option<Checkpoint>,
    /// Where the last chunk ended.
    tail: Option<Offset>,
    log_since: Generation,
    ever_marked: bool,
    awaits_mark: bool,
}

#[derive(Debug, Clone, Copy)]
struct Gap {
    generation: Generation,
    start: Checkpoint,
    end: Offset,
}

impl Progress {
    /// With this many separate unmarked stretches, a source should deliver no more.
    pub const MAX_GAPS: usize = 10_000;

    /// Starts a new tenure, with no position yet.
    pub fn new() -> Self {
        let gaps = VecDeque::with_capacity(4);
        Self {
            tenure: Tenure::next(),
            gaps,
            end: None,
            tail: None,
            log_since: Generation::default(),
            ever_marked: false,
            awaits_mark: false,
        }
    }

    /// The tenure that its chunks' positions carry.
    pub fn tenure(&self) -> Tenure {
        self.tenure
    }

    /// The point before which everything is done, once there is a position.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        let checkpoint = self.gaps.front().map(|gap| gap.start).or(self.end);
        checkpoint.filter(|_| self.ever_marked || !self.awaits_mark)
    }

    /// Whether everything that was delivered is done.
    pub fn is_settled(&self) -> bool {
        self.gaps.is_empty()
    }

    /// Gives no checkpoint before the first mark, for a start that says nothing of what is done.
    pub fn await_mark(&mut self) {
        self.awaits_mark = true;
    }

    /// Whether the position is from this tenure, and from the log as it is now.
    pub fn vouches_for(&self, position: Position) -> bool {
        position.tenure == self.tenure && position.generation >= self.log_since
    }

    /// What was delivered before `generation` may not be in the log any more.
    pub fn disown_before(&mut self, generation: Generation) {
        self.log_since = generation;
    }

    /// Whether there are [`MAX_GAPS`](Self::MAX_GAPS) unmarked stretches.
    pub fn is_full(&self) -> bool {
        self.gaps.len() >= Self::MAX_GAPS
    }

    /// Delivery starts or jumps here. Unmarked records before this point still hold the checkpoint
    /// back, since a worker may have them; those after it will be delivered again.
    pub fn restart(&mut self, at: Checkpoint) {
        let offset = at.offset();
        self.gaps.truncate(self.gaps.partition_point(|gap| gap.start.offset() < offset));
        if let Some(last) = self.gaps.back_mut() {
            last.end = last.end.min(offset);
        }
        // An application that never marks may seek as often as it likes. One gap that no mark can
        // close then stands for them all.
        if !self.ever_marked && self.gaps.len() + 1 >= Self::MAX_GAPS {
            self.gaps.truncate(1);
            self.gaps[0].generation = Generation(u64::MAX);
        }
        self.end = Some(at);
    }

    /// The application wants to be elsewhere. If nothing has been delivered, where delivery was to
    /// start says nothing of what is done, and there is no checkpoint until the next restart.
    pub fn abandon_start(&mut self) {
        self.end.take_if(|_| self.tail.is_none());
    }

    /// The log is gone, and all that was known of it is void.
    pub fn clear(&mut self) {
        self.gaps.clear();
        self.end = None;
    }

    /// Delivery has passed offsets that hold nothing for the application.
    pub fn pass(&mut self, to: Offset, leader_epoch: Option<LeaderEpoch>) {
        if self.end.is_none_or(|end| to > end.offset()) {
            self.end = Some(Checkpoint::new(to).with_leader_epoch(leader_epoch));
        }
    }

    /// The chunk goes to the application. Its position is tied to this tenure.
    pub fn deliver(&mut self, chunk: &mut Chunk) {
        self.open(&mut chunk.position);
    }

    /// Marks a stretch as done. A position of another tenure is refused, with `false`.
    pub fn mark(&mut self, position: Position) -> bool {
        if position.tenure != self.tenure {
            return false;
        }
        self.ever_marked = true;
        let Position { start, end, .. } = position;
        let mut at = self.gaps.partition_point(|gap| gap.end <= start);
        while let Some(&gap) = self.gaps.get(at).filter(|gap| gap.start.offset() < end) {
            // After a seek the same offsets may have gone out again, perhaps with other records.
            if gap.generation != position.generation || start == end {
                at += 1;
                continue;
            }
            self.gaps.remove(at);
            let before = (gap.start.offset() < start).then_some(Gap { end: start, ..gap });
            let after = (end < gap.end).then_some(Gap { start: position.into(), ..gap });
            for rest in before.into_iter().chain(after) {
                self.gaps.insert(at, rest);
                at += 1;
            }
        }
        true
    }

    /// Marks everything before `next` that was delivered in `generation` or earlier.
    pub fn mark_before(&mut self, next: Checkpoint, generation: Generation) {
        self.ever_marked |= self.tail.is_some();
        while let Some(gap) = self.gaps.front_mut()
            && gap.generation <= generation
            && gap.start.offset() < next.offset()
        {
            if next.offset() < gap.end {
                gap.start = next;
            } else {
                self.gaps.pop_front();
            }
        }
    }

    fn open(&mut self, position: &mut Position) {
        position.tenure = self.tenure;
        let Position { generation, start, end, .. } = *position;
        match self.gaps.back_mut() {
            // What was passed over in between goes with this chunk, or it would split the gap.
            Some(last) if last.generation == generation && self.tail == Some(last.end) => {
                (position.start, last.end) = (last.end, end);
            }
            _ => {
                let start = self.end.filter(|at| at.offset() == start).unwrap_or(start.into());
                self.gaps.push_back(Gap { generation, start, end });
            }
        }
        self.tail = Some(end);
        self.pass(end, position.leader_epoch);
    }
}

impl Default for Progress {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests;

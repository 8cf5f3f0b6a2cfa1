//! What the batches seen so far say about transactions.

use std::collections::VecDeque;
use std::ops::Range;

use klamm_records::{ControlType, RawBatch};
use klamm_wire::{Offset, ProducerId};

use crate::index::Aborted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Committed,
    Aborted,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    /// Every batch below this has been seen.
    frontier: Offset,
    /// The transactions whose markers have not been seen, by producer.
    open: Vec<Open>,
    /// By marker.
    aborted: VecDeque<Aborted>,
}

#[derive(Debug, Clone, Copy)]
struct Open {
    producer: ProducerId,
    /// Its first offset that was seen. After a seek it may have begun earlier.
    first: Offset,
    /// What the indexes say of it.
    foretold: Option<Outcome>,
}

/// A marker that says otherwise than the indexes did.
#[derive(Debug)]
pub(super) struct Contradiction;

impl Ledger {
    pub(super) fn new(frontier: Offset) -> Self {
        Self { frontier, open: Vec::new(), aborted: VecDeque::new() }
    }

    pub(super) fn frontier(&self) -> Offset {
        self.frontier
    }

    pub(super) fn has_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// The oldest transaction whose outcome is unknown.
    pub(crate) fn undecided(&self) -> Option<(ProducerId, Offset)> {
        let undecided = self.open.iter().filter(|open| open.foretold.is_none());
        undecided.min_by_key(|open| open.first).map(|open| (open.producer, open.first))
    }

    /// Takes note of the next batch. One that was seen before is ignored.
    #[inline]
    pub(super) fn see(&mut self, batch: &RawBatch<'_>) -> Result<(), Contradiction> {
        if batch.next_offset() <= self.frontier {
            return Ok(());
        }
        self.frontier = batch.next_offset();
        let in_transaction = batch.is_transactional() || batch.is_control();
        let Some(producer) = batch.producer().filter(|_| in_transaction) else { return Ok(()) };
        let (producer, offset) = (producer.id, batch.base_offset().unwrap_or_default());
        match self.open.binary_search_by_key(&producer, |open| open.producer) {
            Ok(index) if batch.is_control() => return self.end(index, batch),
            // The cleaner leaves empty batches, and in time removes their markers.
            Err(index) if !batch.is_control() && batch.record_count() != Some(0) => {
                self.open.insert(index, Open { producer, first: offset, foretold: None });
            }
            _ => {}
        }
        Ok(())
    }

    /// Asks `outcome` about each undecided transaction.
    pub(super) fn foretell(&mut self, outcome: impl Fn(ProducerId, Offset) -> Option<Outcome>) {
        for open in self.open.iter_mut().filter(|open| open.foretold.is_none()) {
            open.foretold = outcome(open.producer, open.first);
        }
    }

    /// The aborted transactions that reach into `offsets`. It forgets those that end before them.
    pub(crate) fn aborted(
        &mut self,
        offsets: Range<Offset>,
    ) -> impl Iterator<Item = (ProducerId, Offset)> {
        while self.aborted.front().is_some_and(|it| it.marker < offsets.start) {
            self.aborted.pop_front();
        }
        let ended = self.aborted.iter().map(|it| (it.producer, it.first));
        let foretold = self.open.iter().filter(|open| open.foretold == Some(Outcome::Aborted));
        let all = ended.chain(foretold.map(|open| (open.producer, open.first)));
        all.filter(move |(_, first)| *first < offsets.end)
    }

    fn end(&mut self, index: usize, marker: &RawBatch<'_>) -> Result<(), Contradiction> {
        // The walk has checked the marker.
        let outcome = match marker.trust().and_then(|marker| marker.control_type()) {
            Ok(Some(ControlType::COMMIT)) => Outcome::Committed,
            Ok(Some(ControlType::ABORT)) => Outcome::Aborted,
            _ => return Ok(()),
        };
        let Open { producer, first, foretold } = self.open.remove(index);
        if outcome == Outcome::Aborted {
            self.aborted.push_back(Aborted { producer, first, marker: marker.last_offset() });
        }
        if foretold.is_none_or(|foretold| foretold == outcome) {
            Ok(())
        } else {
            Err(Contradiction)
        }
    }
}

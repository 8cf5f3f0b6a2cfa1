//! The `read_committed` filter.

use klamm_wire::{Offset, ProducerId};

use crate::{Batch, ControlType, Error};

/// Picks the batches that a `read_committed` consumer may see, from their headers alone.
///
/// Brokers send aborted data along with a list of the transactions that it belongs to. Load that
/// list with [`reset`](Self::reset), then offer every batch of the same reply in order.
#[derive(Debug, Clone, Default)]
pub struct CommittedFilter {
    /// Aborted transactions that have not started yet, the earliest last.
    ahead: Vec<(Offset, ProducerId)>,
    /// Producers inside an aborted transaction, sorted.
    aborting: Vec<ProducerId>,
}

impl CommittedFilter {
    /// Starts again with these aborted transactions, each a producer and its first offset, in any
    /// order. It keeps its memory, so a warm filter does not allocate.
    pub fn reset(&mut self, aborted: impl IntoIterator<Item = (ProducerId, Offset)>) {
        self.ahead.clear();
        self.ahead.extend(aborted.into_iter().map(|(producer, first)| (first, producer)));
        self.ahead.sort_unstable_by(|a, b| b.cmp(a));
        self.aborting.clear();
    }

    /// Whether the batch's records are for the application: it is neither a marker nor aborted.
    ///
    /// Offering the same batch twice in a row gives the same answer.
    #[inline]
    pub fn admits(&mut self, batch: &Batch<'_>) -> Result<bool, Error> {
        let Some(producer) = batch.producer() else { return Ok(!batch.is_control()) };
        while let Some((_, id)) = self.ahead.pop_if(|(first, _)| *first <= batch.last_offset()) {
            if let Err(place) = self.aborting.binary_search(&id) {
                self.aborting.insert(place, id);
            }
        }
        let aborting = self.aborting.binary_search(&producer.id).ok();
        if !batch.is_control() {
            return Ok(aborting.is_none() || !batch.is_transactional());
        }
        if let (Some(ControlType::ABORT), Some(place)) = (batch.control_type()?, aborting) {
            self.aborting.remove(place);
        }
        Ok(false)
    }

    /// The heap memory that the filter keeps for reuse.
    pub fn heap_bytes(&self) -> usize {
        self.ahead.capacity() * size_of::<(Offset, ProducerId)>()
            + self.aborting.capacity() * size_of::<ProducerId>()
    }
}

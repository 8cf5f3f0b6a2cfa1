//! The `read_committed` filter.

use klamm_wire::{Offset, ProducerId};

use crate::{Batch, ControlType, Error};

/// Picks the batches that a `read_committed` consumer may see, from their headers alone.
///
/// Brokers send aborted data along with a list of the transactions that it belongs to. Load that
/// list with [`reset`](Self::reset), then offer every batch of the same reply in order.
#[derive(Debug, Clone, Default)]
pub struct CommittedFilter {
    /// By producer, and then by first offset.
    aborted: Vec<Aborted>,
}

#[derive(Debug, Clone, Copy)]
struct Aborted {
    producer: ProducerId,
    first: Offset,
    /// Whether its abort marker has been seen.
    ended: bool,
}

impl CommittedFilter {
    /// Starts again with these aborted transactions, each a producer and its first offset, in any
    /// order. It keeps its memory, so a warm filter does not allocate.
    pub fn reset(&mut self, aborted: impl IntoIterator<Item = (ProducerId, Offset)>) {
        let entry = |(producer, first)| Aborted { producer, first, ended: false };
        self.aborted.clear();
        self.aborted.extend(aborted.into_iter().map(entry));
        self.aborted.sort_unstable_by_key(|it| (it.producer, it.first));
    }

    /// Whether the batch's records are for the application: it is neither a marker nor aborted.
    ///
    /// Offering the same batch twice in a row gives the same answer.
    #[inline]
    pub fn admits(&mut self, batch: &Batch<'_>) -> Result<bool, Error> {
        let Some(producer) = batch.producer() else { return Ok(!batch.is_control()) };
        // A producer has one transaction at a time, so only its latest to have begun can be open.
        let now = (producer.id, batch.last_offset());
        let begun = self.aborted.partition_point(|it| (it.producer, it.first) <= now);
        let open =
            self.aborted[..begun].last_mut().filter(|it| it.producer == producer.id && !it.ended);
        if !batch.is_control() {
            return Ok(open.is_none() || !batch.is_transactional());
        }
        if let (Some(ControlType::ABORT), Some(open)) = (batch.control_type()?, open) {
            open.ended = true;
        }
        Ok(false)
    }

    /// The heap memory that the filter keeps for reuse.
    pub fn heap_bytes(&self) -> usize {
        self.aborted.capacity() * size_of::<Aborted>()
    }
}

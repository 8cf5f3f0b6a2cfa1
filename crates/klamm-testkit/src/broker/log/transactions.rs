//! The open and aborted transactions of a log, worked out from its batches.

use std::collections::HashMap;
use std::ops::Range;

use klamm_protocol::fetch::AbortedTransaction;
use klamm_protocol::{Offset, ProducerId};
use klamm_records::{ControlType, RawBatch};

#[derive(Default)]
pub(super) struct Transactions {
    /// Each one's first offset.
    open: HashMap<ProducerId, Offset>,
    /// Each with its marker's offset, and in that order, as in Kafka's transaction index.
    aborted: Vec<(AbortedTransaction, Offset)>,
}

impl Transactions {
    pub(super) fn track(&mut self, batch: RawBatch<'_>) {
        let (Some(producer), Some(offset)) = (batch.producer(), batch.base_offset()) else {
            return;
        };
        if !batch.is_control() {
            if batch.is_transactional() {
                self.open.entry(producer.id).or_insert(offset);
            }
            return;
        }
        let marker = batch.trust().and_then(|batch| batch.control_type());
        if let Ok(Some(marker @ (ControlType::ABORT | ControlType::COMMIT))) = marker
            && let Some(first) = self.open.remove(&producer.id)
            && marker == ControlType::ABORT
        {
            let aborted =
                AbortedTransaction::default().producer_id(producer.id).first_offset(first);
            self.aborted.push((aborted, offset));
        }
    }

    pub(super) fn first_open_offset(&self) -> Option<Offset> {
        self.open.values().copied().min()
    }

    pub(super) fn aborted(&self, offsets: Range<Offset>) -> Vec<AbortedTransaction> {
        let ended_before = self.aborted.partition_point(|&(_, marker)| marker < offsets.start);
        let later = self.aborted[ended_before..].iter().map(|&(aborted, _)| aborted);
        later.filter(|aborted| aborted.first_offset < offsets.end).collect()
    }
}

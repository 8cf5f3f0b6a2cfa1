//! Outcomes: telling each record's owner, and keeping count.

use std::task::Waker;

use klamm_pool::BudgetStats;

use super::batch::Batch;
use crate::delivery::{Slots, Stored};
use crate::{Error, ProducerStats};

/// The pool's smallest buffer, which bounds how many batches there can be.
const LEAST_BATCH_BYTES: usize = 4 << 10;
/// Even a small budget should outlast the deliveries that an application keeps for a while.
const LEAST_SLOTS: usize = 1024;

#[derive(Debug)]
pub(super) struct Books {
    pub(super) slots: Slots,
    pub(super) sent: u64,
    pub(super) delivered: u64,
    pub(super) faults: Faults,
    pub(super) batches: u64,
    pub(super) requests: u64,
    pub(super) retries: u64,
    pub(super) request_bytes: u64,
    pub(super) last_failure: Option<Error>,
    pub(super) last_gap: Option<Error>,
    /// Tasks to wake once the lock is released.
    pub(super) wakes: Vec<Waker>,
    pub(super) changed: bool,
}

/// What a flush has to report, counted from the producer's start.
#[derive(Debug, Clone, Copy, Default)]
pub struct Faults {
    pub(super) failed: u64,
    /// How often a log was found to lack acknowledged records.
    pub(super) gaps: u64,
}

impl Books {
    pub(super) fn new(memory: usize) -> Self {
        Self {
            slots: Slots::new((memory / LEAST_BATCH_BYTES).max(LEAST_SLOTS)),
            sent: 0,
            delivered: 0,
            faults: Faults::default(),
            batches: 0,
            requests: 0,
            retries: 0,
            request_bytes: 0,
            last_failure: None,
            last_gap: None,
            wakes: Vec::new(),
            changed: false,
        }
    }

    pub(super) fn stats(&self, budget: BudgetStats) -> ProducerStats {
        let &Self { sent, delivered, faults, batches, requests, retries, request_bytes, .. } = self;
        let failed = faults.failed;
        ProducerStats { sent, delivered, failed, batches, requests, retries, request_bytes, budget }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.sent == self.delivered + self.faults.failed
    }

    /// Gives an outcome to the batch's records before `end`, unless they have expired already.
    pub(super) fn settle(&mut self, batch: &mut Batch, end: u32, outcome: Result<Stored, Error>) {
        self.changed = true;
        let Some(slot) = &batch.slot else { return };
        let count = u64::from(end - batch.left.start);
        let outcome = match outcome {
            Err(error) if batch.is_in_doubt => Err(error.in_doubt()),
            outcome => outcome,
        };
        match &outcome {
            Ok(_) => self.delivered += count,
            Err(error) => {
                self.faults.failed += count;
                self.last_failure = Some(error.clone());
            }
        }
        slot.settle(end, outcome, &mut self.wakes);
        if let Some(slot) = batch.slot.take_if(|_| end == batch.left.end) {
            self.slots.give_back(slot);
        }
    }

    pub(super) fn report_gap(&mut self, error: Error) {
        tracing::error!("{error}");
        self.faults.gaps += 1;
        self.last_gap = Some(error);
    }
}

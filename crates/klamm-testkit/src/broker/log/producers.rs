//! What a log remembers of idempotent producers, and the rules for their sequences.

use std::collections::{HashMap, VecDeque};

use klamm_protocol::{ErrorCode, Offset, ProducerId};
use klamm_records::RawBatch;

/// How many batches of each producer Kafka can recognise when they come again.
const REMEMBERED: usize = 5;

/// Worked out from the batches alone, so every replica of a log has the same.
#[derive(Default)]
pub(crate) struct Producers(HashMap<ProducerId, Entry>);

#[derive(Default)]
struct Entry {
    epoch: i16,
    latest: VecDeque<Appended>,
}

/// A batch that is in the log.
#[derive(Clone, Copy)]
pub(crate) struct Appended {
    /// The first and the last.
    sequences: (i32, i32),
    pub(crate) base_offset: Offset,
    pub(crate) timestamp: i64,
}

impl Producers {
    pub(super) fn track(&mut self, batch: RawBatch<'_>) {
        let (Some(producer), Some(base_offset)) = (batch.producer(), batch.base_offset()) else {
            return;
        };
        let entry = self.0.entry(producer.id).or_default();
        if entry.epoch != producer.epoch {
            *entry = Entry { epoch: producer.epoch, latest: VecDeque::new() };
        }
        if !batch.is_control() {
            if entry.latest.len() == REMEMBERED {
                entry.latest.pop_front();
            }
            entry.latest.push_back(Appended {
                sequences: sequences(batch, producer.base_sequence),
                base_offset,
                timestamp: batch.max_timestamp().millis().unwrap_or(-1),
            });
        }
    }

    #[cfg(feature = "_internals")]
    pub(crate) fn keep_only_last(&mut self) {
        for entry in self.0.values_mut() {
            entry.latest.drain(..entry.latest.len().saturating_sub(1));
        }
    }

    /// Fails if the batch is out of turn, and gives the original if it is a repeat.
    pub(crate) fn check(&self, batch: RawBatch<'_>) -> Result<Option<Appended>, ErrorCode> {
        let Some(producer) = batch.producer() else { return Ok(None) };
        // Since Kafka 2.5, a producer that the log does not know may start anywhere.
        let Some(entry) = self.0.get(&producer.id) else { return Ok(None) };
        if producer.epoch < entry.epoch {
            return Err(ErrorCode::INVALID_PRODUCER_EPOCH);
        }
        let mut latest = entry.latest.iter().filter(|_| producer.epoch == entry.epoch);
        let sent = sequences(batch, producer.base_sequence);
        if let Some(original) = latest.clone().find(|known| known.sequences == sent) {
            return Ok(Some(*original));
        }
        let expected = latest.next_back().map_or(0, |last| advance(last.sequences.1, 1));
        if sent.0 == expected { Ok(None) } else { Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER) }
    }
}

fn sequences(batch: RawBatch<'_>, first: i32) -> (i32, i32) {
    let base = batch.base_offset().unwrap_or_default();
    (first, advance(first, batch.last_offset().0.wrapping_sub(base.0) as i32))
}

/// After `i32::MAX` comes 0.
fn advance(sequence: i32, by: i32) -> i32 {
    sequence.wrapping_add(by) & i32::MAX
}

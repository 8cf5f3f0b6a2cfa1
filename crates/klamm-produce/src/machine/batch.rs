//! Records of one partition that travel together.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use klamm_pool::Buffer;
use klamm_records::{Draft, EncodeError, NewRecord};

use super::sequence::Numbering;
use crate::Delivery;
use crate::delivery::Slot;

/// Batches are numbered in the order in which they were started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BatchId(pub(super) u64);

#[derive(Debug)]
pub(super) struct Batch {
    pub(super) id: BatchId,
    pub(super) started: Instant,
    pub(super) stage: Stage,
    pub(super) draft: Draft,
    /// Room for a header, and the records. `None` while a link packs it.
    pub(super) buffer: Option<Buffer>,
    /// `None` once every record has its outcome, which for one that expires in flight is early.
    pub(super) slot: Option<Arc<Slot>>,
    /// The records that have no outcome.
    pub(super) left: Range<u32>,
    /// The most of them to send at once. It shrinks while a broker refuses what may be the fault
    /// of one record, so that only that one fails, and doubles with each piece that is taken.
    pub(super) piece_len: u32,
    pub(super) numbering: Option<Numbering>,
    /// Whether it has been in a request that has ended.
    pub(super) is_repeat: bool,
    /// Whether such a request may have written it.
    pub(super) is_in_doubt: bool,
    pub(super) failures: u32,
    pub(super) corruptions: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// It takes more records.
    Open,
    Closed,
    InFlight,
}

impl Batch {
    pub(super) fn new(
        id: BatchId,
        draft: Draft,
        mut buffer: Buffer,
        slot: Arc<Slot>,
        now: Instant,
    ) -> Self {
        buffer.advance(draft.header_len());
        Self {
            id,
            started: now,
            stage: Stage::Open,
            draft,
            buffer: Some(buffer),
            slot: Some(slot),
            left: 0..0,
            piece_len: u32::MAX,
            numbering: None,
            is_repeat: false,
            is_in_doubt: false,
            failures: 0,
            corruptions: 0,
        }
    }

    /// Adds a record, unless that would take the batch past `limit` bytes or past its buffer.
    #[inline]
    pub(super) fn push(
        &mut self,
        record: &NewRecord<'_>,
        limit: usize,
    ) -> Result<Option<(Delivery, usize)>, EncodeError> {
        let (Stage::Open, Some(buffer), Some(slot)) = (self.stage, &mut self.buffer, &self.slot)
        else {
            return Ok(None);
        };
        let room = limit.min(buffer.capacity()).saturating_sub(buffer.len());
        let Some(len) = self.draft.push(record, &mut buffer.spare_mut()[..room])? else {
            return Ok(None);
        };
        buffer.advance(len);
        self.left.end += 1;
        Ok(Some((Delivery::new(slot, self.left.end - 1), len)))
    }

    /// Its bytes before compression.
    pub(super) fn len(&self) -> usize {
        self.buffer.as_ref().map_or(0, Buffer::len)
    }

    /// The records that the next request takes, or that the one in flight has.
    pub(super) fn piece(&self) -> Range<u32> {
        self.left.start..self.left.end.min(self.left.start.saturating_add(self.piece_len))
    }
}

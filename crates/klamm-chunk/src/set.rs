//! Undecoded input, and how far decoding has come in it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use klamm_pool::{Lease, Pooled, Recycle};
use klamm_records::{Batch, CommittedFilter, RawBatch};
use klamm_wire::{BrokerId, Cursor, LeaderEpoch, Offset};

use crate::{Error, ErrorKind, Generation, TopicPartition};

/// Batches of one partition as they arrived, to be turned into chunks by a
/// [`Decoder`](crate::Decoder).
#[derive(Debug)]
pub struct RecordSet {
    pub(crate) partition: TopicPartition,
    pub(crate) generation: Generation,
    pub(crate) broker: Option<BrokerId>,
    pub(crate) bytes: Lease,
    /// The file or object that `bytes` are from, and where they start in it.
    origin: Option<(Arc<str>, u64)>,
    pub(crate) position: Offset,
    pub(crate) until: Offset,
    pub(crate) filter: Option<Pooled<Filter>>,
    /// The next batch's place in `bytes`.
    pub(crate) at: usize,
    /// The next batch may not start below this offset.
    floor: Offset,
    /// Nor above this one, unless it follows on without a hole.
    log_end: Offset,
    /// The page size that this set's latest batches have proved to need.
    pub(crate) need: usize,
    pub(crate) leader_epoch: Option<LeaderEpoch>,
    /// Whether the next batch has passed its CRC, though it did not fit in the last chunk.
    verified: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Filter(pub(crate) CommittedFilter);

impl Recycle for Filter {
    fn clear(&mut self) {
        self.0.reset([]);
    }

    fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

impl RecordSet {
    /// Reads `bytes` from the record at or after `from`. A cut-off tail is ignored.
    pub fn new(partition: TopicPartition, bytes: Lease, from: Offset) -> Self {
        Self {
            partition,
            generation: Generation::default(),
            broker: None,
            bytes,
            origin: None,
            position: from,
            until: Offset(i64::MAX),
            filter: None,
            at: 0,
            floor: Offset(0),
            log_end: Offset(i64::MAX),
            need: 0,
            leader_epoch: None,
            verified: false,
        }
    }

    /// Stops before the record at `offset`.
    #[must_use]
    pub fn until(self, offset: Offset) -> Self {
        Self { until: offset, ..self }
    }

    /// Where the log ended when the bytes were read. A batch that skips past it is then an error.
    #[must_use]
    pub fn log_end(self, log_end: Offset) -> Self {
        Self { log_end, ..self }
    }

    /// The generation that the chunks' positions carry.
    #[must_use]
    pub fn generation(self, generation: Generation) -> Self {
        Self { generation, ..self }
    }

    /// The broker that the chunks name.
    #[must_use]
    pub fn broker(self, broker: BrokerId) -> Self {
        Self { broker: Some(broker), ..self }
    }

    /// The file or object that the bytes are from, and where they start in it. Errors name both.
    #[must_use]
    pub fn origin(self, name: Arc<str>, byte: u64) -> Self {
        Self { origin: Some((name, byte)), ..self }
    }

    /// The bytes that decoding has not passed yet. They start with a batch.
    pub fn undecoded(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    /// The first offset not yet accounted for. It also passes batches with nothing to deliver.
    pub fn position(&self) -> Offset {
        self.position
    }

    /// The leader epoch of the last batch that the position passed.
    pub fn leader_epoch(&self) -> Option<LeaderEpoch> {
        self.leader_epoch
    }

    /// Whether nothing is left to decode.
    pub fn is_finished(&self) -> bool {
        self.position >= self.until || matches!(RawBatch::parse(&self.bytes[self.at..]), Ok(None))
    }

    /// Checks the next batch's place among its neighbours. Its offset is outside its CRC, and damage
    /// there would otherwise skip records or renumber them.
    #[inline]
    pub(crate) fn check_order(&self, batch: &RawBatch<'_>) -> Result<(), ErrorKind> {
        let in_order = match batch.base_offset() {
            Some(base) => base == self.floor || self.plausible_starts(batch).contains(&base),
            // A wrapper's start is checked once it is inflated.
            None => batch.last_offset() >= self.floor,
        };
        if in_order { Ok(()) } else { Err(ErrorKind::OutOfOrder) }
    }

    /// Whether the next batch starts where the last ended, and ends before the stop.
    #[inline(always)]
    pub(crate) fn is_simply_next(&self, batch: &RawBatch<'_>) -> bool {
        batch.base_offset() == Some(self.floor) && batch.last_offset() < self.until
    }

    /// Where the next batch can start. Holes are normal, but not one that leads past the log's end or
    /// makes the batch run into the one after it.
    pub(crate) fn plausible_starts(&self, batch: &RawBatch<'_>) -> RangeInclusive<Offset> {
        let collides = self.following(batch).is_some_and(|next| next < batch.next_offset());
        self.floor..=if collides { self.position } else { self.log_end.max(self.position) }
    }

    /// Checks the next batch, and says whether it has anything for the application.
    #[inline(always)]
    pub(crate) fn check<'a>(
        &mut self,
        raw: RawBatch<'a>,
        check_crcs: bool,
    ) -> Result<Option<Batch<'a>>, ErrorKind> {
        let batch = if check_crcs && !self.verified { raw.verify() } else { raw.trust() }?;
        self.verified = true;
        let admitted = match &mut self.filter {
            Some(filter) => filter.0.admits(&batch)?,
            None => !batch.is_control(),
        };
        Ok((admitted && batch.next_offset() > self.position).then_some(batch))
    }

    /// Moves past the next batch.
    #[inline(always)]
    pub(crate) fn pass(&mut self, batch: &RawBatch<'_>) {
        self.at += batch.as_bytes().len();
        self.floor = batch.next_offset();
        self.verified = false;
        if batch.next_offset() > self.position {
            self.position = batch.next_offset().min(self.until);
            self.leader_epoch = batch.leader_epoch();
        }
    }

    /// An error in the next batch.
    #[cold]
    pub(crate) fn error(&self, kind: ErrorKind) -> Error {
        let mut skip_to = self.position.next();
        if let Ok(Some(bad)) = RawBatch::parse(&self.bytes[self.at..]) {
            // The header may be the damaged part, so something else has to bear its claim out.
            let span = bad.base_offset().map(|base| bad.next_offset().0.saturating_sub(base.0));
            let counts_agree = span == bad.record_count().map(i64::from);
            let claim = match (self.following(&bad), &kind) {
                (Some(next), ErrorKind::OutOfOrder) => next,
                (Some(next), _) => next.min(bad.next_offset()),
                (None, ErrorKind::OutOfOrder) => skip_to,
                (None, _) if counts_agree || bad.verify().is_ok() => bad.next_offset(),
                (None, _) => skip_to,
            };
            skip_to = skip_to.max(claim.min(self.log_end));
        }
        let origin =
            self.origin.clone().map(|(name, byte)| Box::new((name, byte + self.at as u64)));
        Error { partition: self.partition.clone(), offset: self.position, skip_to, origin, kind }
    }

    /// The offset that the entry after the next batch starts with, even if that entry is cut off.
    fn following(&self, batch: &RawBatch<'_>) -> Option<Offset> {
        let after = &self.bytes[self.at + batch.as_bytes().len()..];
        // Padding has -1 there, and the unwritten end of a segment has 0.
        Cursor::new(after).int64().ok().filter(|offset| *offset > 0).map(Offset)
    }
}

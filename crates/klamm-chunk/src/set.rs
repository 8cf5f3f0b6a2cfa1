//! Undecoded input, and how far decoding has come in it.

use klamm_pool::{Lease, Pooled, Recycle};
use klamm_records::{Batch, CommittedFilter, RawBatch};
use klamm_wire::{BrokerId, LeaderEpoch, Offset};

use crate::{Error, ErrorKind, Generation, TopicPartition};

/// Batches of one partition as they arrived, to be turned into chunks by a
/// [`Decoder`](crate::Decoder).
#[derive(Debug)]
pub struct RecordSet {
    pub(crate) partition: TopicPartition,
    pub(crate) generation: Generation,
    pub(crate) broker: Option<BrokerId>,
    pub(crate) bytes: Lease,
    pub(crate) position: Offset,
    pub(crate) until: Offset,
    pub(crate) filter: Option<Pooled<Filter>>,
    /// The next batch's place in `bytes`.
    pub(crate) at: usize,
    /// The next batch may not start below this offset.
    pub(crate) floor: Offset,
    /// The page size that a batch of this set has proved to need.
    pub(crate) need: usize,
    leader_epoch: Option<LeaderEpoch>,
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
            position: from,
            until: Offset(i64::MAX),
            filter: None,
            at: 0,
            floor: Offset(0),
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

    /// Checks the next batch, and says whether it has anything for the application.
    #[inline]
    pub(crate) fn check<'a>(
        &mut self,
        raw: RawBatch<'a>,
        check_crcs: bool,
    ) -> Result<Option<Batch<'a>>, ErrorKind> {
        let batch = if check_crcs && !self.verified { raw.verify() } else { raw.trust() }?;
        self.verified = true;
        // The base offset is outside the CRC, and a batch that went backwards would be skipped unseen.
        if raw.base_offset().unwrap_or(raw.last_offset()) < self.floor {
            return Err(ErrorKind::OutOfOrder);
        }
        let admitted = match &mut self.filter {
            Some(filter) => filter.0.admits(&batch)?,
            None => !batch.is_control(),
        };
        Ok((admitted && batch.next_offset() > self.position).then_some(batch))
    }

    /// Moves past the next batch.
    #[inline]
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
        let rest = &self.bytes[self.at..];
        if let Ok(Some(bad)) = RawBatch::parse(rest) {
            // A damaged header can claim any range, but the batch after it bounds the claim.
            let following = RawBatch::parse(&rest[bad.as_bytes().len()..]).ok().flatten();
            let bound = following.and_then(|batch| batch.base_offset()).unwrap_or(Offset(i64::MAX));
            skip_to = skip_to.max(bad.next_offset().min(bound));
        }
        Error { partition: self.partition.clone(), offset: self.position, skip_to, kind }
    }
}

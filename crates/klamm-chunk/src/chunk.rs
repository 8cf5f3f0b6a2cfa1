//! What the application gets.

use std::fmt;
use std::iter::FusedIterator;

use klamm_pool::Lease;
use klamm_records::Record;
use klamm_records::table::{self, ROW_LEN, Row};
use klamm_wire::{BrokerId, Offset, PartitionId};

use crate::{Position, TopicPartition};

/// One or more records of one partition, in order, already checked and inflated.
///
/// A chunk owns its bytes, so it can move to another task or thread, and cloning it copies nothing.
/// While it lives it pins pooled buffers that count against the memory budget; for uncompressed
/// data that is the whole reply that it came in. To keep a few records for long, copy them out with
/// [`Record::into_owned`] and drop the chunk.
#[derive(Clone)]
pub struct Chunk {
    pub(crate) partition: TopicPartition,
    pub(crate) position: Position,
    pub(crate) broker: Option<BrokerId>,
    pub(crate) data: Lease,
    /// A row for each record, the first record's last.
    pub(crate) table: Lease,
}

impl Chunk {
    /// The topic and partition.
    #[inline]
    pub fn topic_partition(&self) -> &TopicPartition {
        &self.partition
    }

    /// The topic's name.
    #[inline]
    pub fn topic(&self) -> &str {
        self.partition.topic()
    }

    /// The partition's index.
    #[inline]
    pub fn partition(&self) -> PartitionId {
        self.partition.partition()
    }

    /// The broker that served the records, if one did.
    pub fn broker(&self) -> Option<BrokerId> {
        self.broker
    }

    /// The stretch of the partition that the whole chunk accounts for.
    #[inline]
    pub fn position(&self) -> Position {
        self.position
    }

    /// The part of [`position`](Self::position) up to and including the record at `offset`, and
    /// any holes and markers that follow it.
    pub fn position_through(&self, offset: Offset) -> Position {
        let rows = self.table.as_chunks().0;
        let later = rows.partition_point(|row| table::offset(row) > offset);
        let end = rows[..later].last().map_or(self.position.end, table::offset);
        Position { end, ..self.position }
    }

    /// The number of records, which is at least one.
    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "a chunk is never empty")]
    pub fn len(&self) -> usize {
        self.table.len() / ROW_LEN
    }

    /// Iterates over the records.
    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        Iter { data: &self.data, rows: self.table.as_chunks().0.iter() }
    }
}

impl<'a> IntoIterator for &'a Chunk {
    type Item = Record<'a>;
    type IntoIter = Iter<'a>;

    #[inline]
    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunk")
            .field("partition", &self.partition)
            .field("offsets", &self.position.offsets())
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

/// Iterates over a chunk's records. Skipping and going backwards take constant time.
#[derive(Clone)]
pub struct Iter<'a> {
    data: &'a [u8],
    rows: std::slice::Iter<'a, Row>,
}

impl<'a> Iterator for Iter<'a> {
    type Item = Record<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Record<'a>> {
        Some(table::record(self.rows.next_back()?, self.data))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Record<'a>> {
        Some(table::record(self.rows.nth_back(n)?, self.data))
    }

    #[inline]
    fn last(mut self) -> Option<Record<'a>> {
        self.next_back()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<'a> DoubleEndedIterator for Iter<'a> {
    #[inline]
    fn next_back(&mut self) -> Option<Record<'a>> {
        Some(table::record(self.rows.next()?, self.data))
    }
}

impl ExactSizeIterator for Iter<'_> {}

impl FusedIterator for Iter<'_> {}

impl fmt::Debug for Iter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").field("len", &self.len()).finish_non_exhaustive()
    }
}

//! The one buffer that a chunk is built in.
//!
//! Inflated bytes grow from the front and the record table from the back. With a single buffer, a
//! decoder never holds part of the budget while it waits for more.

use std::ops::{Range, RangeInclusive};

use klamm_pool::{Buffer, BufferPool, Lease};
use klamm_records::table::{self, ROW_LEN, Row};
use klamm_records::{Batch, Decompressor, Records};
use klamm_wire::Offset;

use crate::ErrorKind;

pub(crate) struct Page {
    buffer: Buffer,
    inflated: usize,
    rows: usize,
}

/// Which of a batch's records are wanted, and how large it may be.
pub(crate) struct Bounds {
    pub(crate) wanted: Range<Offset>,
    /// Where its first record can be, if its header does not say.
    pub(crate) starts: Option<RangeInclusive<Offset>>,
    pub(crate) max_inflated: usize,
}

/// Why a batch was not added. The page is then as it was.
pub(crate) enum Refusal {
    /// It needs a page with at least this much room.
    NoRoom(usize),
    Bad(ErrorKind),
}

impl<E: Into<ErrorKind>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Bad(error.into())
    }
}

/// Lowering the cap on inflated bytes does not lower the cap on a table below this.
const MIN_TABLE_CAP: usize = 128 << 20;

impl Page {
    pub(crate) fn new(buffer: Buffer) -> Self {
        Self { buffer, inflated: 0, rows: 0 }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub(crate) fn used(&self) -> usize {
        self.inflated + self.rows * ROW_LEN
    }

    pub(crate) fn room(&self) -> usize {
        self.buffer.capacity() - self.used()
    }

    /// Adds the records of an uncompressed batch that lies in `data`, which they stay in.
    #[inline(always)]
    pub(crate) fn push_plain(
        &mut self,
        batch: &Batch<'_>,
        data: &[u8],
        bounds: &Bounds,
    ) -> Result<(), Refusal> {
        let (records, room) = (batch.records_in(batch.payload())?, self.room());
        let table_len = table_len(&records, bounds)?;
        let table_at = room.checked_sub(table_len).ok_or(Refusal::NoRoom(table_len))?;
        let table = &mut self.buffer.spare_mut()[table_at..room];
        self.rows += index(batch, records, data, table, bounds)?;
        Ok(())
    }

    /// Inflates a batch into the page and adds its records.
    pub(crate) fn push_compressed(
        &mut self,
        batch: &Batch<'_>,
        decompressor: &mut Decompressor,
        bounds: &Bounds,
    ) -> Result<(), Refusal> {
        let (start, room) = (self.inflated, self.room());
        let page = &mut self.buffer.spare_mut()[..start + room];
        let out = &mut page[start..start + room.min(bounds.max_inflated)];
        let Some(len) = batch.inflate(decompressor, out)? else {
            return Err(match room < bounds.max_inflated {
                true => Refusal::NoRoom((2 * room).min(bounds.max_inflated)),
                false => ErrorKind::TooLarge(bounds.max_inflated).into(),
            });
        };
        let (data, free) = page.split_at_mut(start + len);
        let records = batch.records_in(&data[start..])?;
        let table_len = table_len(&records, bounds)?;
        let table_at = free.len().checked_sub(table_len).ok_or(Refusal::NoRoom(len + table_len))?;
        let added = index(batch, records, data, &mut free[table_at..], bounds)?;
        if added > 0 {
            self.rows += added;
            self.inflated += len;
        }
        Ok(())
    }

    /// Moves the contents to a smaller buffer, if the pool has room for one now.
    pub(crate) fn shrink(&mut self, pool: &BufferPool) {
        let smaller = pool.try_get(self.used());
        let Some(mut new) = smaller.filter(|new| new.capacity() < self.buffer.capacity()) else {
            return;
        };
        let (from, to, table) = (self.buffer.spare_mut(), new.spare_mut(), self.rows * ROW_LEN);
        let (old_table, new_table) = (from.len() - table, to.len() - table);
        to[..self.inflated].copy_from_slice(&from[..self.inflated]);
        to[new_table..].copy_from_slice(&from[old_table..]);
        self.buffer = new;
    }

    /// The inflated bytes, if there are any, and the table.
    pub(crate) fn freeze(mut self) -> (Option<Lease>, Lease) {
        let capacity = self.buffer.capacity();
        self.buffer.advance(capacity);
        let page = self.buffer.freeze();
        let inflated = (self.inflated > 0).then(|| page.slice(..self.inflated));
        (inflated, page.slice(capacity - self.rows * ROW_LEN..))
    }
}

#[inline]
fn table_len(records: &Records<'_>, bounds: &Bounds) -> Result<usize, ErrorKind> {
    let cap = bounds.max_inflated.max(MIN_TABLE_CAP);
    let len = records.remaining().saturating_mul(ROW_LEN);
    if len <= cap { Ok(len) } else { Err(ErrorKind::TooManyRecords(cap / ROW_LEN)) }
}

/// Checks every record and fills `table` from its end. Returns how many are wanted.
#[inline(always)]
fn index(
    batch: &Batch<'_>,
    records: Records<'_>,
    data: &[u8],
    table: &mut [u8],
    bounds: &Bounds,
) -> Result<usize, ErrorKind> {
    let table: &mut [Row] = table.as_chunks_mut().0;
    records.tabulate(data, table)?;
    let (Some(first), Some(last)) = (table.last(), table.first()) else { return Ok(0) };
    let (first, last) = (table::offset(first), table::offset(last));
    if bounds.starts.as_ref().is_some_and(|starts| !starts.contains(&first))
        || last > batch.last_offset()
    {
        return Err(ErrorKind::OutOfOrder);
    }
    if first >= bounds.wanted.start && last < bounds.wanted.end {
        return Ok(table.len());
    }
    Ok(keep(table, &bounds.wanted))
}

/// Moves the wanted rows to the end of `table`, and counts them.
#[cold]
fn keep(table: &mut [Row], wanted: &Range<Offset>) -> usize {
    let start = table.partition_point(|row| table::offset(row) >= wanted.end);
    let end = table.partition_point(|row| table::offset(row) >= wanted.start);
    let kept = end - start;
    table.copy_within(start..end, table.len() - kept);
    kept
}

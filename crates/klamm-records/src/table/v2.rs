//! The short way from a magic 2 record to its row, in two thirds of the reader's instructions.
//!
//! Each field goes into the row as soon as it is known, so that little waits in registers. Varints are
//! read from windows of a fixed size, which spares each its bounds checks. A field that runs past its
//! record is caught at the record's end.

use klamm_wire::Cursor;

use super::{APPEND_TIME, CREATE_TIME, HEADERS, KEY, MILLIS, OFFSET, TIMESTAMP_TYPE, VALUE};
use super::{Row, fill, put, put_field, put_range};
use crate::Headers;

/// Enough for a million, as a length, a count of records or of milliseconds.
const VARINT_LEN: usize = 3;
/// The record's length, its attributes, two deltas and the key's length.
const HEAD_LEN: usize = 4 * VARINT_LEN + 1;

/// A place among a batch's records.
#[derive(Debug)]
pub(crate) struct Walk<'a> {
    /// What the rows point into, up to the batch's end.
    pub(crate) data: &'a [u8],
    pub(crate) at: usize,
    pub(crate) base_offset: i64,
    pub(crate) previous_delta: i32,
    pub(crate) last_delta: i32,
    pub(crate) base_timestamp: i64,
    pub(crate) is_append_time: bool,
}

impl Walk<'_> {
    /// Fills `rows` from the end, and returns how many are left. It stops before a record that is
    /// bad, has a longer varint, or is tiny and last, which is for the reader to judge.
    #[inline(always)]
    pub(crate) fn fill(&mut self, rows: &mut [Row]) -> usize {
        match rows {
            // The call would cost as much as the record.
            [row] => usize::from(self.step(row).is_none()),
            _ => self.fill_many(rows),
        }
    }

    // Inlined, it would share the registers with its caller's loop over batches.
    #[inline(never)]
    fn fill_many(&mut self, rows: &mut [Row]) -> usize {
        fill(
            rows,
            #[inline(always)]
            |row| self.step(row),
        )
    }

    #[inline(always)]
    fn step(&mut self, row: &mut Row) -> Option<()> {
        let (data, start) = (self.data, self.at);
        let head = data.get(start..)?.first_chunk::<HEAD_LEN>()?;
        let (len, at) = varint(head, 0)?;
        let end = start + at + non_negative(len)?;

        let (delta, at) = varint(head, at + 1)?;
        let (timestamp_type, delta) =
            if self.is_append_time { (APPEND_TIME, 0) } else { (CREATE_TIME, unzigzag(delta)) };
        put(row, MILLIS, self.base_timestamp.wrapping_add(delta).to_ne_bytes());
        put(row, TIMESTAMP_TYPE, timestamp_type.to_ne_bytes());

        let (delta, at) = varint(head, at)?;
        let delta = non_negative(delta)? as i32;
        if delta <= self.previous_delta || delta > self.last_delta {
            return None;
        }
        put(row, OFFSET, (self.base_offset + i64::from(delta)).to_ne_bytes());

        let (len, at) = varint(head, at)?;
        let key_end = put_field(row, KEY, start + at, non_negative(len));
        let (len, at) = varint(data.get(key_end..)?.first_chunk::<VARINT_LEN>()?, 0)?;
        let value_end = put_field(row, VALUE, key_end + at, non_negative(len));
        let headers = Headers::check(Cursor::new(data.get(value_end..end)?)).ok()?;
        put_range(row, HEADERS, (end - headers.as_encoded().len(), end));

        (self.at, self.previous_delta) = (end, delta);
        Some(())
    }
}

/// The value, still zigzagged, and where it ends.
#[inline(always)]
fn varint<const N: usize>(window: &[u8; N], at: usize) -> Option<(usize, usize)> {
    let byte = |index: usize| usize::from(window[at + index]);
    if byte(0) < 0x80 {
        return Some((byte(0), at + 1));
    }
    let two = byte(0) + (byte(1) << 7) - 0x80;
    if byte(1) < 0x80 {
        return Some((two, at + 2));
    }
    (byte(2) < 0x80).then(|| (two + (byte(2) << 14) - (0x80 << 7), at + 3))
}

#[inline(always)]
fn non_negative(zigzag: usize) -> Option<usize> {
    (zigzag & 1 == 0).then_some(zigzag >> 1)
}

#[inline(always)]
fn unzigzag(zigzag: usize) -> i64 {
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

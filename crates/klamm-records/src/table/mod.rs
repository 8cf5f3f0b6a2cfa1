//! What checking records found, kept as a table, so that reading them later parses nothing and cannot
//! fail. [`Records::tabulate`](crate::Records::tabulate) fills one.

pub(crate) mod legacy;
pub(crate) mod v2;

use klamm_wire::Offset;

use crate::{Headers, Record, Timestamp};

/// One record. It is plain bytes, so that a table can share a buffer with what it points into.
pub type Row = [u8; ROW_LEN];

/// The bytes of a [`Row`].
pub const ROW_LEN: usize = 44;

const OFFSET: usize = 0;
const MILLIS: usize = 8;
const KEY: usize = 16;
const VALUE: usize = 24;
const HEADERS: usize = 32;
const TIMESTAMP_TYPE: usize = 40;

const NO_TIME: u32 = 0;
const CREATE_TIME: u32 = 1;
const APPEND_TIME: u32 = 2;

/// A range that no slice has, so that a null costs no branch of its own when it is read.
const NULL: (usize, usize) = (1, 0);

/// The record that `row` describes, in the `data` that the table was made of.
///
/// Nothing here can panic, so the fields that a caller does not use cost nothing.
#[inline(always)]
pub fn record<'a>(row: &Row, data: &'a [u8]) -> Record<'a> {
    let millis = i64::from_ne_bytes(get(row, MILLIS));
    let timestamp = match u32::from_ne_bytes(get(row, TIMESTAMP_TYPE)) {
        NO_TIME => Timestamp::None,
        CREATE_TIME => Timestamp::Create(millis),
        _ => Timestamp::Append(millis),
    };
    let field = |at| {
        let [start, end] = [at, at + 4].map(|at| u32::from_ne_bytes(get(row, at)) as usize);
        data.get(start..end)
    };
    let headers = Headers::from_encoded(field(HEADERS).unwrap_or_default());
    Record::new(offset(row), timestamp, field(KEY), field(VALUE), headers)
}

/// The offset of the record that `row` describes.
#[inline(always)]
pub fn offset(row: &Row) -> Offset {
    Offset(i64::from_ne_bytes(get(row, OFFSET)))
}

#[inline(always)]
pub(crate) fn write(row: &mut Row, record: Record<'_>, data: &[u8]) {
    let (timestamp_type, millis) = match record.timestamp() {
        Timestamp::None => (NO_TIME, -1),
        Timestamp::Create(millis) => (CREATE_TIME, millis),
        Timestamp::Append(millis) => (APPEND_TIME, millis),
    };
    let range = |field: &[u8]| {
        let start = place(field, data);
        (start, start.wrapping_add(field.len()))
    };
    put(row, OFFSET, record.offset().0.to_ne_bytes());
    put(row, MILLIS, millis.to_ne_bytes());
    put_range(row, KEY, record.key().map_or(NULL, range));
    put_range(row, VALUE, record.value().map_or(NULL, range));
    // Empty headers may point anywhere, and read back as empty wherever that is.
    put_range(row, HEADERS, range(record.headers().as_encoded()));
    put(row, TIMESTAMP_TYPE, timestamp_type.to_ne_bytes());
}

/// Where `part` starts in `data`.
#[inline(always)]
pub(crate) fn place(part: &[u8], data: &[u8]) -> usize {
    part.as_ptr().addr().wrapping_sub(data.as_ptr().addr())
}

/// Has `step` fill `rows` from the end until it gives up, and returns how many are left.
#[inline(always)]
fn fill(rows: &mut [Row], mut step: impl FnMut(&mut Row) -> Option<()>) -> usize {
    let mut rows = rows.iter_mut();
    while let Some(row) = rows.next_back() {
        if step(row).is_none() {
            return rows.len() + 1;
        }
    }
    0
}

/// Puts a field of this length, or null, and returns where it ends.
#[inline(always)]
fn put_field(row: &mut Row, field: usize, start: usize, len: Option<usize>) -> usize {
    let Some(len) = len else {
        put_range(row, field, NULL);
        return start;
    };
    put_range(row, field, (start, start + len));
    start + len
}

#[inline(always)]
fn put_range(row: &mut Row, at: usize, (start, end): (usize, usize)) {
    put(row, at, (start as u32).to_ne_bytes());
    put(row, at + 4, (end as u32).to_ne_bytes());
}

#[inline(always)]
fn put<const N: usize>(row: &mut Row, at: usize, bytes: [u8; N]) {
    row[at..at + N].copy_from_slice(&bytes);
}

#[inline(always)]
fn get<const N: usize>(row: &Row, at: usize) -> [u8; N] {
    std::array::from_fn(|i| row[at + i])
}

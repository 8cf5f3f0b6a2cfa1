//! One row of a chunk's table: what checking a record found, so that iterating need not parse.

use klamm_records::{Headers, Record, Timestamp};
use klamm_wire::Offset;

/// Plain bytes, so that a table can share a pooled buffer with the records that it points into.
pub(crate) type Slot = [u8; LEN];

pub(crate) const LEN: usize = 44;

const OFFSET: usize = 0;
const MILLIS: usize = 8;
const KEY: usize = 16;
const VALUE: usize = 24;
const HEADERS: usize = 32;
const TIMESTAMP_TYPE: usize = 40;

/// A range that no slice has, so that a null costs no branch of its own when it is read.
const NULL: (u32, u32) = (1, 0);

/// Describes `record`, whose fields lie within the first 4 GiB of `data`.
#[inline(always)]
pub(crate) fn write(slot: &mut Slot, record: Record<'_>, data: &[u8]) {
    let (timestamp_type, millis): (u32, _) = match record.timestamp() {
        Timestamp::None => (0, -1),
        Timestamp::Create(millis) => (1, millis),
        Timestamp::Append(millis) => (2, millis),
    };
    put(slot, OFFSET, record.offset().0.to_ne_bytes());
    put(slot, MILLIS, millis.to_ne_bytes());
    put_range(slot, KEY, record.key(), data);
    put_range(slot, VALUE, record.value(), data);
    // Empty headers may point anywhere, and read back as empty wherever that is.
    put_range(slot, HEADERS, Some(record.headers().as_encoded()), data);
    put(slot, TIMESTAMP_TYPE, timestamp_type.to_ne_bytes());
}

/// The record that [`write`] was given. Nothing here can panic, so unused fields cost nothing.
#[inline(always)]
pub(crate) fn read<'a>(slot: &Slot, data: &'a [u8]) -> Record<'a> {
    let millis = i64::from_ne_bytes(get(slot, MILLIS));
    let timestamp = match u32::from_ne_bytes(get(slot, TIMESTAMP_TYPE)) {
        0 => Timestamp::None,
        1 => Timestamp::Create(millis),
        _ => Timestamp::Append(millis),
    };
    let field = |at| {
        let [start, end] = [at, at + 4].map(|at| u32::from_ne_bytes(get(slot, at)) as usize);
        data.get(start..end)
    };
    let headers = Headers::from_encoded(field(HEADERS).unwrap_or_default());
    Record::new(offset(slot), timestamp, field(KEY), field(VALUE), headers)
}

#[inline(always)]
pub(crate) fn offset(slot: &Slot) -> Offset {
    Offset(i64::from_ne_bytes(get(slot, OFFSET)))
}

#[inline(always)]
fn put_range(slot: &mut Slot, at: usize, field: Option<&[u8]>, data: &[u8]) {
    let (start, end) = field.map_or(NULL, |field| {
        let start = field.as_ptr().addr().wrapping_sub(data.as_ptr().addr()) as u32;
        (start, start.wrapping_add(field.len() as u32))
    });
    put(slot, at, start.to_ne_bytes());
    put(slot, at + 4, end.to_ne_bytes());
}

#[inline(always)]
fn put<const N: usize>(slot: &mut Slot, at: usize, bytes: [u8; N]) {
    slot[at..at + N].copy_from_slice(&bytes);
}

#[inline(always)]
fn get<const N: usize>(slot: &Slot, at: usize) -> [u8; N] {
    std::array::from_fn(|i| slot[at + i])
}

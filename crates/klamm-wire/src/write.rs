//! Writers, one for each of Kafka's primitive types.
//!
//! They append to any [`BufMut`]. Like `BufMut`'s own methods, they panic if a buffer of fixed size
//! runs out of room.

use bytes::BufMut;

use crate::{TooLong, Uuid, varint};

/// Kafka limits a string to this many bytes in the compact form too.
const MAX_STRING: usize = i16::MAX as usize;
const MAX_BYTES: usize = i32::MAX as usize;

/// A `BOOLEAN`.
#[inline]
pub fn boolean(out: &mut impl BufMut, value: bool) {
    out.put_u8(value.into());
}

/// An `INT8`.
#[inline]
pub fn int8(out: &mut impl BufMut, value: i8) {
    out.put_i8(value);
}

/// A big-endian `INT16`.
#[inline]
pub fn int16(out: &mut impl BufMut, value: i16) {
    out.put_i16(value);
}

/// A big-endian `UINT16`.
#[inline]
pub fn uint16(out: &mut impl BufMut, value: u16) {
    out.put_u16(value);
}

/// A big-endian `INT32`.
#[inline]
pub fn int32(out: &mut impl BufMut, value: i32) {
    out.put_i32(value);
}

/// A big-endian `UINT32`.
#[inline]
pub fn uint32(out: &mut impl BufMut, value: u32) {
    out.put_u32(value);
}

/// A big-endian `INT64`.
#[inline]
pub fn int64(out: &mut impl BufMut, value: i64) {
    out.put_i64(value);
}

/// A big-endian `FLOAT64`.
#[inline]
pub fn float64(out: &mut impl BufMut, value: f64) {
    out.put_f64(value);
}

/// A `UUID`.
#[inline]
pub fn uuid(out: &mut impl BufMut, value: Uuid) {
    out.put_slice(&value.0);
}

/// An `UNSIGNED_VARINT`.
#[inline]
pub fn unsigned_varint(out: &mut impl BufMut, value: u32) {
    base128(out, value.into());
}

/// A zigzag `VARINT`.
#[inline]
pub fn varint(out: &mut impl BufMut, value: i32) {
    varlong(out, value.into());
}

/// A zigzag `VARLONG`.
#[inline]
pub fn varlong(out: &mut impl BufMut, value: i64) {
    base128(out, varint::zigzag(value));
}

/// How many bytes [`varlong`] writes for `value`, and so [`varint()`] too.
#[inline]
pub fn varlong_len(value: i64) -> usize {
    (varint::zigzag(value) | 1).ilog2() as usize / 7 + 1
}

/// A `STRING`, of at most 32,767 bytes.
pub fn string(out: &mut impl BufMut, value: &str) -> Result<(), TooLong> {
    nullable_string(out, Some(value))
}

/// A `NULLABLE_STRING`, of at most 32,767 bytes.
pub fn nullable_string(out: &mut impl BufMut, value: Option<&str>) -> Result<(), TooLong> {
    sized(out, value.map(str::as_bytes), MAX_STRING, |out, len| int16(out, len as i16))
}

/// A `COMPACT_STRING`, of at most 32,767 bytes.
pub fn compact_string(out: &mut impl BufMut, value: &str) -> Result<(), TooLong> {
    compact_nullable_string(out, Some(value))
}

/// A `COMPACT_NULLABLE_STRING`, of at most 32,767 bytes.
pub fn compact_nullable_string(out: &mut impl BufMut, value: Option<&str>) -> Result<(), TooLong> {
    sized(out, value.map(str::as_bytes), MAX_STRING, compact_len)
}

/// `BYTES`.
pub fn bytes(out: &mut impl BufMut, value: &[u8]) -> Result<(), TooLong> {
    nullable_bytes(out, Some(value))
}

/// `NULLABLE_BYTES`.
#[inline]
pub fn nullable_bytes(out: &mut impl BufMut, value: Option<&[u8]>) -> Result<(), TooLong> {
    sized(out, value, MAX_BYTES, int32)
}

/// `COMPACT_BYTES`.
pub fn compact_bytes(out: &mut impl BufMut, value: &[u8]) -> Result<(), TooLong> {
    compact_nullable_bytes(out, Some(value))
}

/// `COMPACT_NULLABLE_BYTES`.
pub fn compact_nullable_bytes(out: &mut impl BufMut, value: Option<&[u8]>) -> Result<(), TooLong> {
    sized(out, value, MAX_BYTES, compact_len)
}

/// Bytes behind a `VARINT` length, as in a record.
#[inline]
pub fn varint_bytes(out: &mut impl BufMut, value: Option<&[u8]>) -> Result<(), TooLong> {
    sized(out, value, MAX_BYTES, varint)
}

/// The count of an `ARRAY`, or `None` for a null one.
#[inline]
pub fn array_len(out: &mut impl BufMut, len: Option<usize>) -> Result<(), TooLong> {
    int32(out, signed_len(len, MAX_BYTES)?);
    Ok(())
}

/// The count of a `COMPACT_ARRAY`, or `None` for a null one.
#[inline]
pub fn compact_array_len(out: &mut impl BufMut, len: Option<usize>) -> Result<(), TooLong> {
    compact_len(out, signed_len(len, MAX_BYTES)?);
    Ok(())
}

/// Tagged fields, as each one's tag and encoded value. Kafka wants the tags in rising order.
pub fn tagged_fields(out: &mut impl BufMut, fields: &[(u32, &[u8])]) -> Result<(), TooLong> {
    let count = signed_len(Some(fields.len()), MAX_BYTES)?;
    signed_len(fields.iter().map(|(_, value)| value.len()).max(), MAX_BYTES)?;
    unsigned_varint(out, count as u32);
    for (tag, value) in fields {
        unsigned_varint(out, *tag);
        unsigned_varint(out, value.len() as u32);
        out.put_slice(value);
    }
    Ok(())
}

#[inline]
fn base128(out: &mut impl BufMut, mut value: u64) {
    while value >= 0x80 {
        out.put_u8(value as u8 | 0x80);
        value >>= 7;
    }
    out.put_u8(value as u8);
}

#[inline]
fn compact_len(out: &mut impl BufMut, len: i32) {
    unsigned_varint(out, (len as u32).wrapping_add(1));
}

#[inline]
fn sized<B: BufMut>(
    out: &mut B,
    value: Option<&[u8]>,
    limit: usize,
    prefix: impl FnOnce(&mut B, i32),
) -> Result<(), TooLong> {
    prefix(out, signed_len(value.map(<[u8]>::len), limit)?);
    out.put_slice(value.unwrap_or_default());
    Ok(())
}

#[inline]
fn signed_len(len: Option<usize>, limit: usize) -> Result<i32, TooLong> {
    match len {
        None => Ok(-1),
        Some(len) if len <= limit => Ok(len as i32),
        Some(len) => Err(TooLong { len, limit }),
    }
}

//! `nom` parsers, one for each of Kafka's primitive types.
//!
//! Each takes complete input and borrows from it. A length or count is compared with the bytes
//! that are left before it is returned, so it is safe to size an allocation by.

use nom::Parser;
use nom::number::complete as number;

use crate::{ErrorKind, ParseError, Uuid, varint};

/// The rest of the input and the value, or why there is none.
pub type Parsed<'a, T> = nom::IResult<&'a [u8], T, ParseError>;

/// A `BOOLEAN`: any byte but zero is true.
#[inline]
pub fn boolean(input: &[u8]) -> Parsed<'_, bool> {
    int8.map(|byte| byte != 0).parse(input)
}

/// An `INT8`.
#[inline]
pub fn int8(input: &[u8]) -> Parsed<'_, i8> {
    number::be_i8(input)
}

/// A big-endian `INT16`.
#[inline]
pub fn int16(input: &[u8]) -> Parsed<'_, i16> {
    number::be_i16(input)
}

/// A big-endian `UINT16`.
#[inline]
pub fn uint16(input: &[u8]) -> Parsed<'_, u16> {
    number::be_u16(input)
}

/// A big-endian `INT32`.
#[inline]
pub fn int32(input: &[u8]) -> Parsed<'_, i32> {
    number::be_i32(input)
}

/// A big-endian `UINT32`.
#[inline]
pub fn uint32(input: &[u8]) -> Parsed<'_, u32> {
    number::be_u32(input)
}

/// A big-endian `INT64`.
#[inline]
pub fn int64(input: &[u8]) -> Parsed<'_, i64> {
    number::be_i64(input)
}

/// A big-endian `FLOAT64`.
#[inline]
pub fn float64(input: &[u8]) -> Parsed<'_, f64> {
    number::be_f64(input)
}

/// A `UUID`.
#[inline]
pub fn uuid(input: &[u8]) -> Parsed<'_, Uuid> {
    number::be_u128.map(|bits: u128| Uuid(bits.to_be_bytes())).parse(input)
}

/// An `UNSIGNED_VARINT` of at most 5 bytes.
#[inline]
pub fn unsigned_varint(input: &[u8]) -> Parsed<'_, u32> {
    let (rest, raw) = varint::read::<5>(input).map_err(|kind| fail(kind, input))?;
    Ok((rest, raw as u32))
}

/// A zigzag `VARINT` of at most 5 bytes.
#[inline]
pub fn varint(input: &[u8]) -> Parsed<'_, i32> {
    unsigned_varint.map(varint::unzigzag32).parse(input)
}

/// A zigzag `VARLONG` of at most 10 bytes.
#[inline]
pub fn varlong(input: &[u8]) -> Parsed<'_, i64> {
    let (rest, raw) = varint::read::<10>(input).map_err(|kind| fail(kind, input))?;
    Ok((rest, varint::unzigzag64(raw)))
}

/// A `STRING`: UTF-8 behind an `INT16` length.
pub fn string(input: &[u8]) -> Parsed<'_, &str> {
    required(input, nullable_string)
}

/// A `NULLABLE_STRING`. Any negative length is null.
pub fn nullable_string(input: &[u8]) -> Parsed<'_, Option<&str>> {
    utf8(input, sized(input, int16)?)
}

/// A `COMPACT_STRING`: UTF-8 behind its length plus one, as an `UNSIGNED_VARINT`.
pub fn compact_string(input: &[u8]) -> Parsed<'_, &str> {
    required(input, compact_nullable_string)
}

/// A `COMPACT_NULLABLE_STRING`. A prefix of zero is null.
pub fn compact_nullable_string(input: &[u8]) -> Parsed<'_, Option<&str>> {
    utf8(input, compact_nullable_bytes(input)?)
}

/// `BYTES` behind an `INT32` length.
pub fn bytes(input: &[u8]) -> Parsed<'_, &[u8]> {
    required(input, nullable_bytes)
}

/// `NULLABLE_BYTES`. Any negative length is null.
#[inline]
pub fn nullable_bytes(input: &[u8]) -> Parsed<'_, Option<&[u8]>> {
    sized(input, int32)
}

/// `COMPACT_BYTES`: bytes behind their length plus one, as an `UNSIGNED_VARINT`.
pub fn compact_bytes(input: &[u8]) -> Parsed<'_, &[u8]> {
    required(input, compact_nullable_bytes)
}

/// `COMPACT_NULLABLE_BYTES`. A prefix of zero is null.
#[inline]
pub fn compact_nullable_bytes(input: &[u8]) -> Parsed<'_, Option<&[u8]>> {
    sized(input, compact_len)
}

/// Bytes behind a `VARINT` length, as in a record. Any negative length is null.
#[inline]
pub fn varint_bytes(input: &[u8]) -> Parsed<'_, Option<&[u8]>> {
    sized(input, varint)
}

/// The `INT32` count of an `ARRAY`, or `None` for a null one.
///
/// An element takes at least a byte, so a count above the bytes left is an error.
#[inline]
pub fn array_len(input: &[u8]) -> Parsed<'_, Option<usize>> {
    bounded(input, int32)
}

/// The count of a `COMPACT_ARRAY`, or `None` for a null one. It is bounded as in [`array_len`].
#[inline]
pub fn compact_array_len(input: &[u8]) -> Parsed<'_, Option<usize>> {
    bounded(input, compact_len)
}

/// The tagged fields that end a struct in a flexible version. Their framing is checked here.
#[inline]
pub fn tagged_fields(input: &[u8]) -> Parsed<'_, TaggedFields<'_>> {
    let (fields, count) = bounded(input, unsigned_varint)?;
    let mut rest = fields;
    for _ in 0..count.unwrap_or_default() {
        (rest, _) = tagged_field(rest)?;
    }
    Ok((rest, TaggedFields { rest: &fields[..fields.len() - rest.len()] }))
}

/// Iterates over tagged fields, as each one's tag and undecoded value.
#[derive(Debug, Clone, Default)]
pub struct TaggedFields<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for TaggedFields<'a> {
    type Item = (u32, &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (rest, field) = tagged_field(self.rest).ok()?;
        self.rest = rest;
        Some(field)
    }
}

#[inline]
fn tagged_field(input: &[u8]) -> Parsed<'_, (u32, &[u8])> {
    let (rest, tag) = unsigned_varint(input)?;
    let (rest, value) = sized(rest, unsigned_varint)?;
    Ok((rest, (tag, value.unwrap_or_default())))
}

#[inline]
fn compact_len(input: &[u8]) -> Parsed<'_, i64> {
    unsigned_varint.map(|prefix| i64::from(prefix) - 1).parse(input)
}

/// A length that the remaining input can hold, or `None` if it is negative.
#[inline]
fn bounded<N: Into<i64>>(
    input: &[u8],
    prefix: impl Fn(&[u8]) -> Parsed<'_, N>,
) -> Parsed<'_, Option<usize>> {
    let (rest, len) = prefix(input)?;
    match u64::try_from(len.into()) {
        Err(_) => Ok((rest, None)),
        Ok(len) if len <= rest.len() as u64 => Ok((rest, Some(len as usize))),
        Ok(_) => Err(fail(ErrorKind::BadLength, input)),
    }
}

#[inline]
fn sized<N: Into<i64>>(
    input: &[u8],
    prefix: impl Fn(&[u8]) -> Parsed<'_, N>,
) -> Parsed<'_, Option<&[u8]>> {
    match bounded(input, prefix)? {
        (rest, Some(len)) => Ok((&rest[len..], Some(&rest[..len]))),
        (rest, None) => Ok((rest, None)),
    }
}

fn required<'a, T>(
    input: &'a [u8],
    nullable: impl Fn(&'a [u8]) -> Parsed<'a, Option<T>>,
) -> Parsed<'a, T> {
    let (rest, value) = nullable(input)?;
    Ok((rest, value.ok_or(fail(ErrorKind::UnexpectedNull, input))?))
}

fn utf8<'a>(
    input: &'a [u8],
    (rest, text): (&'a [u8], Option<&'a [u8]>),
) -> Parsed<'a, Option<&'a str>> {
    let text = text.map(str::from_utf8).transpose();
    Ok((rest, text.map_err(|_| fail(ErrorKind::InvalidUtf8, input))?))
}

#[inline]
fn fail(kind: ErrorKind, input: &[u8]) -> nom::Err<ParseError> {
    nom::Err::Error(ParseError::new(kind, input))
}

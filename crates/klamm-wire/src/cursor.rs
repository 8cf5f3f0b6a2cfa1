//! A plain reader for the per-record path.

use crate::{ErrorKind, varint};

/// Reads the primitives that records are made of, and accepts exactly what [`parse`](crate::parse)
/// does.
///
/// It exists for speed: its errors are one byte and carry no position. After an error, how far the
/// cursor has moved is unspecified.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    /// A cursor at the start of `input`.
    #[inline]
    pub fn new(input: &'a [u8]) -> Self {
        Self { rest: input }
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Whether every byte has been read.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// The next `len` bytes.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], ErrorKind> {
        let (head, rest) = self.rest.split_at_checked(len).ok_or(ErrorKind::BadLength)?;
        self.rest = rest;
        Ok(head)
    }

    /// An `INT8`.
    #[inline(always)]
    pub fn int8(&mut self) -> Result<i8, ErrorKind> {
        self.array().map(i8::from_be_bytes)
    }

    /// A big-endian `INT16`.
    #[inline(always)]
    pub fn int16(&mut self) -> Result<i16, ErrorKind> {
        self.array().map(i16::from_be_bytes)
    }

    /// A big-endian `INT32`.
    #[inline(always)]
    pub fn int32(&mut self) -> Result<i32, ErrorKind> {
        self.array().map(i32::from_be_bytes)
    }

    /// A big-endian `INT64`.
    #[inline(always)]
    pub fn int64(&mut self) -> Result<i64, ErrorKind> {
        self.array().map(i64::from_be_bytes)
    }

    /// A zigzag `VARINT`.
    #[inline(always)]
    pub fn varint(&mut self) -> Result<i32, ErrorKind> {
        Ok(varint::unzigzag32(self.raw_varint::<5>()? as u32))
    }

    /// A zigzag `VARLONG`.
    #[inline(always)]
    pub fn varlong(&mut self) -> Result<i64, ErrorKind> {
        Ok(varint::unzigzag64(self.raw_varint::<10>()?))
    }

    /// Bytes behind a `VARINT` length. Any negative length is null.
    #[inline(always)]
    pub fn varint_bytes(&mut self) -> Result<Option<&'a [u8]>, ErrorKind> {
        // The low bit of a zigzag value is its sign, which saves undoing the zigzag.
        let raw = self.raw_varint::<5>()? as u32;
        if raw & 1 == 1 { Ok(None) } else { self.take((raw >> 1) as usize).map(Some) }
    }

    /// Bytes behind an `INT32` length. Any negative length is null.
    #[inline(always)]
    pub fn nullable_bytes(&mut self) -> Result<Option<&'a [u8]>, ErrorKind> {
        match usize::try_from(self.int32()?) {
            Ok(len) => self.take(len).map(Some),
            Err(_) => Ok(None),
        }
    }

    #[inline(always)]
    fn raw_varint<const MAX_LEN: usize>(&mut self) -> Result<u64, ErrorKind> {
        let (rest, raw) = varint::read::<MAX_LEN>(self.rest)?;
        self.rest = rest;
        Ok(raw)
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], ErrorKind> {
        let (head, rest) = self.rest.split_first_chunk().ok_or(ErrorKind::UnexpectedEnd)?;
        self.rest = rest;
        Ok(*head)
    }
}

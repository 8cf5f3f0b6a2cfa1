//! A record's headers, read on demand from immutable bytes.

use std::fmt;

use klamm_wire::{Cursor, ErrorKind as WireError};

/// Iterates over a record's headers in their stored order. Names may repeat.
///
/// It is only a cursor over the record's bytes: nothing is built or cached, so any number of threads
/// can read one record's headers without a lock.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Headers<'a> {
    rest: &'a [u8],
}

/// One header.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Header<'a> {
    name: &'a [u8],
    value: Option<&'a [u8]>,
}

impl<'a> Headers<'a> {
    /// From what `as_encoded` returned. With other bytes, iteration ends at the first bad header.
    #[inline]
    pub(crate) fn from_encoded(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// The headers not yet returned, as a record stores them after their count.
    #[inline]
    pub(crate) fn as_encoded(&self) -> &'a [u8] {
        self.rest
    }

    /// Whether no header is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Checks that the rest of a record is a count and exactly that many headers.
    #[inline(always)]
    pub(crate) fn check(mut record: Cursor<'a>) -> Result<Self, WireError> {
        if let [0] = record.rest() {
            return Ok(Self { rest: &record.rest()[1..] });
        }
        let count = record.varint()?;
        let headers = Self { rest: record.rest() };
        for _ in 0..count {
            Header::read(&mut record)?;
        }
        if count >= 0 && record.is_empty() { Ok(headers) } else { Err(WireError::BadLength) }
    }
}

impl<'a> Iterator for Headers<'a> {
    type Item = Header<'a>;

    #[inline]
    fn next(&mut self) -> Option<Header<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let mut cursor = Cursor::new(self.rest);
        let header = Header::read(&mut cursor).ok()?;
        self.rest = cursor.rest();
        Some(header)
    }
}

impl fmt::Debug for Headers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl<'a> Header<'a> {
    /// A header to write.
    #[inline]
    pub fn new(name: &'a (impl AsRef<[u8]> + ?Sized), value: Option<&'a [u8]>) -> Self {
        Self { name: name.as_ref(), value }
    }

    /// The name. It should be UTF-8, but brokers do not check.
    #[inline]
    pub fn name(&self) -> &'a [u8] {
        self.name
    }

    /// The value, or `None` if it is null.
    #[inline]
    pub fn value(&self) -> Option<&'a [u8]> {
        self.value
    }

    #[inline(always)]
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, WireError> {
        let name = cursor.varint_bytes()?.ok_or(WireError::UnexpectedNull)?;
        Ok(Self { name, value: cursor.varint_bytes()? })
    }
}

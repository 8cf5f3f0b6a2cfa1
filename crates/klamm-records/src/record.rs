//! A record, borrowed or copied out.

use klamm_wire::Offset;

use crate::Headers;

/// One record, borrowed from the bytes that hold it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record<'a> {
    offset: Offset,
    timestamp: Timestamp,
    key: Option<&'a [u8]>,
    value: Option<&'a [u8]>,
    headers: &'a [u8],
}

/// A record's time in milliseconds since the Unix epoch, and who set it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Timestamp {
    /// The format has no timestamps.
    None,
    /// Set by the producer, which may give -1 for none.
    Create(i64),
    /// Set by the broker as it appended the record.
    Append(i64),
}

impl Timestamp {
    /// The milliseconds, whoever set them. It is `None` if there is no timestamp or it is -1.
    #[inline]
    pub fn millis(self) -> Option<i64> {
        match self {
            Self::None | Self::Create(-1) | Self::Append(-1) => None,
            Self::Create(millis) | Self::Append(millis) => Some(millis),
        }
    }
}

impl<'a> Record<'a> {
    #[inline]
    pub(crate) fn new(
        offset: Offset,
        timestamp: Timestamp,
        key: Option<&'a [u8]>,
        value: Option<&'a [u8]>,
        headers: Headers<'a>,
    ) -> Self {
        Self { offset, timestamp, key, value, headers: headers.as_encoded() }
    }

    /// The record's place in its partition.
    #[inline]
    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// The record's time.
    #[inline]
    pub fn timestamp(&self) -> Timestamp {
        self.timestamp
    }

    /// The key, or `None` if it is null. An empty key is not null.
    #[inline]
    pub fn key(&self) -> Option<&'a [u8]> {
        self.key
    }

    /// The value, or `None` for a tombstone. An empty value is not null.
    #[inline]
    pub fn value(&self) -> Option<&'a [u8]> {
        self.value
    }

    /// Every header, in order.
    #[inline]
    pub fn headers(&self) -> Headers<'a> {
        Headers::from_encoded(self.headers)
    }

    /// The value of the last header with this name, as Java's `lastHeader` picks it.
    ///
    /// It is `None` both if there is no such header and if its value is null;
    /// [`headers`](Self::headers) tells the two apart.
    #[inline]
    pub fn header(&self, name: impl AsRef<[u8]>) -> Option<&'a [u8]> {
        self.headers().filter(|header| header.name() == name.as_ref()).last()?.value()
    }

    /// Copies the record into one allocation of its own, so that it pins no buffer.
    pub fn into_owned(self) -> OwnedRecord {
        let (key, value) = (self.key.unwrap_or_default(), self.value.unwrap_or_default());
        OwnedRecord {
            offset: self.offset,
            timestamp: self.timestamp,
            key_len: self.key.map(<[u8]>::len),
            value_len: self.value.map(<[u8]>::len),
            bytes: [key, value, self.headers].concat().into(),
        }
    }
}

/// A record that owns its bytes.
#[derive(Clone, PartialEq, Eq)]
pub struct OwnedRecord {
    offset: Offset,
    timestamp: Timestamp,
    key_len: Option<usize>,
    value_len: Option<usize>,
    /// The key, the value and the headers, back to back.
    bytes: Box<[u8]>,
}

impl OwnedRecord {
    /// The record, to read as any other.
    pub fn as_record(&self) -> Record<'_> {
        let (key, rest) = self.bytes.split_at(self.key_len.unwrap_or(0));
        let (value, headers) = rest.split_at(self.value_len.unwrap_or(0));
        Record {
            offset: self.offset,
            timestamp: self.timestamp,
            key: self.key_len.map(|_| key),
            value: self.value_len.map(|_| value),
            headers,
        }
    }
}

impl std::fmt::Debug for OwnedRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_record().fmt(f)
    }
}

//! Splitting a record set into entries, and reading their headers.

use klamm_wire::{LeaderEpoch, Offset, ProducerId};

use crate::layout::{self, attribute, batch, message};
use crate::{Batch, Error, ErrorKind, Magic, Timestamp, crc};

/// Iterates over the whole entries of a record set: a fetch or produce payload, or a log segment.
///
/// It ends at a cut-off tail, which is normal in a fetch, and after the first error.
#[derive(Debug, Clone)]
pub struct Batches<'a> {
    rest: &'a [u8],
    failed: bool,
}

impl<'a> Batches<'a> {
    /// Starts at the first byte of `set`.
    #[inline]
    pub fn new(set: &'a [u8]) -> Self {
        Self { rest: set, failed: false }
    }

    /// The bytes not yet returned. Once iteration ends, they are the cut-off tail or start with the
    /// bad entry.
    #[inline]
    pub fn remainder(&self) -> &'a [u8] {
        self.rest
    }
}

impl<'a> Iterator for Batches<'a> {
    type Item = Result<RawBatch<'a>, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let parsed = RawBatch::parse(self.rest).transpose()?;
        match &parsed {
            Ok(batch) => self.rest = &self.rest[batch.bytes.len()..],
            Err(_) => self.failed = true,
        }
        Some(parsed)
    }
}

/// One whole entry whose CRC has not been checked: a record batch, a message or a wrapper.
///
/// Its header can be read. Its records can be reached only through [`verify`](Self::verify) or
/// [`trust`](Self::trust).
#[derive(Clone, Copy)]
pub struct RawBatch<'a> {
    /// At least `magic.min_entry_len()` long.
    bytes: &'a [u8],
    magic: Magic,
}

/// The idempotent or transactional producer of a batch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProducerStamp {
    /// Its id.
    pub id: ProducerId,
    /// Its epoch.
    pub epoch: i16,
    /// The sequence number of the batch's base offset, or -1 in a control batch.
    pub base_sequence: i32,
}

impl<'a> RawBatch<'a> {
    /// The entry at the start of `input`, or `None` if it is not all there.
    #[inline(always)]
    pub fn parse(input: &'a [u8]) -> Result<Option<Self>, Error> {
        if input.len() < layout::BODY {
            return Ok(None);
        }
        let fail =
            |kind| Error::new(Offset(i64::from_be_bytes(field(input, layout::OFFSET))), kind);
        let size = i32::from_be_bytes(field(input, layout::SIZE));
        let len = layout::BODY + usize::try_from(size).unwrap_or(0);
        if len < Magic::V0.min_entry_len() {
            return Err(fail(ErrorKind::BadSize(size)));
        }
        // The length comes first: brokers pad a converted set with an entry that is too long to fit.
        let Some(bytes) = input.get(..len) else { return Ok(None) };
        let magic = bytes[layout::MAGIC];
        let magic =
            Magic::from_byte(magic).ok_or_else(|| fail(ErrorKind::UnknownMagic(magic as i8)))?;
        if len < magic.min_entry_len() {
            return Err(fail(ErrorKind::BadSize(size)));
        }
        Ok(Some(Self { bytes, magic }))
    }

    /// Checks the CRC and the header.
    ///
    /// A wrapper's CRC covers every inner byte, so the inner messages' own are not checked.
    #[inline(always)]
    pub fn verify(self) -> Result<Batch<'a>, Error> {
        let (stored, computed) = match self.magic {
            Magic::V2 => (batch::CRC, crc::crc32c(&self.bytes[batch::ATTRIBUTES..])),
            _ => (message::CRC, crc32fast::hash(&self.bytes[layout::MAGIC..])),
        };
        let stored = u32::from_be_bytes(field(self.bytes, stored));
        if stored != computed {
            return Err(self.error(ErrorKind::CrcMismatch { stored, computed }));
        }
        self.trust()
    }

    /// Checks the header but not the CRC. Damage can then give wrong records, though never a panic.
    #[inline(always)]
    pub fn trust(self) -> Result<Batch<'a>, Error> {
        Batch::new(self)
    }

    /// The whole entry, as stored.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The entry's format.
    #[inline]
    pub fn magic(&self) -> Magic {
        self.magic
    }

    /// The first offset that the entry covers. A legacy wrapper does not state it.
    #[inline]
    pub fn base_offset(&self) -> Option<Offset> {
        (!self.is_wrapper()).then(|| self.stored_offset())
    }

    /// The last offset that the entry covers, though compaction may have removed that record.
    #[inline]
    pub fn last_offset(&self) -> Offset {
        Offset(self.stored_offset().0.saturating_add(self.last_offset_delta().into()))
    }

    /// Where to read on after this entry, whether or not it has anything to deliver.
    #[inline]
    pub fn next_offset(&self) -> Offset {
        self.last_offset().next()
    }

    /// The number of records that the header claims. A legacy wrapper does not state it.
    #[inline]
    pub fn record_count(&self) -> Option<i32> {
        match self.magic {
            Magic::V2 => Some(self.int32(batch::COUNT)),
            _ => (!self.is_wrapper()).then_some(1),
        }
    }

    /// The latest timestamp in the entry.
    #[inline]
    pub fn max_timestamp(&self) -> Timestamp {
        let millis = match self.magic {
            Magic::V0 => return Timestamp::None,
            Magic::V1 => self.int64(message::TIMESTAMP),
            Magic::V2 => self.int64(batch::MAX_TIMESTAMP),
        };
        match self.attributes() & attribute::APPEND_TIME {
            0 => Timestamp::Create(millis),
            _ => Timestamp::Append(millis),
        }
    }

    /// The epoch of the leader that appended the batch.
    #[inline]
    pub fn leader_epoch(&self) -> Option<LeaderEpoch> {
        self.is_v2().then(|| LeaderEpoch(self.int32(batch::LEADER_EPOCH)))?.known()
    }

    /// The producer, if it was idempotent or transactional.
    #[inline]
    pub fn producer(&self) -> Option<ProducerStamp> {
        Some(ProducerStamp {
            id: self.is_v2().then(|| ProducerId(self.int64(batch::PRODUCER_ID)))?.known()?,
            epoch: i16::from_be_bytes(field(self.bytes, batch::PRODUCER_EPOCH)),
            base_sequence: self.int32(batch::BASE_SEQUENCE),
        })
    }

    /// Whether the batch is part of a transaction.
    #[inline]
    pub fn is_transactional(&self) -> bool {
        self.is_v2() && self.attributes() & attribute::TRANSACTIONAL != 0
    }

    /// Whether the batch holds a marker, which takes an offset but is not for applications.
    #[inline]
    pub fn is_control(&self) -> bool {
        self.is_v2() && self.attributes() & attribute::CONTROL != 0
    }

    #[inline]
    pub(crate) fn stored_offset(&self) -> Offset {
        Offset(self.int64(layout::OFFSET))
    }

    #[inline]
    pub(crate) fn last_offset_delta(&self) -> i32 {
        if self.is_v2() { self.int32(batch::LAST_OFFSET_DELTA) } else { 0 }
    }

    #[inline]
    pub(crate) fn codec_id(&self) -> u8 {
        self.attributes() & attribute::CODEC
    }

    #[inline]
    pub(crate) fn int64(&self, at: usize) -> i64 {
        i64::from_be_bytes(field(self.bytes, at))
    }

    #[inline]
    pub(crate) fn error(&self, kind: ErrorKind) -> Error {
        Error::new(self.stored_offset(), kind)
    }

    #[inline]
    fn int32(&self, at: usize) -> i32 {
        i32::from_be_bytes(field(self.bytes, at))
    }

    #[inline]
    fn attributes(&self) -> u8 {
        self.bytes[if self.is_v2() { batch::ATTRIBUTES + 1 } else { message::ATTRIBUTES }]
    }

    #[inline]
    fn is_v2(&self) -> bool {
        self.magic == Magic::V2
    }

    #[inline]
    fn is_wrapper(&self) -> bool {
        !self.is_v2() && self.codec_id() != 0
    }
}

impl std::fmt::Debug for RawBatch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RawBatch")
            .field("magic", &self.magic)
            .field("base_offset", &self.base_offset())
            .field("last_offset", &self.last_offset())
            .field("len", &self.bytes.len())
            .finish_non_exhaustive()
    }
}

/// A header field. Callers have checked that the entry is long enough.
#[inline(always)]
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut field = [0; N];
    field.copy_from_slice(&bytes[at..at + N]);
    field
}

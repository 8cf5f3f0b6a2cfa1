//! An entry that has passed its checks, and the way from it to its records.

use std::ops::Deref;

use klamm_compress::{Codec, Decompressor};
use klamm_wire::Cursor;

use crate::{Error, ErrorKind, Magic, RawBatch, Records, layout, legacy};

/// An entry whose header, and normally CRC, have been checked.
///
/// The header's fields are [`RawBatch`]'s methods, which this derefs to.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    raw: RawBatch<'a>,
    codec: Codec,
    payload: &'a [u8],
}

/// What a control batch marks. Types other than these two exist, and consumers ignore them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ControlType(pub i16);

impl ControlType {
    /// The producer's transaction was aborted.
    pub const ABORT: Self = Self(0);
    /// The producer's transaction was committed.
    pub const COMMIT: Self = Self(1);
}

impl<'a> Batch<'a> {
    #[inline(always)]
    pub(crate) fn new(raw: RawBatch<'a>) -> Result<Self, Error> {
        let codec = Codec::from_id(raw.codec_id())
            .filter(|codec| *codec != Codec::Zstd || raw.magic() == Magic::V2)
            .ok_or_else(|| raw.error(ErrorKind::UnknownCodec(raw.codec_id())))?;
        if raw.last_offset_delta() < 0 || raw.last_offset().0 == i64::MAX {
            return Err(raw.error(ErrorKind::BadOffsets));
        }
        let payload = match (raw.magic(), codec) {
            (Magic::V2, _) => &raw.as_bytes()[layout::batch::RECORDS..],
            (_, Codec::None) => raw.as_bytes(),
            _ => legacy::wrapped_bytes(&raw).map_err(|kind| raw.error(kind))?,
        };
        // With no bytes there is nothing to inflate, whatever the attributes say.
        let codec = if payload.is_empty() { Codec::None } else { codec };
        Ok(Self { raw, codec, payload })
    }

    /// Iterates over the records, inflating them into `inflater` if they are compressed.
    #[inline]
    pub fn records<'b>(&self, inflater: &'b mut Inflater) -> Result<Records<'b>, Error>
    where
        'a: 'b,
    {
        if self.codec == Codec::None {
            return self.records_in(self.payload);
        }
        let Inflater { decompressor, buffer, limit } = inflater;
        decompressor
            .decompress_to_vec(self.codec, self.magic().framing(), self.payload, buffer, *limit)
            .map_err(|error| self.error(ErrorKind::Inflate(error)))?;
        self.records_in(buffer)
    }

    /// How the payload is compressed.
    #[inline]
    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// The bytes that hold the records, as stored and so perhaps compressed.
    #[inline]
    pub fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// Inflates the payload into memory that the caller manages. Returns its length, or `None` if
    /// `out` is too short.
    #[inline]
    pub fn inflate(
        &self,
        decompressor: &mut Decompressor,
        out: &mut [u8],
    ) -> Result<Option<usize>, Error> {
        match decompressor.decompress(self.codec, self.magic().framing(), self.payload, out) {
            Ok(len) => Ok(Some(len)),
            Err(klamm_compress::Error::OutputFull) => Ok(None),
            Err(error) => Err(self.error(ErrorKind::Inflate(error))),
        }
    }

    /// Iterates over the records in `plain`: what [`inflate`](Self::inflate) wrote, or the
    /// [`payload`](Self::payload) if there is no codec.
    #[inline(always)]
    pub fn records_in<'b>(&self, plain: &'b [u8]) -> Result<Records<'b>, Error> {
        Records::new(self, plain)
    }

    /// What the batch marks. It is `None` for data, and for a control batch that compaction emptied.
    pub fn control_type(&self) -> Result<Option<ControlType>, Error> {
        let fail = |rule| self.error(ErrorKind::BadControl(rule));
        if !self.is_control() {
            return Ok(None);
        }
        if self.codec != Codec::None {
            return Err(fail("it is compressed"));
        }
        let Some(record) = self.records_in(self.payload)?.next().transpose()? else {
            return Ok(None);
        };
        let mut key = Cursor::new(record.key().unwrap_or_default());
        match (key.int16(), key.int16()) {
            (Ok(0..), Ok(kind)) => Ok(Some(ControlType(kind))),
            _ => Err(fail("its key is not a version and a type")),
        }
    }
}

impl<'a> Deref for Batch<'a> {
    type Target = RawBatch<'a>;

    #[inline]
    fn deref(&self) -> &RawBatch<'a> {
        &self.raw
    }
}

impl std::fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Batch").field(&self.raw).field(&self.codec).finish()
    }
}

/// Codec state and a buffer for [`Batch::records`]. Once warm, it inflates without allocating.
pub struct Inflater {
    decompressor: Decompressor,
    buffer: Vec<u8>,
    limit: usize,
}

impl Inflater {
    /// The default cap on one inflated batch: 128 times the size that brokers accept by default.
    pub const DEFAULT_LIMIT: usize = 128 << 20;

    /// An inflater that refuses batches of more than `limit` inflated bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self { decompressor: Decompressor::new(), buffer: Vec::new(), limit }
    }
}

impl Default for Inflater {
    fn default() -> Self {
        Self::with_limit(Self::DEFAULT_LIMIT)
    }
}

impl std::fmt::Debug for Inflater {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inflater").field("limit", &self.limit).finish_non_exhaustive()
    }
}

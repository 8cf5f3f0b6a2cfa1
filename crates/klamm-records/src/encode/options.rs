//! What a caller says about a batch and about a record.

use klamm_compress::Codec;
use klamm_wire::{LeaderEpoch, Offset, ProducerId};

use crate::layout::attribute;
use crate::{Header, Headers, Magic, ProducerStamp, Record};

/// The header of a batch to write. The default is plain magic 2 at offset 0, as a producer sends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[must_use]
pub struct BatchOptions {
    pub(super) magic: Magic,
    pub(super) codec: Codec,
    pub(super) base_offset: Offset,
    pub(super) append_time: Option<i64>,
    pub(super) leader_epoch: Option<LeaderEpoch>,
    pub(super) producer: Option<ProducerStamp>,
    pub(super) transactional: bool,
    pub(super) control: bool,
}

impl BatchOptions {
    /// The format.
    pub fn magic(self, magic: Magic) -> Self {
        Self { magic, ..self }
    }

    /// The codec. zstd needs magic 2.
    pub fn codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    /// The first offset that the batch covers.
    pub fn base_offset(self, base_offset: Offset) -> Self {
        Self { base_offset, ..self }
    }

    /// Stamps every record with this time, as a broker does on a `LogAppendTime` topic. Magic 0 has
    /// no timestamps and drops it.
    pub fn append_time(self, millis: i64) -> Self {
        Self { append_time: Some(millis), ..self }
    }

    /// The epoch of the leader that appends the batch. Only magic 2 stores it.
    pub fn leader_epoch(self, epoch: LeaderEpoch) -> Self {
        Self { leader_epoch: Some(epoch), ..self }
    }

    /// The idempotent producer, and the sequence number of the base offset. It needs magic 2.
    pub fn producer(self, id: ProducerId, epoch: i16, base_sequence: i32) -> Self {
        Self { producer: Some(ProducerStamp { id, epoch, base_sequence }), ..self }
    }

    /// Whether the batch is part of a transaction. It needs magic 2.
    pub fn transactional(self, transactional: bool) -> Self {
        Self { transactional, ..self }
    }

    /// Whether the batch holds markers in place of data. It needs magic 2.
    pub fn control(self, control: bool) -> Self {
        Self { control, ..self }
    }

    pub(super) fn attributes(&self, codec: Codec) -> u8 {
        let flag = |set, bit| if set { bit } else { 0 };
        codec.id()
            | flag(self.append_time.is_some() && self.magic != Magic::V0, attribute::APPEND_TIME)
            | flag(self.transactional, attribute::TRANSACTIONAL)
            | flag(self.control, attribute::CONTROL)
    }
}

/// A record to write. It starts with a null key and value, no headers, and no timestamp (-1).
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct NewRecord<'a> {
    pub(super) timestamp: i64,
    pub(super) key: Option<&'a [u8]>,
    pub(super) value: Option<&'a [u8]>,
    /// Those of the record that this one copies.
    copied_headers: &'a [u8],
    headers: &'a [Header<'a>],
}

impl<'a> NewRecord<'a> {
    /// A record with nothing in it.
    #[inline]
    pub fn new() -> Self {
        Self { timestamp: -1, key: None, value: None, copied_headers: &[], headers: &[] }
    }

    /// The create time, in milliseconds since the Unix epoch. Magic 0 drops it.
    #[inline]
    pub fn timestamp(self, timestamp: i64) -> Self {
        Self { timestamp, ..self }
    }

    /// The key.
    #[inline]
    pub fn key(self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        self.nullable_key(Some(key.as_ref()))
    }

    /// The key, or null.
    #[inline]
    pub fn nullable_key(self, key: Option<&'a [u8]>) -> Self {
        Self { key, ..self }
    }

    /// The value.
    #[inline]
    pub fn value(self, value: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        self.nullable_value(Some(value.as_ref()))
    }

    /// The value, or null for a tombstone.
    #[inline]
    pub fn nullable_value(self, value: Option<&'a [u8]>) -> Self {
        Self { value, ..self }
    }

    /// The headers, in order. They need magic 2.
    #[inline]
    pub fn headers(self, headers: &'a [Header<'a>]) -> Self {
        Self { headers, copied_headers: &[], ..self }
    }

    #[inline]
    pub(super) fn has_headers(&self) -> bool {
        !self.headers.is_empty() || !Headers::from_encoded(self.copied_headers).is_empty()
    }

    pub(super) fn each_header(&self) -> impl Iterator<Item = Header<'a>> + Clone {
        Headers::from_encoded(self.copied_headers).chain(self.headers.iter().copied())
    }
}

impl Default for NewRecord<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> From<Record<'a>> for NewRecord<'a> {
    /// Everything but the offset, which the builder assigns.
    fn from(record: Record<'a>) -> Self {
        Self {
            timestamp: record.timestamp().millis().unwrap_or(-1),
            key: record.key(),
            value: record.value(),
            copied_headers: record.headers().as_encoded(),
            headers: &[],
        }
    }
}

//! A record on its way to a topic.

use klamm_protocol::PartitionId;
use klamm_records::{Header, NewRecord, Record};

/// A record to send. It only borrows, since [`send`](crate::Producer::send) copies it into a batch.
///
/// It starts with a null key and value and no headers.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct ProducerRecord<'a> {
    pub(crate) topic: &'a str,
    pub(crate) partition: Option<PartitionId>,
    pub(crate) key: Option<&'a [u8]>,
    pub(crate) has_timestamp: bool,
    pub(crate) content: NewRecord<'a>,
}

impl<'a> ProducerRecord<'a> {
    /// An empty record for this topic.
    #[inline]
    pub fn to(topic: &'a str) -> Self {
        Self { topic, partition: None, key: None, has_timestamp: false, content: NewRecord::new() }
    }

    /// The partition, in place of the one that the [`Partitioner`](crate::Partitioner) would pick.
    #[inline]
    pub fn partition(self, partition: impl Into<PartitionId>) -> Self {
        Self { partition: Some(partition.into()), ..self }
    }

    /// The key.
    #[inline]
    pub fn key(self, key: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        self.nullable_key(Some(key.as_ref()))
    }

    /// The key, or null.
    #[inline]
    pub fn nullable_key(self, key: Option<&'a [u8]>) -> Self {
        Self { key, content: self.content.nullable_key(key), ..self }
    }

    /// The value.
    #[inline]
    pub fn value(self, value: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        self.nullable_value(Some(value.as_ref()))
    }

    /// The value, or null for a tombstone.
    #[inline]
    pub fn nullable_value(self, value: Option<&'a [u8]>) -> Self {
        Self { content: self.content.nullable_value(value), ..self }
    }

    /// The headers, in order. They need Kafka 0.11.
    #[inline]
    pub fn headers(self, headers: &'a [Header<'a>]) -> Self {
        Self { content: self.content.headers(headers), ..self }
    }

    /// The create time in milliseconds since the Unix epoch, or -1 for none. The default is the time
    /// of sending.
    #[inline]
    pub fn timestamp(self, millis: i64) -> Self {
        Self { has_timestamp: true, content: self.content.timestamp(millis), ..self }
    }

    /// The key, value, headers and timestamp of a record that was read.
    ///
    /// A later [`headers`](Self::headers) replaces the copied ones. Retention goes by the copied
    /// timestamp, so give an old record a new one if it is to be kept for long.
    #[inline]
    pub fn copy_of(self, record: Record<'a>) -> Self {
        Self { key: record.key(), has_timestamp: true, content: record.into(), ..self }
    }
}

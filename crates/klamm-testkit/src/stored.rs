//! What a test can read back from a log.

use klamm_protocol::Offset;
use klamm_records::{Codec, Error, Inflater, Magic, ProducerStamp, RawBatch, Record, Timestamp};

/// An entry of a log: a record batch, a message or a wrapper.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredBatch {
    /// Its format.
    pub magic: Magic,
    /// Its compression.
    pub codec: Codec,
    /// Its size in the log, in bytes.
    pub len: usize,
    /// Its producer's id, epoch and first sequence, if that was idempotent.
    pub producer: Option<ProducerStamp>,
    /// Its records.
    pub records: Vec<StoredRecord>,
}

/// A record in a log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredRecord {
    /// Its offset.
    pub offset: Offset,
    /// Its timestamp.
    pub timestamp: Timestamp,
    /// Its key.
    pub key: Option<Vec<u8>>,
    /// Its value.
    pub value: Option<Vec<u8>>,
    /// Its headers, as names and values.
    pub headers: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

impl StoredBatch {
    pub(crate) fn read(entry: RawBatch<'_>, inflater: &mut Inflater) -> Result<Self, Error> {
        let batch = entry.verify()?;
        let records = batch.records(inflater)?.map(|record| record.map(StoredRecord::copy));
        Ok(Self {
            magic: batch.magic(),
            codec: batch.codec(),
            len: batch.as_bytes().len(),
            producer: batch.producer(),
            records: records.collect::<Result<_, _>>()?,
        })
    }
}

impl StoredRecord {
    fn copy(record: Record<'_>) -> Self {
        let headers = record.headers().map(|h| (h.name().to_vec(), h.value().map(<[u8]>::to_vec)));
        Self {
            offset: record.offset(),
            timestamp: record.timestamp(),
            key: record.key().map(<[u8]>::to_vec),
            value: record.value().map(<[u8]>::to_vec),
            headers: headers.collect(),
        }
    }
}

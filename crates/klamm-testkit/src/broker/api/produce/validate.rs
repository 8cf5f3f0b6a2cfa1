//! What a leader checks before it appends, in Kafka's order.

use klamm_protocol::{ApiVersion, ErrorCode, Offset};
use klamm_records::{Batch, Batches, Codec, Inflater, Magic, RawBatch};

use super::BATCHES_FROM;
use crate::broker::State;
use crate::broker::api::Call;
use crate::broker::configs::{CLEANUP_POLICY, MAX_MESSAGE_BYTES, TIMESTAMP_TYPE};
use crate::broker::topics::Topic;

const ZSTD_FROM: ApiVersion = 7;

/// Why a partition's records got an error.
pub(super) struct Refusal {
    pub(super) code: ErrorCode,
    pub(super) message: Option<String>,
    /// The places in the batch of the records that are to blame.
    pub(super) culprits: Vec<i32>,
}

impl Refusal {
    pub(super) fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { message: Some(message.to_string()), ..code.into() }
    }
}

impl From<ErrorCode> for Refusal {
    fn from(code: ErrorCode) -> Self {
        Self { code, message: None, culprits: Vec::new() }
    }
}

/// What one request may write to one topic.
pub(super) struct Rules {
    version: ApiVersion,
    newest_magic: Magic,
    max_entry_len: usize,
    needs_keys: bool,
    pub(super) stamps_time: bool,
}

impl Rules {
    pub(super) fn new(state: &State, topic: &Topic, call: &Call) -> Self {
        let configs = state.topic_configs(topic, call.broker);
        Self {
            version: call.version,
            newest_magic: state.settings.newest_magic(),
            max_entry_len: configs[MAX_MESSAGE_BYTES].0.parse().expect("checked when it was set"),
            needs_keys: configs[CLEANUP_POLICY].0.contains("compact"),
            stamps_time: configs[TIMESTAMP_TYPE].0 == "LogAppendTime",
        }
    }

    /// The entries of a record set, of which there is at least one.
    pub(super) fn validate<'a>(&self, set: &'a [u8]) -> Result<Vec<Batch<'a>>, Refusal> {
        let mut batches = Batches::new(set);
        let entries = batches.by_ref().collect::<Result<Vec<_>, _>>().map_err(corrupt)?;
        if entries.is_empty() || !batches.remainder().is_empty() {
            return Err(self.invalid("the record set is empty or cut off"));
        }
        let is_batch = |entry: &RawBatch<'_>| entry.magic() == Magic::V2;
        if (self.version >= BATCHES_FROM || entries.iter().any(is_batch))
            && !matches!(&entries[..], [only] if is_batch(only))
        {
            return Err(self.invalid("the record set is not one batch of magic 2"));
        }
        entries.into_iter().map(|entry| self.check_entry(entry)).collect()
    }

    fn check_entry<'a>(&self, entry: RawBatch<'a>) -> Result<Batch<'a>, Refusal> {
        if entry.magic() > self.newest_magic {
            return Err(corrupt("the magic is unknown"));
        }
        if entry.as_bytes().len() > self.max_entry_len {
            return Err(ErrorCode::MESSAGE_TOO_LARGE.into());
        }
        let batch = entry.verify().map_err(corrupt)?;
        if batch.codec() == Codec::Zstd && self.version < ZSTD_FROM {
            return Err(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE.into());
        }
        if batch.magic() == Magic::V2 {
            check_header(entry).map_err(|fault| self.invalid(fault))?;
        }
        self.check_records(&batch)?;
        Ok(batch)
    }

    fn check_records(&self, batch: &Batch<'_>) -> Result<(), Refusal> {
        let (mut inflater, mut culprits) = (Inflater::default(), Vec::new());
        let records = batch.records(&mut inflater).map_err(|error| self.invalid(error))?;
        for (record, index) in records.zip(0..) {
            if record.map_err(|error| self.invalid(error))?.key().is_none() && self.needs_keys {
                culprits.push(index);
            }
        }
        if culprits.is_empty() {
            return Ok(());
        }
        Err(Refusal { culprits, ..self.invalid("a compacted topic takes no record without a key") })
    }

    /// Brokers without batches are older than the code for an invalid record.
    fn invalid(&self, fault: impl ToString) -> Refusal {
        match self.newest_magic {
            Magic::V2 => Refusal::new(ErrorCode::INVALID_RECORD, fault),
            _ => corrupt(fault),
        }
    }
}

fn check_header(batch: RawBatch<'_>) -> Result<(), &'static str> {
    let count = batch.record_count().unwrap_or(0);
    if batch.base_offset() != Some(Offset(0)) {
        Err("the base offset is not 0")
    } else if count <= 0 || batch.next_offset() != Offset(count.into()) {
        Err("the record count does not match the offsets")
    } else if batch.producer().is_some_and(|producer| producer.base_sequence < 0) {
        Err("the batch has a producer id but no sequence")
    } else if batch.is_control() || batch.is_transactional() {
        Err("the batch belongs to a transaction")
    } else {
        Ok(())
    }
}

fn corrupt(fault: impl ToString) -> Refusal {
    Refusal::new(ErrorCode::CORRUPT_MESSAGE, fault)
}

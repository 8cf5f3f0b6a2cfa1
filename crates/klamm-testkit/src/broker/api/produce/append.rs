//! Giving checked entries their place in a log.

use std::error::Error;

use klamm_protocol::{ErrorCode, Offset};
use klamm_records::{Batch, BatchBuilder, BatchOptions, Compressor, Inflater, Magic};

use super::validate::Refusal;
use crate::broker::log::Log;

/// Where a batch has its base offset and its leader epoch. The CRC covers neither.
const BASE_OFFSET: std::ops::Range<usize> = 0..8;
const LEADER_EPOCH: std::ops::Range<usize> = 12..16;

/// Where the first record went, and the time to report with it.
pub(super) struct Placed {
    pub(super) offset: Offset,
    pub(super) time: Option<i64>,
}

/// Appends every entry or none. With a `time`, the records get that as their timestamp.
pub(super) fn all(
    log: &mut Log,
    entries: &[Batch<'_>],
    time: Option<i64>,
) -> Result<Placed, Refusal> {
    let (offset, epoch) = (log.end(), log.epochs().current());
    let mut bytes = Vec::new();
    match entries {
        [batch] if batch.magic() == Magic::V2 && time.is_none() => {
            bytes.extend_from_slice(batch.as_bytes());
            bytes[BASE_OFFSET].copy_from_slice(&offset.0.to_be_bytes());
            bytes[LEADER_EPOCH].copy_from_slice(&epoch.0.to_be_bytes());
        }
        _ => {
            let options = BatchOptions::default().leader_epoch(epoch);
            let options = time.map_or(options, |time| options.append_time(time));
            let rewritten = entries.iter().try_fold(offset, |offset, entry| {
                rewrite(entry, options.base_offset(offset), &mut bytes)
            });
            rewritten.map_err(|error| Refusal::new(ErrorCode::CORRUPT_MESSAGE, error))?;
        }
    }
    log.append(&bytes);
    Ok(Placed { offset, time })
}

/// Writes an entry anew in its own format, and returns the offset after it.
fn rewrite(
    entry: &Batch<'_>,
    options: BatchOptions,
    out: &mut Vec<u8>,
) -> Result<Offset, Box<dyn Error>> {
    let mut options = options.magic(entry.magic()).codec(entry.codec());
    if let Some(producer) = entry.producer() {
        options = options.producer(producer.id, producer.epoch, producer.base_sequence);
    }
    let mut builder = BatchBuilder::new(options);
    for record in entry.records(&mut Inflater::default())? {
        builder.push(record?.into())?;
    }
    builder.finish(&mut Compressor::new(), out)?;
    Ok(builder.next_offset())
}

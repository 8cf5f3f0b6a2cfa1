//! Writing magic 0 and 1.

use klamm_compress::{Codec, Compressor};
use klamm_wire::write;

use super::{BatchOptions, Draft, EncodeError, NewRecord, int32_len, patch_len, seal};
use crate::{Magic, layout};

pub(super) fn record_len(magic: Magic, record: &NewRecord<'_>) -> Result<usize, EncodeError> {
    if record.has_headers() {
        return Err(EncodeError::NeedsMagic2("headers"));
    }
    let fields = [record.key, record.value].map(|field| field.map_or(0, <[u8]>::len));
    let len = magic.min_entry_len() + fields[0] + fields[1];
    int32_len(len).map(|_| len)
}

/// `message` has the length that `record_len` gave.
pub(super) fn record(
    message: &mut [u8],
    options: &BatchOptions,
    offset_delta: i32,
    record: &NewRecord<'_>,
) -> Result<(), EncodeError> {
    let wrapped = options.codec != Codec::None;
    // A broker stamps only the wrapper, and only magic 1 counts offsets from inside it.
    let options =
        BatchOptions { append_time: options.append_time.filter(|_| !wrapped), ..*options };
    let base = if wrapped && options.magic == Magic::V1 { 0 } else { options.base_offset.0 };
    let out = &mut &mut *message;
    head(out, &options, Codec::None, base + i64::from(offset_delta), record.timestamp);
    write::nullable_bytes(out, record.key)?;
    write::nullable_bytes(out, record.value)?;
    seal(message, layout::message::CRC, crc32fast::hash)
}

pub(super) fn check(options: &BatchOptions) -> Result<(), EncodeError> {
    if options.producer.is_some() || options.transactional || options.control {
        return Err(EncodeError::NeedsMagic2("producer ids or transactions"));
    }
    if options.codec == Codec::Zstd {
        return Err(EncodeError::NeedsMagic2("zstd"));
    }
    Ok(())
}

pub(super) fn set(
    out: &mut Vec<u8>,
    draft: &Draft,
    records: &[u8],
    compressor: &mut Compressor,
) -> Result<(), EncodeError> {
    let (start, options) = (out.len(), &draft.options);
    check(options)?;
    if options.codec == Codec::None || draft.count == 0 {
        out.extend_from_slice(records);
        return Ok(());
    }
    out.resize(start + options.magic.min_entry_len(), 0);
    let value_at = out.len() - size_of::<i32>();
    let wrapper = &mut &mut out[start..];
    head(wrapper, options, options.codec, draft.last_offset.0, draft.max_timestamp);
    write::nullable_bytes(wrapper, None)?;
    compressor.compress(options.codec, options.magic.framing(), records, out)?;
    patch_len(out, value_at)?;
    seal(&mut out[start..], layout::message::CRC, crc32fast::hash)
}

/// Everything before the key, with the size and CRC left for `seal`.
fn head(out: &mut &mut [u8], options: &BatchOptions, codec: Codec, offset: i64, timestamp: i64) {
    write::int64(out, offset);
    write::int32(out, 0);
    write::uint32(out, 0);
    write::int8(out, options.magic as i8);
    write::int8(out, options.attributes(codec) as i8);
    if options.magic == Magic::V1 {
        write::int64(out, options.append_time.unwrap_or(timestamp));
    }
}

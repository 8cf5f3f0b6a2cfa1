//! Writing magic 0 and 1.

use klamm_compress::{Codec, Compressor};
use klamm_wire::write;

use super::{BatchBuilder, BatchOptions, EncodeError, NewRecord, patch_len, seal};
use crate::{Magic, layout};

pub(super) fn record(
    out: &mut Vec<u8>,
    options: &BatchOptions,
    offset_delta: i32,
    record: &NewRecord<'_>,
) -> Result<(), EncodeError> {
    if record.each_header().next().is_some() {
        return Err(EncodeError::NeedsMagic2("headers"));
    }
    let wrapped = options.codec != Codec::None;
    // A broker stamps only the wrapper, and only magic 1 counts offsets from inside it.
    let options =
        BatchOptions { append_time: options.append_time.filter(|_| !wrapped), ..*options };
    let base = if wrapped && options.magic == Magic::V1 { 0 } else { options.base_offset.0 };
    let start = out.len();
    head(out, &options, Codec::None, base + i64::from(offset_delta), record.timestamp);
    write::nullable_bytes(out, record.key)?;
    write::nullable_bytes(out, record.value)?;
    seal(&mut out[start..], layout::message::CRC, crc32fast::hash)
}

pub(super) fn set(
    out: &mut Vec<u8>,
    builder: &BatchBuilder,
    compressor: &mut Compressor,
) -> Result<(), EncodeError> {
    let (start, options) = (out.len(), &builder.options);
    if options.producer.is_some() || options.transactional || options.control {
        return Err(EncodeError::NeedsMagic2("producer ids or transactions"));
    }
    if options.codec == Codec::Zstd {
        return Err(EncodeError::NeedsMagic2("zstd"));
    }
    if options.codec == Codec::None || builder.count == 0 {
        out.extend_from_slice(&builder.plain);
        return Ok(());
    }
    head(out, options, options.codec, builder.last_offset.0, builder.max_timestamp);
    write::nullable_bytes(out, None)?;
    let value_at = out.len();
    write::int32(out, 0);
    compressor.compress(options.codec, options.magic.framing(), &builder.plain, out)?;
    patch_len(out, value_at)?;
    seal(&mut out[start..], layout::message::CRC, crc32fast::hash)
}

/// Everything before the key, with the size and CRC left for `seal`.
fn head(out: &mut Vec<u8>, options: &BatchOptions, codec: Codec, offset: i64, timestamp: i64) {
    write::int64(out, offset);
    write::int32(out, 0);
    write::uint32(out, 0);
    write::int8(out, options.magic as i8);
    write::int8(out, options.attributes(codec) as i8);
    if options.magic == Magic::V1 {
        write::int64(out, options.append_time.unwrap_or(timestamp));
    }
}

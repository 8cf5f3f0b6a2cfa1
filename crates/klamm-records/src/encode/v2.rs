//! Writing magic 2.

use klamm_compress::{Codec, Compressor, Framing};
use klamm_wire::{LeaderEpoch, ProducerId, write};

use super::{BatchBuilder, EncodeError, NewRecord, int32_len, seal};
use crate::{Magic, Producer, layout};

const NO_PRODUCER: Producer = Producer { id: ProducerId::NONE, epoch: -1, base_sequence: -1 };

pub(super) fn record(
    out: &mut Vec<u8>,
    offset_delta: i32,
    base_timestamp: i64,
    record: &NewRecord<'_>,
) -> Result<(), EncodeError> {
    let timestamp_delta = record.timestamp.wrapping_sub(base_timestamp);
    let headers = record.each_header();
    let (header_count, headers_len) = headers.clone().fold((0, 0), |(count, len), header| {
        (count + 1, len + field_len(Some(header.name())) + field_len(header.value()))
    });
    let len = 1
        + write::varlong_len(timestamp_delta)
        + write::varlong_len(offset_delta.into())
        + field_len(record.key)
        + field_len(record.value)
        + write::varlong_len(header_count)
        + headers_len;
    write::varint(out, int32_len(len)?);
    write::int8(out, 0);
    write::varlong(out, timestamp_delta);
    write::varint(out, offset_delta);
    write::varint_bytes(out, record.key)?;
    write::varint_bytes(out, record.value)?;
    write::varlong(out, header_count);
    for header in headers {
        write::varint_bytes(out, Some(header.name()))?;
        write::varint_bytes(out, header.value())?;
    }
    Ok(())
}

pub(super) fn batch(
    out: &mut Vec<u8>,
    builder: &BatchBuilder,
    compressor: &mut Compressor,
) -> Result<(), EncodeError> {
    let (start, options) = (out.len(), &builder.options);
    let codec = if builder.count == 0 { Codec::None } else { options.codec };
    let producer = options.producer.unwrap_or(NO_PRODUCER);
    write::int64(out, options.base_offset.0);
    write::int32(out, 0);
    write::int32(out, options.leader_epoch.unwrap_or(LeaderEpoch::NONE).0);
    write::int8(out, Magic::V2 as i8);
    write::uint32(out, 0);
    write::int16(out, options.attributes(codec).into());
    write::int32(out, (builder.next_offset.0 - options.base_offset.0 - 1) as i32);
    write::int64(out, builder.first_timestamp);
    write::int64(out, options.append_time.unwrap_or(builder.max_timestamp));
    write::int64(out, producer.id.0);
    write::int16(out, producer.epoch);
    write::int32(out, producer.base_sequence);
    write::int32(out, builder.count);
    compressor.compress(codec, Framing::Standard, &builder.plain, out)?;
    seal(&mut out[start..], layout::batch::CRC, crc32c::crc32c)
}

fn field_len(field: Option<&[u8]>) -> usize {
    field.map_or(1, |bytes| write::varlong_len(bytes.len() as i64) + bytes.len())
}

//! Writing magic 2.

use klamm_compress::{Codec, Compressor, Framing};
use klamm_wire::{LeaderEpoch, ProducerId, write};

use super::{Draft, EncodeError, NewRecord, int32_len};
use crate::{Magic, ProducerStamp, crc, layout};

const NO_PRODUCER: ProducerStamp =
    ProducerStamp { id: ProducerId::NONE, epoch: -1, base_sequence: -1 };

/// The numbers that a record is written with.
pub(super) struct Shape {
    body_len: i32,
    offset_delta: i32,
    timestamp_delta: i64,
    header_count: i64,
}

impl Shape {
    #[inline]
    pub(super) fn of(
        record: &NewRecord<'_>,
        offset_delta: i32,
        base_timestamp: i64,
    ) -> Result<Self, EncodeError> {
        let timestamp_delta = record.timestamp.wrapping_sub(base_timestamp);
        let (header_count, headers_len) =
            if record.has_headers() { measure_headers(record) } else { (0, 0) };
        let len = 1
            + write::varlong_len(timestamp_delta)
            + write::varlong_len(offset_delta.into())
            + field_len(record.key)
            + field_len(record.value)
            + write::varlong_len(header_count)
            + headers_len;
        Ok(Self { body_len: int32_len(len)?, offset_delta, timestamp_delta, header_count })
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        write::varlong_len(self.body_len.into()) + self.body_len as usize
    }

    #[inline]
    pub(super) fn write(
        &self,
        record: &NewRecord<'_>,
        mut out: &mut [u8],
    ) -> Result<(), EncodeError> {
        let out = &mut out;
        write::varint(out, self.body_len);
        write::int8(out, 0);
        write::varlong(out, self.timestamp_delta);
        write::varint(out, self.offset_delta);
        write::varint_bytes(out, record.key)?;
        write::varint_bytes(out, record.value)?;
        write::varlong(out, self.header_count);
        if self.header_count > 0 { write_headers(record, out) } else { Ok(()) }
    }
}

fn measure_headers(record: &NewRecord<'_>) -> (i64, usize) {
    record.each_header().fold((0, 0), |(count, len), header| {
        (count + 1, len + field_len(Some(header.name())) + field_len(header.value()))
    })
}

fn write_headers(record: &NewRecord<'_>, mut out: &mut [u8]) -> Result<(), EncodeError> {
    for header in record.each_header() {
        write::varint_bytes(&mut out, Some(header.name()))?;
        write::varint_bytes(&mut out, header.value())?;
    }
    Ok(())
}

pub(super) fn batch(
    out: &mut Vec<u8>,
    draft: &Draft,
    records: &[u8],
    compressor: &mut Compressor,
) -> Result<(), EncodeError> {
    let start = out.len();
    let codec = if draft.count == 0 { Codec::None } else { draft.options.codec };
    out.resize(start + layout::batch::RECORDS, 0);
    compressor.compress(codec, Framing::Standard, records, out)?;
    seal(&mut out[start..], draft, codec)
}

/// Writes the header over the start of `batch`.
pub(super) fn seal(batch: &mut [u8], draft: &Draft, codec: Codec) -> Result<(), EncodeError> {
    let options = &draft.options;
    let producer = options.producer.unwrap_or(NO_PRODUCER);
    let out = &mut &mut batch[..layout::batch::RECORDS];
    write::int64(out, options.base_offset.0);
    write::int32(out, 0);
    write::int32(out, options.leader_epoch.unwrap_or(LeaderEpoch::NONE).0);
    write::int8(out, Magic::V2 as i8);
    write::uint32(out, 0);
    write::int16(out, options.attributes(codec).into());
    write::int32(out, (draft.next_offset.0 - options.base_offset.0 - 1) as i32);
    write::int64(out, draft.first_timestamp);
    write::int64(out, options.append_time.unwrap_or(draft.max_timestamp));
    write::int64(out, producer.id.0);
    write::int16(out, producer.epoch);
    write::int32(out, producer.base_sequence);
    write::int32(out, draft.count);
    super::seal(batch, layout::batch::CRC, crc::crc32c)
}

#[inline]
fn field_len(field: Option<&[u8]>) -> usize {
    field.map_or(1, |bytes| write::varlong_len(bytes.len() as i64) + bytes.len())
}

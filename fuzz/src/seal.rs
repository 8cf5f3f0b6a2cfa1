//! Mends the checksums that a mutation breaks, so that the code behind them is reached.
//!
//! The layouts are spelt out here, and the sums come from other code than klamm's.

use flate2::{Decompress, FlushDecompress, Status};
use klamm_compress::{Codec, Compressor, Decompressor, Framing};
use twox_hash::XxHash32;

const SIZE_END: usize = 12;
const MAGIC: usize = 16;
const BATCH_ATTRIBUTES: usize = 21;
const BATCH_RECORDS: usize = 61;

/// Gives each whole entry of a record set its CRC.
pub(crate) fn crcs(mut set: &[u8]) -> Vec<u8> {
    let mut sealed = Vec::new();
    while let Some(entry) = take_entry(&mut set) {
        let mut entry = entry.to_vec();
        let (at, crc) = match entry[MAGIC] {
            2 => (MAGIC + 1, crc32c::crc32c(&entry[BATCH_ATTRIBUTES..])),
            _ => (SIZE_END, crc32fast::hash(&entry[MAGIC..])),
        };
        entry[at..][..4].copy_from_slice(&crc.to_be_bytes());
        sealed.extend(entry);
    }
    [&sealed, set].concat()
}

/// Compresses each payload that its codec refuses, so that mutations reach the records inside.
pub(crate) fn payloads(mut set: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    while let Some(entry) = take_entry(&mut set) {
        packed.extend(pack(entry).as_deref().unwrap_or(entry));
    }
    [&packed, set].concat()
}

fn take_entry<'a>(set: &mut &'a [u8]) -> Option<&'a [u8]> {
    let size = u32::from_be_bytes(*set.get(..SIZE_END)?.last_chunk()?) as usize;
    set.split_off(..Some(SIZE_END + size).filter(|len| *len > BATCH_ATTRIBUTES)?)
}

fn pack(entry: &[u8]) -> Option<Vec<u8>> {
    // A wrapper has a null key, and its payload is its value.
    let (attributes, start, framing) = match entry[MAGIC] {
        0 => (MAGIC + 1, 26, Framing::Magic0),
        1 => (MAGIC + 1, 34, Framing::Standard),
        _ => (BATCH_ATTRIBUTES + 1, BATCH_RECORDS, Framing::Standard),
    };
    let (head, payload) = entry.split_at_checked(start)?;
    let codecs = [Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];
    let codec = codecs.into_iter().find(|codec| codec.id() == head[attributes] & 7)?;
    Decompressor::new().decompress_to_vec(codec, framing, payload, &mut vec![], 1 << 20).err()?;

    let mut entry = head.to_vec();
    Compressor::new().compress(codec, framing, payload, &mut entry).unwrap();
    for end in [SIZE_END, start].into_iter().filter(|end| *end != BATCH_RECORDS) {
        let len = (entry.len() - end) as u32;
        entry[end - 4..end].copy_from_slice(&len.to_be_bytes());
    }
    Some(entry)
}

/// Gives a producer snapshot its CRC.
pub(crate) fn snapshot(bytes: &[u8]) -> Option<Vec<u8>> {
    let covered = bytes.get(6..)?;
    Some([&bytes[..2], &crc32c::crc32c(covered).to_be_bytes(), covered].concat())
}

/// Ends a gzip member that has a plain header with the right trailer. Returns its content too.
pub(crate) fn gzip(member: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    const HEADER_LEN: usize = 10;
    let stream = member.get(HEADER_LEN..).filter(|_| member.starts_with(&[0x1f, 0x8b, 8, 0]))?;
    let (mut state, mut content) = (Decompress::new(false), Vec::with_capacity(1 << 17));
    let status = state.decompress_vec(stream, &mut content, FlushDecompress::Finish).ok()?;
    let end = HEADER_LEN + state.total_in() as usize;
    let trailer = [crc32fast::hash(&content), content.len() as u32].map(u32::to_le_bytes);
    (status == Status::StreamEnd)
        .then(|| ([&member[..end], trailer.as_flattened()].concat(), content))
}

/// Gives an LZ4 frame's header and blocks their checksums, as far as it goes.
pub(crate) fn lz4(frame: &mut [u8]) -> Option<()> {
    let checksum = |bytes: &[u8]| XxHash32::oneshot(0, bytes).to_le_bytes();
    let flags = *frame.get(4)?;
    let (has_size, has_block_checksums) = (flags & 1 << 3 != 0, flags & 1 << 4 != 0);
    let mut at = if has_size { 14 } else { 6 };
    *frame.get_mut(at)? = checksum(frame.get(4..at)?)[1];
    at += 1;
    while has_block_checksums && let Some(word) = frame[at..].first_chunk() {
        let len = (u32::from_le_bytes(*word) & !(1 << 31)) as usize;
        let (block, rest) = frame[at + 4..].split_at_mut_checked(len)?;
        *rest.first_chunk_mut()? = checksum(block);
        at += len + 8;
    }
    Some(())
}

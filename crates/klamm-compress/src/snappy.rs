//! Snappy as Kafka clients write it: xerial's chunks (Java) or one raw block (librdkafka).

use crate::compressor::append;
use crate::{Codec, Error, Framing};

/// The magic, then a version and a compatible version that are both 1.
const XERIAL_HEADER: &[u8; 16] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
/// No raw block starts like this: its first element would copy from an empty output.
const XERIAL_MAGIC: &[u8] = XERIAL_HEADER.split_at(8).0;
/// Input per chunk, as in the Java client.
const CHUNK_LEN: usize = 32 * 1024;
/// The densest element is a copy of 64 bytes written in 3.
const MAX_EXPANSION: usize = 64_usize.div_ceil(3);
/// The longest input whose worst case, 32 + n + n / 6, `snap` can count in 32 bits.
const MAX_BLOCK_LEN: usize = (u32::MAX as usize - 32) / 7 * 6;

pub(crate) fn decompress(mut input: &[u8], out: &mut [u8]) -> Result<usize, Error> {
    if !input.starts_with(XERIAL_MAGIC) {
        return decompress_block(input, out);
    }
    let mut len = 0;
    while !input.is_empty() {
        // The header recurs where streams were joined. Read as a length it would be negative.
        if input.starts_with(XERIAL_MAGIC) {
            input = input.get(XERIAL_HEADER.len()..).ok_or(corrupt("the header is cut short"))?;
            continue;
        }
        let (block, rest) = split_chunk(input).ok_or(corrupt("a chunk is cut short"))?;
        len += decompress_block(block, &mut out[len..])?;
        input = rest;
    }
    Ok(len)
}

fn split_chunk(input: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = input.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*len) as usize)
}

fn decompress_block(block: &[u8], out: &mut [u8]) -> Result<usize, Error> {
    snap::raw::Decoder::new().decompress(block, out).map_err(|error| match error {
        // `min` is only the block's claim. A false one must not send the caller for gigabytes.
        snap::Error::BufferTooSmall { min, .. } => {
            if min <= block.len().saturating_mul(MAX_EXPANSION) as u64 {
                Error::OutputFull
            } else {
                corrupt("a block claims more than its bytes can hold")
            }
        }
        _ => corrupt("a block does not decode"),
    })
}

#[derive(Default)]
pub(crate) struct Encoder(Option<Box<snap::raw::Encoder>>);

impl Encoder {
    pub(crate) fn compress(
        &mut self,
        framing: Framing,
        input: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        if framing == Framing::RawSnappy {
            return self.compress_block(input, out).map(drop);
        }
        out.extend_from_slice(XERIAL_HEADER);
        for chunk in input.chunks(CHUNK_LEN) {
            let len_at = out.len();
            out.extend_from_slice(&[0; 4]);
            let len = self.compress_block(chunk, out)? as u32;
            out[len_at..][..4].copy_from_slice(&len.to_be_bytes());
        }
        Ok(())
    }

    fn compress_block(&mut self, input: &[u8], out: &mut Vec<u8>) -> Result<usize, Error> {
        if input.len() > MAX_BLOCK_LEN {
            return Err(Error::TooLarge { limit: MAX_BLOCK_LEN });
        }
        let encoder = self.0.get_or_insert_with(|| Box::new(snap::raw::Encoder::new()));
        append(out, snap::raw::max_compress_len(input.len()), |room| {
            let failed = Error::Internal { codec: Codec::Snappy, reason: "a block does not fit" };
            encoder.compress(input, room).or(Err(failed))
        })
    }
}

fn corrupt(reason: &'static str) -> Error {
    Error::Corrupt { codec: Codec::Snappy, reason }
}

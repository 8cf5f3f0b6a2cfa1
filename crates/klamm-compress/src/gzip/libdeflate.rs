//! gzip through libdeflate, whose safe API reads one member and does not say where it ended.

use libdeflater::{CompressionLvl, Compressor, DecompressionError, Decompressor};

use super::MAGIC;
use crate::Error;

/// The size of libdeflate's decoding tables, which it does not report.
const STATE_BYTES: usize = 19 * 1024;
/// The densest deflate code is a match of 258 bytes written in 2 bits.
const MAX_EXPANSION: usize = 258 * 4;

#[derive(Default)]
pub(super) struct Inflater(Option<Decompressor>);

impl Inflater {
    /// `None` leaves the verdict to the general reader.
    pub(super) fn decompress(
        &mut self,
        input: &[u8],
        out: &mut [u8],
    ) -> Option<Result<usize, Error>> {
        match self.0.get_or_insert_default().gzip_decompress(input, out) {
            Ok(len) if !may_continue(input, len) => Some(Ok(len)),
            // libdeflate pads a cut-off stream with zeros, and what they decode to can overflow too.
            Err(DecompressionError::InsufficientSpace) if declares_more_than(input, out.len()) => {
                Some(Err(Error::OutputFull))
            }
            _ => None,
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |_| STATE_BYTES)
    }
}

/// A member ends with its length, so a second one would put the magic right after `first_len`.
fn may_continue(input: &[u8], first_len: usize) -> bool {
    let [a, b, c, d] = (first_len as u32).to_le_bytes();
    memchr::memmem::find(input, &[a, b, c, d, MAGIC[0], MAGIC[1]]).is_some()
}

/// Whether `input` ends with a believable length that is over `room`.
fn declares_more_than(input: &[u8], room: usize) -> bool {
    let declared = input.last_chunk().map_or(0, |&len| u32::from_le_bytes(len) as usize);
    room < declared && declared <= input.len().saturating_mul(MAX_EXPANSION)
}

pub(super) struct Deflater(Compressor);

impl Deflater {
    pub(super) fn new(level: u32) -> Self {
        Self(Compressor::new(CompressionLvl::new(level as i32).unwrap_or_default()))
    }

    pub(super) fn max_member_len(&mut self, input_len: usize) -> usize {
        self.0.gzip_compress_bound(input_len)
    }

    pub(super) fn write_member(&mut self, input: &[u8], room: &mut [u8]) -> Option<usize> {
        self.0.gzip_compress(input, room).ok()
    }
}

//! gzip (RFC 1952): pure Rust for any input, and libdeflate for the single member that is usual.

#[cfg(feature = "libdeflate")]
mod libdeflate;
mod zlib;

#[cfg(feature = "libdeflate")]
use libdeflate::Deflater;
#[cfg(not(feature = "libdeflate"))]
use zlib::Deflater;

use crate::compressor::append;
use crate::{Codec, Error};

const MAGIC: [u8; 2] = [0x1f, 0x8b];
const DEFAULT_LEVEL: u32 = 6;

#[derive(Default)]
pub(crate) struct Decoder {
    #[cfg(feature = "libdeflate")]
    fast: libdeflate::Inflater,
    general: zlib::Inflater,
}

impl Decoder {
    pub(crate) fn decompress(&mut self, input: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        #[cfg(feature = "libdeflate")]
        if let Some(result) = self.fast.decompress(input, out) {
            return result;
        }
        self.general.decompress(input, out)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let held = [
            #[cfg(feature = "libdeflate")]
            self.fast.heap_bytes(),
            self.general.heap_bytes(),
        ];
        held.iter().sum()
    }
}

pub(crate) struct Encoder {
    level: u32,
    deflater: Option<Deflater>,
}

impl Encoder {
    pub(crate) fn new(level: u32) -> Self {
        Self { level: level.clamp(1, 9), deflater: None }
    }

    pub(crate) fn compress(&mut self, input: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let deflater = self.deflater.get_or_insert_with(|| Deflater::new(self.level));
        let most = deflater.max_member_len(input.len());
        let failed = Error::Internal { codec: Codec::Gzip, reason: "a member does not fit" };
        append(out, most, |room| deflater.write_member(input, room).ok_or(failed)).map(drop)
    }
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new(DEFAULT_LEVEL)
    }
}

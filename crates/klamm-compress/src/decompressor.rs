//! The reusable state for reading, and the dispatch to each codec.

use std::fmt;

use crate::{Codec, Error, Framing};

/// Decompresses any [`Codec`] into the caller's memory.
///
/// A codec's state is allocated when it is first needed and then reused, after errors too.
#[derive(Default)]
pub struct Decompressor {
    #[cfg(feature = "gzip")]
    gzip: crate::gzip::Decoder,
    #[cfg(feature = "zstd")]
    zstd: crate::zstd::Decoder,
}

impl Decompressor {
    /// A decompressor that has allocated nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Decompresses all of `input` to the start of `out`, and returns how many bytes that made.
    ///
    /// Any byte of `out` may be overwritten, past the returned length too.
    ///
    /// # Errors
    ///
    /// Valid input gives [`Error::OutputFull`] exactly when its output is longer than `out`, and
    /// never [`Error::Corrupt`]. Damaged input can fill `out` before the damage shows, but retrying
    /// ends: it is `Corrupt` once `out` holds what the input's bytes could expand to.
    pub fn decompress(
        &mut self,
        codec: Codec,
        #[cfg_attr(not(feature = "lz4"), expect(unused_variables))] framing: Framing,
        input: &[u8],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        match codec {
            Codec::None => copy(input, out),
            #[cfg(feature = "gzip")]
            Codec::Gzip => self.gzip.decompress(input, out),
            #[cfg(feature = "snappy")]
            Codec::Snappy => crate::snappy::decompress(input, out),
            #[cfg(feature = "lz4")]
            Codec::Lz4 => crate::lz4::decompress(framing, input, out),
            #[cfg(feature = "zstd")]
            Codec::Zstd => self.zstd.decompress(input, out),
            #[allow(unreachable_patterns, reason = "reached only when a feature is off")]
            _ => Err(Error::Disabled { codec }),
        }
    }

    /// Replaces the contents of `out` with the decompressed `input`, up to `limit` bytes.
    ///
    /// `out` grows only when its capacity proves too small, by doubling, and never past `limit`.
    /// No size that the input claims for itself is used.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] if the output is longer than `limit`. Any error leaves `out` empty.
    pub fn decompress_to_vec(
        &mut self,
        codec: Codec,
        framing: Framing,
        input: &[u8],
        out: &mut Vec<u8>,
        limit: usize,
    ) -> Result<(), Error> {
        let mut room = 0;
        let result = loop {
            room = next_room(room, codec, input, out).min(limit);
            out.reserve_exact(room.saturating_sub(out.len()));
            out.resize(room, 0);
            match self.decompress(codec, framing, input, out) {
                Err(Error::OutputFull) if room < limit => {}
                Err(Error::OutputFull) => break Err(Error::TooLarge { limit }),
                result => break result,
            }
        };
        out.truncate(*result.as_ref().unwrap_or(&0));
        result.map(drop)
    }

    /// About how many bytes of heap the codecs' state holds. Snappy and lz4 have none.
    pub fn heap_bytes(&self) -> usize {
        let held: &[usize] = &[
            #[cfg(feature = "gzip")]
            self.gzip.heap_bytes(),
            #[cfg(feature = "zstd")]
            self.zstd.heap_bytes(),
        ];
        held.iter().sum()
    }
}

impl fmt::Debug for Decompressor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decompressor").field("heap_bytes", &self.heap_bytes()).finish()
    }
}

/// The buffer length to try after `tried` bytes were too few.
fn next_room(tried: usize, codec: Codec, input: &[u8], out: &Vec<u8>) -> usize {
    if codec == Codec::None {
        return input.len();
    }
    let doubled = tried.saturating_mul(2).max(1024);
    if tried < out.capacity() {
        // Room has to be zeroed, so a small input does not get all of a large capacity at once.
        doubled.max(input.len().saturating_mul(8)).max(out.len() * 2).min(out.capacity())
    } else {
        doubled.max(input.len().saturating_mul(4))
    }
}

pub(crate) fn copy(input: &[u8], out: &mut [u8]) -> Result<usize, Error> {
    out.get_mut(..input.len()).ok_or(Error::OutputFull)?.copy_from_slice(input);
    Ok(input.len())
}

//! The reusable state for writing, and the dispatch to each codec.

use std::fmt;

use crate::{Codec, Error, Framing};

/// Compresses with any [`Codec`], in forms that the Java client and librdkafka read.
///
/// A codec's state is allocated when it is first needed and then reused.
#[derive(Default)]
pub struct Compressor {
    #[cfg(feature = "gzip")]
    gzip: crate::gzip::Encoder,
    #[cfg(feature = "snappy")]
    snappy: crate::snappy::Encoder,
    #[cfg(feature = "lz4")]
    lz4: crate::lz4::Encoder,
    #[cfg(feature = "zstd")]
    zstd: crate::zstd::Encoder,
}

impl Compressor {
    /// A compressor at Kafka's default levels that has allocated nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets Kafka's `compression.gzip.level`, clamped to 1 (fastest) to 9. The default is 6.
    #[cfg(feature = "gzip")]
    #[must_use]
    pub fn gzip_level(mut self, level: u32) -> Self {
        self.gzip = crate::gzip::Encoder::new(level);
        self
    }

    /// Sets Kafka's `compression.zstd.level`, clamped to -131072 (fastest) to 22. The default is 3.
    #[cfg(feature = "zstd")]
    #[must_use]
    pub fn zstd_level(mut self, level: i32) -> Self {
        self.zstd = crate::zstd::Encoder::new(level);
        self
    }

    /// Appends the compressed `input` to `out`.
    ///
    /// `out` grows to hold the worst case, a little more than `input`, so reuse it.
    ///
    /// # Errors
    ///
    /// [`Error::Disabled`], [`Error::Internal`], or [`Error::TooLarge`] for more than one raw snappy
    /// block can hold. Any error leaves the contents of `out` as they were.
    pub fn compress(
        &mut self,
        codec: Codec,
        #[cfg_attr(not(any(feature = "snappy", feature = "lz4")), expect(unused_variables))]
        framing: Framing,
        input: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let start = out.len();
        let result = match codec {
            Codec::None => {
                out.extend_from_slice(input);
                Ok(())
            }
            #[cfg(feature = "gzip")]
            Codec::Gzip => self.gzip.compress(input, out),
            #[cfg(feature = "snappy")]
            Codec::Snappy => self.snappy.compress(framing, input, out),
            #[cfg(feature = "lz4")]
            Codec::Lz4 => self.lz4.compress(framing, input, out),
            #[cfg(feature = "zstd")]
            Codec::Zstd => self.zstd.compress(input, out),
            #[allow(unreachable_patterns, reason = "reached only when a feature is off")]
            _ => Err(Error::Disabled { codec }),
        };
        result.inspect_err(|_| out.truncate(start))
    }
}

impl fmt::Debug for Compressor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compressor").finish_non_exhaustive()
    }
}

/// Lends `write` up to `most` bytes at the end of `out`, and keeps as many as it says it wrote.
#[cfg(any(feature = "gzip", feature = "snappy", feature = "lz4", feature = "zstd"))]
pub(crate) fn append(
    out: &mut Vec<u8>,
    most: usize,
    write: impl FnOnce(&mut [u8]) -> Result<usize, Error>,
) -> Result<usize, Error> {
    let start = out.len();
    out.resize(start + most, 0);
    let written = write(&mut out[start..])?;
    out.truncate(start + written);
    Ok(written)
}

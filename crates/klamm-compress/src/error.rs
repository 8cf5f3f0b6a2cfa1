//! What can go wrong while compressing or decompressing.

use crate::Codec;

/// Why data could not be compressed or decompressed. Creating one never allocates.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The output does not fit in the slice. Try again with a larger one.
    #[error("the decompressed data does not fit in the buffer")]
    OutputFull,
    /// The uncompressed data is larger than the caller or the format allows.
    #[error("the uncompressed data is over the limit of {limit} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// The most that is allowed, in bytes.
        limit: usize,
    },
    /// The input is damaged or cut short. A larger buffer will not help.
    #[error("the {codec} data is corrupt: {reason}")]
    #[non_exhaustive]
    Corrupt {
        /// The codec that refused it.
        codec: Codec,
        /// What is wrong, for people to read.
        reason: &'static str,
    },
    /// The codec was left out of this build.
    #[error("{codec} is not built in: turn on the Cargo feature `{codec}`")]
    #[non_exhaustive]
    Disabled {
        /// The codec that was asked for.
        codec: Codec,
    },
    /// The codec's library failed through no fault of the input, as when it runs out of memory.
    #[error("the {codec} library failed: {reason}")]
    #[non_exhaustive]
    Internal {
        /// The codec that failed.
        codec: Codec,
        /// What happened, for people to read.
        reason: &'static str,
    },
}

/// A name that is not one of Kafka's codecs.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown codec: expected none, gzip, snappy, lz4 or zstd")]
#[non_exhaustive]
pub struct UnknownCodec;

//! Which algorithm, and which of Kafka's ways to wrap it.

use std::fmt;
use std::str::FromStr;

use crate::UnknownCodec;

/// A compression algorithm. It prints and parses as in Kafka's `compression.type`.
///
/// Every variant exists whichever Cargo features are on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// The bytes as they are.
    #[default]
    None = 0,
    /// One or more gzip members.
    Gzip = 1,
    /// Snappy, in xerial chunks or as one raw block.
    Snappy = 2,
    /// One LZ4 frame.
    Lz4 = 3,
    /// One or more Zstandard frames.
    Zstd = 4,
}

impl Codec {
    const BY_ID: [Self; 5] = [Self::None, Self::Gzip, Self::Snappy, Self::Lz4, Self::Zstd];

    /// The codec that the low three bits of a batch's attributes name, if there is one.
    #[inline]
    pub fn from_id(id: u8) -> Option<Self> {
        Self::BY_ID.get(usize::from(id)).copied()
    }

    /// The number that stands for this codec in a batch's attributes.
    #[inline]
    pub const fn id(self) -> u8 {
        self as u8
    }

    /// Kafka's name for the codec, which is also its Cargo feature.
    fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Gzip => "gzip",
            Self::Snappy => "snappy",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Codec {
    type Err = UnknownCodec;

    fn from_str(name: &str) -> Result<Self, UnknownCodec> {
        Self::BY_ID.into_iter().find(|codec| codec.name() == name).ok_or(UnknownCodec)
    }
}

/// How compressed bytes are wrapped. A codec that a variant does not name treats it as `Standard`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Framing {
    /// What the Java client uses for magic 1 and 2.
    #[default]
    Standard,
    /// For magic 0: lz4 writes the wrong header checksum that Kafka expects there, and reads any.
    Magic0,
    /// Snappy writes one raw block, as librdkafka does. Both forms are read under every framing.
    RawSnappy,
}

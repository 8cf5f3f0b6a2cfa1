#![doc = include_str!("../README.md")]

mod codec;
mod compressor;
mod decompressor;
mod error;
#[cfg(feature = "gzip")]
mod gzip;
#[cfg(feature = "lz4")]
mod lz4;
#[cfg(feature = "snappy")]
mod snappy;
#[cfg(feature = "zstd")]
mod zstd;

pub use codec::{Codec, Framing};
pub use compressor::Compressor;
pub use decompressor::Decompressor;
pub use error::{Error, UnknownCodec};

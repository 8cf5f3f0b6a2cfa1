//! What all codecs promise, then each format's known bytes, variants and refusals.

mod allocations;
mod contract;
#[cfg(feature = "gzip")]
mod gzip;
#[cfg(feature = "lz4")]
mod lz4;
#[cfg(feature = "snappy")]
mod snappy;
#[cfg(feature = "zstd")]
mod zstd;

use klamm_compress::{Codec, Compressor, Decompressor, Error, Framing};

/// Every form that this build writes.
const FORMS: &[(Codec, Framing)] = &[
    (Codec::None, Framing::Standard),
    #[cfg(feature = "gzip")]
    (Codec::Gzip, Framing::Standard),
    #[cfg(feature = "snappy")]
    (Codec::Snappy, Framing::Standard),
    #[cfg(feature = "snappy")]
    (Codec::Snappy, Framing::RawSnappy),
    #[cfg(feature = "lz4")]
    (Codec::Lz4, Framing::Standard),
    #[cfg(feature = "lz4")]
    (Codec::Lz4, Framing::Magic0),
    #[cfg(feature = "zstd")]
    (Codec::Zstd, Framing::Standard),
];

/// Bytes that compress about as events do.
fn text(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let event = || format!(r#"{{"user":{},"action":"view"}}"#, random.u16(..)).into_bytes();
    std::iter::repeat_with(event).flatten().take(len).collect()
}

/// Bytes that do not compress.
fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(2).fill(&mut bytes);
    bytes
}

fn pack(codec: Codec, framing: Framing, content: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    Compressor::new().compress(codec, framing, content, &mut packed).unwrap();
    packed
}

fn unpack(codec: Codec, framing: Framing, packed: &[u8], room: usize) -> Result<Vec<u8>, Error> {
    let mut out = vec![0xaa; room];
    let len = Decompressor::new().decompress(codec, framing, packed, &mut out)?;
    out.truncate(len);
    Ok(out)
}

/// `packed` gives `content` with room to spare and with none, and `OutputFull` with any less.
#[track_caller]
fn assert_reads(codec: Codec, framing: Framing, packed: &[u8], content: &[u8]) {
    let len = content.len();
    for room in [0, len / 2, len.saturating_sub(1), len, len + 1, len + 1000] {
        let expected = if room < len { Err(Error::OutputFull) } else { Ok(true) };
        let outcome = unpack(codec, framing, packed, room).map(|out| out == content);
        assert_eq!(outcome, expected, "{codec}, {framing:?}: {len} bytes into {room}");
    }
}

/// Why `packed` is corrupt, given ample room.
#[track_caller]
fn refusal(codec: Codec, packed: &[u8]) -> &'static str {
    match unpack(codec, Framing::Standard, packed, 1 << 20).map(|out| out.len()) {
        Err(Error::Corrupt { codec: blamed, reason, .. }) if blamed == codec => reason,
        other => panic!("{codec}: expected a refusal, got {other:?}"),
    }
}

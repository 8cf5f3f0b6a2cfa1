//! The codecs. One byte picks the codec and framing, one the cap, and the rest is the payload.

use klamm_compress::{Codec, Compressor, Decompressor, Error, Framing};

use crate::seal;

const FORMS: [(Codec, Framing); 7] = [
    (Codec::None, Framing::Standard),
    (Codec::Gzip, Framing::Standard),
    (Codec::Snappy, Framing::Standard),
    (Codec::Lz4, Framing::Standard),
    (Codec::Zstd, Framing::Standard),
    (Codec::Snappy, Framing::RawSnappy),
    (Codec::Lz4, Framing::Magic0),
];

/// Decompresses the payload as it is and with its checksums mended, and then sends it through a
/// round trip on the same state.
pub fn run(data: &[u8]) {
    let [form, cap, payload @ ..] = data else { return };
    let (codec, framing) = FORMS[usize::from(*form) % FORMS.len()];
    // Cubed and scaled, to reach both tiny buffers and several blocks.
    let cap = usize::from(*cap).pow(3) / 64;
    let decompressor = &mut Decompressor::new();

    check(decompressor, codec, framing, payload, cap);
    if codec == Codec::Lz4 {
        let mut frame = payload.to_vec();
        seal::lz4(&mut frame);
        check(decompressor, codec, framing, &frame, cap);
    } else if codec == Codec::Gzip
        && let Some((member, content)) = seal::gzip(payload)
    {
        assert_fits_exactly(decompressor, codec, framing, &member, &content);
    }

    // Some caps repeat it, since no input is as long as a block.
    let content = payload.repeat(if cap % 8 == 1 { cap / payload.len().max(1) + 1 } else { 1 });
    let mut packed = Vec::new();
    Compressor::new().compress(codec, framing, &content, &mut packed).unwrap();
    assert_fits_exactly(decompressor, codec, framing, &packed, &content);
}

fn check(
    decompressor: &mut Decompressor,
    codec: Codec,
    framing: Framing,
    packed: &[u8],
    cap: usize,
) {
    let mut content = Vec::new();
    let result = decompressor.decompress_to_vec(codec, framing, packed, &mut content, cap);
    assert!(content.capacity() <= cap);
    match result {
        Ok(()) => assert_fits_exactly(decompressor, codec, framing, packed, &content),
        Err(Error::TooLarge { .. } | Error::Corrupt { .. }) => assert!(content.is_empty()),
        Err(error) => panic!("{error}"),
    }
}

fn assert_fits_exactly(
    decompressor: &mut Decompressor,
    codec: Codec,
    framing: Framing,
    packed: &[u8],
    content: &[u8],
) {
    // Not zeros, so that output which depends on the buffer's old bytes shows.
    let mut out = vec![0xaa; content.len()];
    assert_eq!(decompressor.decompress(codec, framing, packed, &mut out), Ok(content.len()));
    assert_eq!(out, content);
    if let [short @ .., _] = &mut out[..] {
        assert_eq!(decompressor.decompress(codec, framing, packed, short), Err(Error::OutputFull));
    }
}

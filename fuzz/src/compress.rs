//! The codecs. One byte picks the codec and framing, one the cap, and the rest is the payload.

use klamm_compress::{Codec, Compressor, Decompressor, Error, Framing};

const FORMS: [(Codec, Framing); 7] = [
    (Codec::None, Framing::Standard),
    (Codec::Gzip, Framing::Standard),
    (Codec::Snappy, Framing::Standard),
    (Codec::Lz4, Framing::Standard),
    (Codec::Zstd, Framing::Standard),
    (Codec::Snappy, Framing::RawSnappy),
    (Codec::Lz4, Framing::Magic0),
];

/// Decompresses the payload as it is, then sends it through a round trip on the same state.
pub fn run(data: &[u8]) {
    let [form, cap, payload @ ..] = data else { return };
    let (codec, framing) = FORMS[usize::from(*form) % FORMS.len()];
    // Cubed and scaled, to reach both tiny buffers and several blocks.
    let cap = usize::from(*cap).pow(3) / 64;
    let mut decompressor = Decompressor::new();

    let mut content = Vec::new();
    let result = decompressor.decompress_to_vec(codec, framing, payload, &mut content, cap);
    assert!(content.capacity() <= cap);
    match result {
        Ok(()) => assert_fits_exactly(&mut decompressor, codec, framing, payload, &content),
        Err(Error::TooLarge { .. } | Error::Corrupt { .. }) => assert!(content.is_empty()),
        Err(error) => panic!("{error}"),
    }

    let mut packed = Vec::new();
    Compressor::new().compress(codec, framing, payload, &mut packed).unwrap();
    assert_fits_exactly(&mut decompressor, codec, framing, &packed, payload);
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

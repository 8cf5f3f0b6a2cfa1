//! Sends a file, or some made-up events, through every codec and back.

use klamm_compress::{Codec, Compressor, Decompressor, Error, Framing};

const LIMIT: usize = 128 << 20;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let input = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(&path).map_err(|e| format!("{}: {e}", path.display()))?,
        None => (0..500).flat_map(|n| format!(r#"{{"order":{n}}}"#).into_bytes()).collect(),
    };
    let (mut compressor, mut decompressor) = (Compressor::new(), Decompressor::new());
    let (mut packed, mut unpacked) = (Vec::new(), Vec::new());

    for codec in [Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd] {
        packed.clear();
        match compressor.compress(codec, Framing::Standard, &input, &mut packed) {
            Err(error @ Error::Disabled { .. }) => {
                println!("{error}");
                continue;
            }
            result => result?,
        }
        decompressor.decompress_to_vec(codec, Framing::Standard, &packed, &mut unpacked, LIMIT)?;
        assert_eq!(unpacked, input);
        println!("{codec:>6}: {} bytes to {}", input.len(), packed.len());
    }
    Ok(())
}

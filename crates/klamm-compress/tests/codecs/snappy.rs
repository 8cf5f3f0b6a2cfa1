//! Snappy's two forms, with `snap`'s raw blocks as the judge of the chunks.

use klamm_compress::Codec::Snappy;
use klamm_compress::Decompressor;
use klamm_compress::Framing::{RawSnappy, Standard};

use crate::{assert_reads, pack, refusal, text};

const HEADER: &[u8] = &[0x82, 0x53, 0x4e, 0x41, 0x50, 0x50, 0x59, 0, 0, 0, 0, 1, 0, 0, 0, 1];

fn raw(content: &[u8]) -> Vec<u8> {
    snap::raw::Encoder::new().compress_vec(content).unwrap()
}

fn xerial(content: &[u8], chunk_len: usize) -> Vec<u8> {
    let mut packed = HEADER.to_vec();
    for block in content.chunks(chunk_len).map(raw) {
        packed.extend((block.len() as u32).to_be_bytes());
        packed.extend(block);
    }
    packed
}

#[test]
fn known_bytes_are_written() {
    assert_eq!(pack(Snappy, RawSnappy, b"abc"), b"\x03\x08abc");
    assert_eq!(pack(Snappy, Standard, b"abc"), [HEADER, b"\0\0\0\x05\x03\x08abc"].concat());
}

#[test]
fn xerial_is_written_in_chunks_of_32_kib() {
    assert!(pack(Snappy, Standard, &text(100_000)) == xerial(&text(100_000), 32 << 10));
}

#[test]
fn raw_blocks_of_any_length_and_xerial_chunks_read_alike() {
    for content in [text(3), text(13), text(14), text(15), text(5000)] {
        for packed in [raw(&content), xerial(&content, 5), xerial(&content, 1024)] {
            assert_reads(Snappy, Standard, &packed, &content);
            assert_reads(Snappy, RawSnappy, &packed, &content);
        }
    }
}

#[test]
fn the_xerial_header_may_recur() {
    let packed = [&xerial(b"first ", 4), HEADER, &xerial(b"second", 4)].concat();
    assert_reads(Snappy, Standard, &packed, b"first second");
}

#[test]
fn bad_chunks_are_refused() {
    let after_header = |rest: &[u8]| refusal(Snappy, &[HEADER, rest].concat());
    assert_eq!(after_header(b"\xff\xff\xff\xff\x01\0a"), "a chunk is cut short");
    assert_eq!(after_header(b"\0\0\0\x03\x01\0a\0"), "a chunk is cut short");
    assert_eq!(after_header(b"\0\0\0\0"), "a block does not decode");
    assert_eq!(after_header(&HEADER[..12]), "the header is cut short");
}

#[test]
fn a_claim_of_gigabytes_sizes_nothing() {
    let packed = b"\xff\xff\xff\xff\x07\0a";
    assert_eq!(refusal(Snappy, packed), "a block claims more than its bytes can hold");
    let mut out = Vec::new();
    Decompressor::new().decompress_to_vec(Snappy, Standard, packed, &mut out, 1 << 30).unwrap_err();
    assert!(out.capacity() <= 1024);
}

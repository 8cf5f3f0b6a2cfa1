//! gzip, with `flate2`'s own reader and writer as judges.

use std::io::{Read, Write};

use flate2::{Compression, GzBuilder};
use klamm_compress::Codec::Gzip;
use klamm_compress::Framing::Standard;
use klamm_compress::{Compressor, Decompressor};

use crate::{assert_reads, noise, pack, refusal, text};

/// The usual CRC check string, in one stored block.
const DIGITS: &[u8] =
    b"\x1f\x8b\x08\0\0\0\0\0\0\xff\x01\x09\0\xf6\xff123456789\x26\x39\xf4\xcb\x09\0\0\0";

fn member(builder: GzBuilder, content: &[u8]) -> Vec<u8> {
    let mut encoder = builder.write(Vec::new(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn known_bytes_are_read() {
    assert_reads(Gzip, Standard, DIGITS, b"123456789");
}

#[test]
fn all_members_are_read_even_identical_or_empty_ones() {
    let (long, short) = (text(5000), noise(30));
    let cases: [&[&[u8]]; 4] =
        [&[&long, &short], &[&long, &long], &[&[], &long, &[]], &[&short, &long, &short]];
    for parts in cases {
        let packed: Vec<_> = parts.iter().flat_map(|part| member(GzBuilder::new(), part)).collect();
        assert_reads(Gzip, Standard, &packed, &parts.concat());
    }
}

#[test]
fn trailing_bytes_that_are_no_member_are_ignored() {
    for tail in [&b"\0"[..], &[0; 40], b"\x1f\x8b", b"\x1f\x8b but no member", b"\x05\0\0\0"] {
        assert_reads(Gzip, Standard, &[DIGITS, tail].concat(), b"123456789");
        assert_reads(Gzip, Standard, &[DIGITS, DIGITS, tail].concat(), b"123456789123456789");
    }
}

#[test]
fn content_that_looks_like_a_member_boundary_is_content() {
    let mut stored = flate2::write::GzEncoder::new(Vec::new(), Compression::none());
    stored.write_all(b"\x06\0\0\0\x1f\x8b").unwrap();
    assert_reads(Gzip, Standard, &stored.finish().unwrap(), b"\x06\0\0\0\x1f\x8b");
}

#[test]
fn optional_header_fields_are_skipped() {
    let named = member(GzBuilder::new().extra([0, 1, 0]).filename("a").comment("b"), b"123456789");
    let with_crc = [b"\x1f\x8b\x08\x02\0\0\0\0\0\xff\x90\xc9", &DIGITS[10..]].concat();
    for packed in [named, with_crc] {
        assert_reads(Gzip, Standard, &packed, b"123456789");
        assert_reads(Gzip, Standard, &packed.repeat(2), b"123456789123456789");
    }
}

#[test]
fn damage_in_any_member_is_refused() {
    for before in [&[], DIGITS] {
        let flipped = |at: usize| {
            let mut packed = [before, DIGITS].concat();
            packed[before.len() + at] ^= 1;
            refusal(Gzip, &packed)
        };
        assert_eq!(flipped(11), "a block does not decode");
        assert_eq!(flipped(15), "a member fails its checksum");
        assert_eq!(flipped(28), "a member is not of the declared size");
        for cut in 10..DIGITS.len() {
            assert_eq!(refusal(Gzip, &[before, &DIGITS[..cut]].concat()), "a member is cut short");
        }
    }
}

#[test]
fn every_level_writes_one_member_that_flate2_reads() {
    for content in [text(70_000), noise(70_000), Vec::new()] {
        for level in [0, 1, 6, 9, u32::MAX] {
            let (mut packed, mut out) = (Vec::new(), Vec::new());
            let mut compressor = Compressor::new().gzip_level(level);
            compressor.compress(Gzip, Standard, &content, &mut packed).unwrap();
            flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut out).unwrap();
            assert!(out == content, "level {level}");
        }
    }
}

#[test]
fn a_lower_level_packs_less_tightly() {
    let mut fast = Vec::new();
    Compressor::new().gzip_level(1).compress(Gzip, Standard, &text(70_000), &mut fast).unwrap();
    assert!(fast.len() > pack(Gzip, Standard, &text(70_000)).len());
}

#[test]
fn state_shows_in_heap_bytes() {
    let mut decompressor = Decompressor::new();
    decompressor.decompress(Gzip, Standard, DIGITS, &mut [0; 9]).unwrap();
    // The lower range means that a single member did not wake the general reader.
    let expected = if cfg!(feature = "libdeflate") { 10_000..30_000 } else { 40_000..60_000 };
    assert!(expected.contains(&decompressor.heap_bytes()));
}

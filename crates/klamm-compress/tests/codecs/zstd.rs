//! Zstandard, with the `zstd` crate's streams and one-shot calls as judges.

use std::io::Write;

use klamm_compress::Codec::Zstd;
use klamm_compress::Framing::Standard;
use klamm_compress::{Compressor, Decompressor, Error};

use crate::{assert_reads, noise, pack, refusal, text, unpack};

/// A window of 1 MiB, no content size, and one raw block.
const ABC: &[u8] = b"\x28\xb5\x2f\xfd\0\x50\x19\0\0abc";

#[test]
fn known_bytes_are_read_and_written() {
    assert_reads(Zstd, Standard, ABC, b"abc");
    assert_eq!(pack(Zstd, Standard, b"abc"), ABC);
}

#[test]
fn frames_are_read_with_and_without_a_content_size() {
    for content in [text(100), text(1000), text(400_000), vec![0; 400_000]] {
        let mut encoder = zstd::Encoder::new(Vec::new(), 3).unwrap();
        encoder.write_all(&content).unwrap();
        let streamed = encoder.finish().unwrap();
        assert!(matches!(zstd::zstd_safe::get_frame_content_size(&streamed), Ok(None)));
        assert_reads(Zstd, Standard, &streamed, &content);
        assert_reads(Zstd, Standard, &zstd::bulk::compress(&content, 3).unwrap(), &content);
    }
}

#[test]
fn frames_in_a_row_are_read_and_skippable_ones_skipped() {
    let long = pack(Zstd, Standard, &text(300_000));
    let packed = [ABC, b"\x50\x2a\x4d\x18\x02\0\0\0??", &long, ABC].concat();
    assert_reads(Zstd, Standard, &packed, &[b"abc", &text(300_000)[..], b"abc"].concat());
}

#[test]
fn trailing_bytes_and_a_failed_checksum_are_refused() {
    refusal(Zstd, &[ABC, b"?"].concat());
    let mut encoder = zstd::Encoder::new(Vec::new(), 3).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(b"abc").unwrap();
    let mut packed = encoder.finish().unwrap();
    assert_reads(Zstd, Standard, &packed, b"abc");
    *packed.last_mut().unwrap() ^= 1;
    assert!(refusal(Zstd, &packed).contains("checksum"));
}

#[test]
fn claims_of_a_huge_window_or_content_size_nothing() {
    let (mut decompressor, mut out) = (Decompressor::new(), Vec::new());
    let window = b"\x28\xb5\x2f\xfd\0\xa0\x19\0\0abc";
    decompressor.decompress_to_vec(Zstd, Standard, window, &mut out, usize::MAX).unwrap();
    let content = b"\x28\xb5\x2f\xfd\x80\x50\0\0\0\x40\x19\0\0abc";
    decompressor.decompress_to_vec(Zstd, Standard, content, &mut out, usize::MAX).unwrap_err();
    assert!(out.capacity() <= 1024);
    assert!((50_000..250_000).contains(&decompressor.heap_bytes()));
}

#[test]
fn a_block_over_128_kib_is_corrupt_and_not_a_call_for_more_room() {
    let run_of_1_mib = b"\x28\xb5\x2f\xfd\0\x50\x03\0\x80x";
    for room in [128 << 10, 2 << 20] {
        let outcome = unpack(Zstd, Standard, run_of_1_mib, room).map(|out| out.len());
        assert!(matches!(outcome, Err(Error::Corrupt { .. })), "{outcome:?} in {room}");
    }
}

#[test]
fn a_cut_frame_is_corrupt_even_if_the_buffer_fills_first() {
    let packed = [ABC, &ABC[..ABC.len() - 1]].concat();
    assert!(matches!(unpack(Zstd, Standard, &packed, 1), Err(Error::Corrupt { .. })));
}

#[test]
fn every_level_writes_one_frame_that_a_stream_reader_takes() {
    let content = [text(20_000), noise(2000)].concat();
    let lens = [i32::MIN, -5, 3, i32::MAX].map(|level| {
        let mut packed = Vec::new();
        let mut compressor = Compressor::new().zstd_level(level);
        compressor.compress(Zstd, Standard, &content, &mut packed).unwrap();
        assert_eq!(zstd::zstd_safe::find_frame_compressed_size(&packed), Ok(packed.len()));
        assert!(zstd::decode_all(&packed[..]).unwrap() == content, "level {level}");
        packed.len()
    });
    assert!(lens.is_sorted_by(|looser, tighter| looser > tighter), "{lens:?}");
}

#[test]
fn input_longer_than_the_window_comes_back() {
    let content = noise(3 << 20);
    assert_reads(Zstd, Standard, &pack(Zstd, Standard, &content), &content);
}

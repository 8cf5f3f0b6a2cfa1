//! The LZ4 frame, with `lz4_flex`'s own frame reader and writer as judges.

use std::io::{Read, Write};

use klamm_compress::Codec::Lz4;
use klamm_compress::Framing::{Magic0, Standard};
use lz4_flex::frame::{BlockMode, BlockSize, FrameDecoder, FrameEncoder, FrameInfo};

use crate::{assert_reads, noise, pack, refusal, text, unpack};

const HEADER: &[u8] = b"\x04\x22\x4d\x18\x60\x40\x82";
const ABC: &[u8] = b"\x04\x22\x4d\x18\x60\x40\x82\x03\0\0\x80abc\0\0\0\0";
const ABC_MAGIC_0: &[u8] = b"\x04\x22\x4d\x18\x60\x40\x1a\x03\0\0\x80abc\0\0\0\0";

fn frame(info: FrameInfo, content: &[u8]) -> Vec<u8> {
    let mut encoder = FrameEncoder::with_frame_info(info, Vec::new());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn with_every_check(len: usize) -> FrameInfo {
    FrameInfo::new().block_checksums(true).content_checksum(true).content_size(Some(len as u64))
}

#[test]
fn known_bytes_are_written() {
    assert_eq!(pack(Lz4, Standard, b"abc"), ABC);
    assert_eq!(pack(Lz4, Magic0, b"abc"), ABC_MAGIC_0);
}

#[test]
fn magic_0_takes_either_header_checksum_and_later_formats_only_the_standard_one() {
    assert_reads(Lz4, Magic0, ABC_MAGIC_0, b"abc");
    assert_reads(Lz4, Magic0, ABC, b"abc");
    assert_reads(Lz4, Standard, ABC, b"abc");
    assert_eq!(refusal(Lz4, ABC_MAGIC_0), "the header fails its checksum");
}

#[test]
fn lz4_flex_reads_what_is_written() {
    let content = [text(100_000), noise(150_000), text(10)].concat();
    let mut out = Vec::new();
    FrameDecoder::new(&pack(Lz4, Standard, &content)[..]).read_to_end(&mut out).unwrap();
    assert!(out == content);
}

#[test]
fn every_block_size_is_read_linked_or_not_with_or_without_checks() {
    use BlockSize::{Max1MB, Max4MB, Max64KB, Max256KB};
    // The repeat makes a linked block refer far back, into a stored one.
    let start = [noise(64 << 10), noise(64 << 10)[1000..].to_vec(), text(70_000)].concat();
    for (size, kib) in [(Max64KB, 64), (Max256KB, 256), (Max1MB, 1024), (Max4MB, 4096)] {
        let content = [start.clone(), vec![7; kib << 10]].concat();
        for mode in [BlockMode::Independent, BlockMode::Linked] {
            for info in [FrameInfo::new(), with_every_check(content.len())] {
                let packed = frame(info.block_size(size).block_mode(mode), &content);
                assert_reads(Lz4, Standard, &packed, &content);
            }
        }
    }
}

#[test]
fn only_a_linked_block_may_refer_to_the_one_before() {
    let blocks = b"\x04\0\0\x80abcd\x09\0\0\0\0\x04\0\x50efghi\0\0\0\0";
    let linked = [&b"\x04\x22\x4d\x18\x40\x40\xc0"[..], blocks].concat();
    assert_reads(Lz4, Standard, &linked, b"abcdabcdefghi");
    assert_eq!(refusal(Lz4, &[HEADER, blocks].concat()), "a block does not decode");
}

#[test]
fn reading_stops_at_the_first_end_mark_and_needs_one() {
    assert_reads(Lz4, Standard, &[ABC, ABC, b"?"].concat(), b"abc");
    assert_eq!(refusal(Lz4, &ABC[..ABC.len() - 4]), "the frame is cut short");
}

#[test]
fn no_byte_of_a_frame_with_block_checksums_can_change_or_go_missing() {
    let packed = frame(with_every_check(300), &text(300));
    let flipped = |at: usize| {
        let mut damaged = packed.clone();
        damaged[at] ^= 1;
        refusal(Lz4, &damaged)
    };
    for at in 0..packed.len() {
        // The last four are the content checksum.
        if at < packed.len() - 4 {
            flipped(at);
        }
        assert_eq!(refusal(Lz4, &packed[..at]), "the frame is cut short");
    }
    assert_eq!(flipped(30), "a block fails its checksum");
}

#[test]
fn a_wrong_content_size_or_checksum_is_read_as_java_reads_it() {
    let wrong_size = [&ABC[..4], b"\x68\x40\0\0\0\0\0\0\0\x01", &ABC[6..]].concat();
    let wrong_checksum = [&ABC[..4], b"\x64\x40", &ABC[6..], &[0; 4]].concat();
    for packed in [wrong_size, wrong_checksum] {
        assert_reads(Lz4, Magic0, &packed, b"abc");
    }
}

#[test]
fn bad_descriptors_are_refused() {
    let cases: [(&[u8], &str); 4] = [
        (b"\xa0\x40", "the frame's version or flags are unknown"),
        (b"\x62\x40", "the frame's version or flags are unknown"),
        (b"\x61\x40\x01\0\0\0", "the frame needs a dictionary"),
        (b"\x60\x30", "the block size is unknown"),
    ];
    for (descriptor, reason) in cases {
        // Magic 0, so that the header checksum is not what refuses it.
        let packed = [&ABC[..4], descriptor, &ABC[6..]].concat();
        let error = unpack(Lz4, Magic0, &packed, 100).unwrap_err();
        assert_eq!(error.to_string(), format!("the lz4 data is corrupt: {reason}"));
    }
}

#[test]
fn a_block_over_the_frames_size_is_corrupt_and_not_a_call_for_more_room() {
    for content in [vec![0; 70_000], noise(70_000), vec![0; 2 << 20]] {
        let packed = frame(FrameInfo::new().block_size(BlockSize::Max4MB), &content);
        let relabelled = [HEADER, &packed[HEADER.len()..]].concat();
        assert_eq!(refusal(Lz4, &relabelled), "a block is larger than its frame allows");
    }
}

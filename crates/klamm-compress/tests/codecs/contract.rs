//! What holds for every codec.

use klamm_compress::{Codec, Compressor, Decompressor, Error, Framing};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{FORMS, assert_reads, noise, pack, refusal, text, unpack};

#[test]
fn codecs_have_kafkas_ids_and_names() {
    for (id, name) in (0..).zip(["none", "gzip", "snappy", "lz4", "zstd"]) {
        let codec = Codec::from_id(id).unwrap();
        assert_eq!((codec.id(), codec.to_string().as_str()), (id, name));
        assert_eq!(name.parse(), Ok(codec));
    }
    assert_eq!(Codec::from_id(5), None);
    assert!("brotli".parse::<Codec>().is_err());
    assert_eq!(Codec::default(), Codec::None);
}

#[test]
fn state_moves_between_threads() {
    fn assert_send<T: Send + std::fmt::Debug + Default>() {}
    assert_send::<Compressor>();
    assert_send::<Decompressor>();
}

#[test]
fn a_codec_that_is_off_names_its_feature() {
    let all = (0..).map_while(Codec::from_id);
    for codec in all.filter(|&codec| !FORMS.contains(&(codec, Framing::Standard))) {
        let mut out = vec![1];
        let result = Compressor::new().compress(codec, Framing::Standard, b"x", &mut out);
        let error = result.unwrap_err();
        let advice = format!("{codec} is not built in: turn on the Cargo feature `{codec}`");
        assert_eq!((error.to_string(), out), (advice, vec![1]));
        assert_eq!(unpack(codec, Framing::Standard, b"x", 9), Err(error));
    }
}

#[test]
fn output_fits_exactly_at_every_block_boundary() {
    for len in [0, 1, 15, 16, 17, 32 << 10, (32 << 10) + 1, 64 << 10, (64 << 10) + 1, 300_000] {
        for content in [text(len), noise(len), vec![0; len]] {
            for &(codec, framing) in FORMS {
                assert_reads(codec, framing, &pack(codec, framing, &content), &content);
            }
        }
    }
}

#[test]
fn every_shorter_buffer_is_full_and_not_corrupt() {
    let content = text(700);
    for &(codec, framing) in FORMS {
        let packed = pack(codec, framing, &content);
        for room in 0..content.len() {
            assert_eq!(unpack(codec, framing, &packed, room), Err(Error::OutputFull), "{codec}");
        }
    }
}

#[test]
fn every_truncation_is_corrupt_even_with_no_room_to_spare() {
    for content in [text(700), noise(100), vec![0; 5000], b"abc".repeat(300)] {
        for &(codec, framing) in &FORMS[1..] {
            let packed = pack(codec, framing, &content);
            for cut in 0..packed.len() {
                // A xerial header with no chunk is how Java writes nothing.
                if (codec, framing, cut) == (Codec::Snappy, Framing::Standard, 16) {
                    continue;
                }
                let outcome = unpack(codec, framing, &packed[..cut], content.len());
                assert!(matches!(outcome, Err(Error::Corrupt { .. })), "{codec} cut at {cut}");
            }
        }
    }
}

#[test]
fn plain_text_is_corrupt() {
    for &(codec, _) in &FORMS[1..] {
        refusal(codec, b"this was never compressed");
    }
}

#[test]
fn compressing_appends() {
    for &(codec, framing) in FORMS {
        let mut out = b"header".to_vec();
        Compressor::new().compress(codec, framing, &text(1000), &mut out).unwrap();
        assert_eq!(out, [b"header".to_vec(), pack(codec, framing, &text(1000))].concat());
    }
}

#[test]
fn a_vector_grows_to_the_limit_and_no_further() {
    let content = vec![7; 100_000];
    for &(codec, framing) in FORMS {
        let packed = pack(codec, framing, &content);
        for limit in [0, 99_999, 100_000, usize::MAX] {
            let mut out = Vec::new();
            let result =
                Decompressor::new().decompress_to_vec(codec, framing, &packed, &mut out, limit);
            assert!(out.capacity() <= limit.min(200_000), "{codec}: {}", out.capacity());
            if limit < content.len() {
                assert!(matches!(result, Err(Error::TooLarge { limit: it, .. }) if it == limit));
                assert_eq!(out.len(), 0);
            } else {
                assert_eq!((result, out == content), (Ok(()), true));
            }
        }
    }
}

#[test]
fn a_vector_is_replaced_and_its_capacity_does_not_lift_the_limit() {
    for &(codec, framing) in FORMS {
        let packed = pack(codec, framing, b"new");
        let mut decompressor = Decompressor::new();
        let mut out = vec![1; 5000];
        let result = decompressor.decompress_to_vec(codec, framing, &packed, &mut out, 3);
        assert_eq!((result, out.as_slice(), out.capacity()), (Ok(()), &b"new"[..], 5000));
        let result = decompressor.decompress_to_vec(codec, framing, &packed, &mut out, 2);
        assert!(matches!(result, Err(Error::TooLarge { limit: 2, .. })), "{result:?}");
    }
}

fn contents() -> impl Strategy<Value = Vec<u8>> {
    let run = (prop::collection::vec(any::<u8>(), 0..40), 1..60_usize);
    let runs = prop::collection::vec(run.prop_map(|(bytes, times)| bytes.repeat(times)), 0..8);
    runs.prop_map(|runs| runs.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_content_comes_back((codec, framing) in select(FORMS), content in contents()) {
        assert_reads(codec, framing, &pack(codec, framing, &content), &content);
    }

    #[test]
    fn damaged_input_does_not_spoil_the_next_call(
        (codec, framing) in select(FORMS),
        content in contents(),
        (at, flip) in (any::<Index>(), 1..=255_u8),
        room in 0..5000_usize,
    ) {
        let packed = pack(codec, framing, &content);
        prop_assume!(!packed.is_empty());
        let mut damaged = packed.clone();
        damaged[at.index(packed.len())] ^= flip;

        let mut decompressor = Decompressor::new();
        if let Ok(len) = decompressor.decompress(codec, framing, &damaged, &mut vec![0; room]) {
            prop_assert!(len <= room);
        }
        let mut out = Vec::new();
        decompressor.decompress_to_vec(codec, framing, &packed, &mut out, content.len())?;
        prop_assert_eq!(out, content);
    }
}

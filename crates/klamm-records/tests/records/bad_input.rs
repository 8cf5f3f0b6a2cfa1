//! Damage gets an error that says what and where, and a cut-off tail gets none.

use klamm_compress::Framing;
use klamm_records::{
    BatchBuilder, Batches, Codec, Compressor, EncodeError, ErrorKind, Header, Inflater, Magic,
    NewRecord, Offset, ProducerId, RawBatch,
};
use klamm_wire::ErrorKind as Wire;

use crate::support::{at, encode, formats, offsets, read, reseal, values};

/// Edits a batch of two records at offset 10 behind its CRC's back.
fn after(edit: impl FnOnce(&mut Vec<u8>)) -> ErrorKind {
    let mut set = values(at(10), 2);
    edit(&mut set);
    reseal(&mut set);
    let error = read(&set).unwrap_err();
    assert_eq!(error.offset(), Offset(10));
    error.kind().clone()
}

#[track_caller]
fn bad_record(kind: &ErrorKind) -> (usize, Wire) {
    let ErrorKind::BadRecord { index, cause, .. } = *kind else { panic!("{kind:?}") };
    (index, cause)
}

fn put(set: &mut [u8], at: usize, value: i32) {
    set[at..at + 4].copy_from_slice(&value.to_be_bytes());
}

/// A gzip wrapper at `offset` around any bytes.
fn wrapper(magic: Magic, offset: i64, inner: &[u8]) -> Vec<u8> {
    let mut value = Vec::new();
    Compressor::new().compress(Codec::Gzip, Framing::Standard, inner, &mut value).unwrap();
    let mut set = encode(at(offset).magic(magic), &[NewRecord::new().timestamp(9).value(&value)]);
    set[17] = Codec::Gzip.id();
    reseal(&mut set);
    set
}

#[test]
fn a_tail_cut_anywhere_is_dropped_in_silence() {
    for (magic, codec) in formats() {
        let [first, second] = [0, 1].map(|base| values(at(base).magic(magic).codec(codec), 1));
        for cut in 0..second.len() {
            assert_eq!(offsets(&[&first, &second[..cut]].concat()), [0]);
        }
    }
}

#[test]
fn the_padding_of_a_converted_set_is_a_tail() {
    let set = [&values(at(0), 1)[..], &[0xff; 8], &i32::MAX.to_be_bytes(), &[0; 40]].concat();
    assert_eq!(offsets(&set), [0]);
}

#[test]
fn any_flipped_bit_under_the_crc_is_caught() {
    for (magic, codec) in formats() {
        let good = values(at(7).magic(magic).codec(codec), 1);
        for bit in 17 * 8..good.len() * 8 {
            let mut set = good.clone();
            set[bit / 8] ^= 1 << (bit % 8);
            let error = read(&set).unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::CrcMismatch { .. }), "{error}");
        }
    }
}

#[test]
fn iteration_stops_at_a_bad_size_and_leaves_the_entry() {
    for size in [i32::MIN, -1, 0, 13, 48] {
        let mut bad = values(at(1), 1);
        put(&mut bad, 8, size);
        let set = [&values(at(0), 1)[..], &bad].concat();
        let mut batches = Batches::new(&set);
        assert!(batches.next().unwrap().is_ok());
        assert_eq!(*batches.next().unwrap().unwrap_err().kind(), ErrorKind::BadSize(size));
        assert!(batches.next().is_none());
        assert_eq!(batches.remainder(), bad);
    }
}

#[test]
fn bad_headers_name_their_fault() {
    assert_eq!(after(|set| set[16] = 3), ErrorKind::UnknownMagic(3));
    assert_eq!(after(|set| set[22] = 5), ErrorKind::UnknownCodec(5));
    assert_eq!(after(|set| put(set, 23, -1)), ErrorKind::BadOffsets);
    assert_eq!(after(|set| put(set, 23, 0)), ErrorKind::BadOffsets);
    for count in [-1, 0, 1, 3, 2_000_000_000] {
        assert_eq!(after(|set| put(set, 57, count)), ErrorKind::BadCount(count));
    }
    assert!(matches!(after(|set| set[22] = 1), ErrorKind::Inflate(_)));
}

#[test]
fn bad_records_name_their_fault() {
    // Each record is 12 bytes: length, attributes, two deltas, key, value of 5, header count.
    assert_eq!(bad_record(&after(|set| set[61] = 1)), (0, Wire::BadLength));
    assert_eq!(bad_record(&after(|set| set[61] += 2)), (0, Wire::BadLength));
    assert_eq!(bad_record(&after(|set| set[73 + 5] = 40)), (1, Wire::BadLength));
    assert_eq!(bad_record(&after(|set| set[73 + 11] = 1)), (1, Wire::BadLength));
    assert_eq!(bad_record(&after(|set| set[73 + 11] = 2)), (1, Wire::UnexpectedEnd));
    assert_eq!(after(|set| set[73 + 3] = 0), ErrorKind::BadOffsets);
    let null_header_name = |set: &mut Vec<u8>| {
        (set[73], set[73 + 11]) = (26, 2);
        set.extend([1, 1]);
    };
    assert_eq!(bad_record(&after(null_header_name)), (1, Wire::UnexpectedNull));
}

#[test]
fn offsets_that_overflow_are_refused() {
    let mut set = values(at(0), 2);
    set[..8].copy_from_slice(&(i64::MAX - 1).to_be_bytes());
    assert_eq!(*read(&set).unwrap_err().kind(), ErrorKind::BadOffsets);
}

#[test]
fn bad_wrappers_are_refused() {
    let inner = values(at(0).magic(Magic::V1), 3);
    let refusal = |offset, inner: &[u8]| read(&wrapper(Magic::V1, offset, inner)).unwrap_err();
    assert_eq!(offsets(&wrapper(Magic::V1, 12, &inner)), [10, 11, 12]);
    assert_eq!(*refusal(1, &inner).kind(), ErrorKind::BadOffsets);
    assert_eq!(*refusal(12, &inner.repeat(2)).kind(), ErrorKind::BadOffsets);
    let cut = refusal(12, &inner[..inner.len() - 1]);
    assert_eq!(bad_record(cut.kind()), (2, Wire::BadLength));
    for inner in [vec![], wrapper(Magic::V1, 2, &inner), values(at(0), 1)] {
        assert!(matches!(refusal(12, &inner).kind(), ErrorKind::BadWrapper(_)));
    }

    let mut valueless = encode(at(0).magic(Magic::V1), &[NewRecord::new()]);
    for (codec, kind) in
        [(1, ErrorKind::BadWrapper("it has no value")), (4, ErrorKind::UnknownCodec(4))]
    {
        valueless[17] = codec;
        reseal(&mut valueless);
        assert_eq!(*read(&valueless).unwrap_err().kind(), kind);
    }
}

#[test]
fn a_wrapper_may_hold_messages_of_the_other_magic() {
    assert_eq!(offsets(&wrapper(Magic::V1, 12, &values(at(0).magic(Magic::V0), 2))), [11, 12]);
    assert_eq!(offsets(&wrapper(Magic::V0, 12, &values(at(11).magic(Magic::V1), 2))), [11, 12]);
}

#[test]
fn a_control_key_must_hold_a_version_and_a_type() {
    for key in [&[0, 0, 0][..], &[0xff, 0xff, 0, 0]] {
        let set = encode(at(0).control(true), &[NewRecord::new().key(key)]);
        let batch = RawBatch::parse(&set).unwrap().unwrap().verify().unwrap();
        assert!(matches!(batch.control_type().unwrap_err().kind(), ErrorKind::BadControl(_)));
    }
}

#[test]
fn output_past_the_cap_is_refused() {
    for (magic, codec) in formats().filter(|(_, codec)| *codec != Codec::None) {
        let set = encode(at(0).magic(magic).codec(codec), &[NewRecord::new().value(&[0; 5000])]);
        let batch = RawBatch::parse(&set).unwrap().unwrap().verify().unwrap();
        let error = batch.records(&mut Inflater::with_limit(5000)).unwrap_err();
        assert!(
            matches!(error.kind(), ErrorKind::Inflate(klamm_compress::Error::TooLarge { .. })),
            "{error}"
        );
        assert!(batch.records(&mut Inflater::with_limit(5100)).is_ok());
    }
}

#[test]
fn the_builder_refuses_what_a_format_cannot_hold() {
    let (legacy, headers) = (at(5).magic(Magic::V1), [Header::new("h", None)]);
    let mut builder = BatchBuilder::new(legacy);
    let refusal = builder.push(NewRecord::new().headers(&headers));
    assert_eq!((refusal, builder.plain_len()), (Err(EncodeError::NeedsMagic2("headers")), 0));
    for offset in [Offset(4), Offset(5 + (1 << 31))] {
        assert_eq!(builder.skip_to(offset), Err(EncodeError::BadOffset(offset)));
    }
    for options in [legacy.codec(Codec::Zstd), legacy.producer(ProducerId(1), 0, 0)] {
        let mut out = vec![1];
        builder.reset(options);
        builder.push(NewRecord::new()).unwrap();
        let refusal = builder.finish(&mut Compressor::new(), &mut out);
        assert!(matches!(refusal, Err(EncodeError::NeedsMagic2(_))));
        assert_eq!(out, [1]);
    }
}

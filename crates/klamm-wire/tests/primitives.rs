//! Known encodings, refusals, round trips, and the cursor against the parsers.

use klamm_wire::parse::{self, Parsed};
use klamm_wire::{Cursor, ErrorKind, ParseError, Uuid, write};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn written<T>(write: impl FnOnce(&mut Vec<u8>) -> T) -> Vec<u8> {
    let mut out = Vec::new();
    write(&mut out);
    out
}

fn whole<T>(parsed: Parsed<'_, T>) -> T {
    let (rest, value) = parsed.unwrap();
    assert!(rest.is_empty());
    value
}

fn refusal<T: std::fmt::Debug>(parsed: Parsed<'_, T>) -> ErrorKind {
    ParseError::from(parsed.unwrap_err()).kind()
}

#[test]
fn varints_have_their_known_encodings() {
    let cases: [(i64, &[u8]); 8] = [
        (0, &[0]),
        (-1, &[1]),
        (63, &[0x7e]),
        (64, &[0x80, 1]),
        (-8193, &[0x81, 0x80, 1]),
        (i32::MAX.into(), &[0xfe, 0xff, 0xff, 0xff, 0x0f]),
        (i32::MIN.into(), &[0xff, 0xff, 0xff, 0xff, 0x0f]),
        (i64::MIN, &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1]),
    ];
    for (value, bytes) in cases {
        assert_eq!(written(|out| write::varlong(out, value)), bytes);
        assert_eq!(whole(parse::varlong(bytes)), value);
        if let Ok(value) = i32::try_from(value) {
            assert_eq!(written(|out| write::varint(out, value)), bytes);
            assert_eq!(whole(parse::varint(bytes)), value);
        }
    }
}

#[test]
fn a_varint_may_be_padded_but_not_overlong() {
    assert_eq!(whole(parse::varint(&[0x82, 0x80, 0x80, 0x80, 0])), 1);
    assert_eq!(whole(parse::unsigned_varint(&[0xff, 0xff, 0xff, 0xff, 0x7f])), u32::MAX);
    assert_eq!(refusal(parse::varint(&[0x80; 6])), ErrorKind::VarintTooLong);
    assert_eq!(refusal(parse::varlong(&[0x80; 11])), ErrorKind::VarintTooLong);
    assert_eq!(refusal(parse::varlong(&[0x80; 9])), ErrorKind::UnexpectedEnd);
}

#[test]
fn null_and_empty_have_their_known_encodings() {
    assert_eq!(written(|out| write::nullable_string(out, None)), [0xff, 0xff]);
    assert_eq!(written(|out| write::string(out, "a")), [0, 1, b'a']);
    assert_eq!(written(|out| write::compact_nullable_string(out, None)), [0]);
    assert_eq!(written(|out| write::compact_string(out, "")), [1]);
    assert_eq!(written(|out| write::nullable_bytes(out, None)), [0xff; 4]);
    assert_eq!(written(|out| write::compact_bytes(out, b"a")), [2, b'a']);
    assert_eq!(written(|out| write::varint_bytes(out, None)), [1]);
    assert_eq!(written(|out| write::array_len(out, None)), [0xff; 4]);
    assert_eq!(written(|out| write::compact_array_len(out, Some(2))), [3]);
}

#[test]
fn bad_values_are_refused_with_their_cause() {
    assert_eq!(refusal(parse::int32(&[0; 3])), ErrorKind::UnexpectedEnd);
    assert_eq!(refusal(parse::string(&[0xff, 0xff])), ErrorKind::UnexpectedNull);
    assert_eq!(refusal(parse::compact_bytes(&[0])), ErrorKind::UnexpectedNull);
    assert_eq!(refusal(parse::string(&[0, 1, 0xff])), ErrorKind::InvalidUtf8);
    assert_eq!(refusal(parse::bytes(&[0, 0, 0, 2, 0])), ErrorKind::BadLength);
    assert_eq!(refusal(parse::array_len(&[0x7f, 0xff, 0xff, 0xff, 0])), ErrorKind::BadLength);
    assert_eq!(refusal(parse::compact_array_len(&[4, 0, 0])), ErrorKind::BadLength);
    assert_eq!(refusal(parse::tagged_fields(&[1, 0, 2, 0])), ErrorKind::BadLength);
}

#[test]
fn an_error_points_at_the_start_of_the_bad_value() {
    use klamm_wire::nom::Parser;
    let input = [0, 0, 0, 7, 0, 9, b'x'];
    let error = (parse::int32, parse::string).parse(&input).unwrap_err();
    assert_eq!(ParseError::from(error).position(&input), 4);
}

#[test]
fn an_overlong_string_is_refused_and_nothing_is_written() {
    let (mut out, text) = (Vec::new(), "x".repeat(32_768));
    assert_eq!(write::string(&mut out, &text).unwrap_err().limit, 32_767);
    assert_eq!(write::compact_string(&mut out, &text).unwrap_err().len, 32_768);
    assert!(out.is_empty());
    write::string(&mut out, &text[1..]).unwrap();
    assert_eq!(whole(parse::string(&out)), &text[1..]);
}

#[test]
fn a_uuid_prints_as_kafka_prints_it() {
    assert_eq!(Uuid(1u128.to_be_bytes()).to_string(), "AAAAAAAAAAAAAAAAAAAAAQ");
    assert_eq!(Uuid(*b"klamm-lab-cluste").to_string(), "a2xhbW0tbGFiLWNsdXN0ZQ");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn numbers_round_trip(bits: i64, shift in 0..64, id: [u8; 16]) {
        let n = bits >> shift;
        macro_rules! check {
            ($($name:ident($value:expr)),*) => {$(
                assert_eq!(whole(parse::$name(&written(|out| write::$name(out, $value)))), $value);
            )*};
        }
        check!(
            boolean(n < 0), int8(n as i8), int16(n as i16), uint16(n as u16), int32(n as i32),
            uint32(n as u32), int64(n), float64(n as f64), uuid(Uuid(id)),
            unsigned_varint(n as u32), varint(n as i32), varlong(n)
        );
        assert_eq!(write::varlong_len(n), written(|out| write::varlong(out, n)).len());
    }

    #[test]
    fn strings_and_bytes_round_trip(text in prop::option::of(".{0,200}")) {
        let (text, bytes) = (text.as_deref(), text.as_deref().map(str::as_bytes));
        macro_rules! check {
            ($($name:ident($value:expr)),*) => {$(
                assert_eq!(whole(parse::$name(&written(|out| write::$name(out, $value)))), $value);
            )*};
        }
        check!(
            nullable_string(text), compact_nullable_string(text),
            nullable_bytes(bytes), compact_nullable_bytes(bytes), varint_bytes(bytes)
        );
    }

    #[test]
    fn tagged_fields_round_trip(fields: std::collections::BTreeMap<u32, Vec<u8>>) {
        let fields: Vec<_> = fields.iter().map(|(tag, value)| (*tag, &value[..])).collect();
        let bytes = written(|out| write::tagged_fields(out, &fields));
        assert_eq!(whole(parse::tagged_fields(&bytes)).collect::<Vec<_>>(), fields);
    }

    #[test]
    fn the_cursor_agrees_with_the_parsers(
        input in prop::collection::vec(prop_oneof![0..4u8, any::<u8>()], 0..14)
    ) {
        macro_rules! check {
            ($($name:ident),*) => {$(
                let mut cursor = Cursor::new(&input);
                let ours = cursor.$name().map(|value| (cursor.rest(), value));
                assert_eq!(ours, parse::$name(&input).map_err(|e| ParseError::from(e).kind()));
            )*};
        }
        check!(int8, int16, int32, int64, varint, varlong, varint_bytes, nullable_bytes);
    }
}

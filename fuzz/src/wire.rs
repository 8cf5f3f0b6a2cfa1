//! Every primitive: what parses writes back as something that parses the same, and the cursor agrees
//! with the parsers.

use klamm_wire::{Cursor, ParseError, parse, write};

/// Reads `data` as each primitive in turn.
pub fn run(data: &[u8]) {
    macro_rules! round_trip {
        ($($name:ident),*) => {$(
            if let Ok((rest, value)) = parse::$name(data) {
                let mut again = Vec::new();
                _ = write::$name(&mut again, value);
                assert!(again.len() <= data.len() - rest.len(), "writing is never longer");
                // Nothing is written for a compact string that is over the limit.
                if !(stringify!($name).starts_with("compact") && data.len() > i16::MAX as usize) {
                    assert_eq!(parse::$name(&again), Ok((&[][..], value)));
                }
            }
        )*};
    }
    round_trip!(boolean, int8, int16, uint16, int32, uint32, int64, uuid);
    round_trip!(unsigned_varint, varint, varlong, varint_bytes);
    round_trip!(string, nullable_string, compact_string, compact_nullable_string);
    round_trip!(bytes, nullable_bytes, compact_bytes, compact_nullable_bytes);

    macro_rules! agree {
        ($($name:ident),*) => {$(
            let mut cursor = Cursor::new(data);
            let read = cursor.$name().map(|value| (cursor.rest(), value));
            assert_eq!(read, parse::$name(data).map_err(|error| ParseError::from(error).kind()));
        )*};
    }
    agree!(int8, int16, int32, int64, varint, varlong, varint_bytes, nullable_bytes);

    for count in [parse::array_len(data), parse::compact_array_len(data)] {
        if let Ok((rest, Some(count))) = count {
            assert!(count <= rest.len());
        }
    }
    if let Ok((_, fields)) = parse::tagged_fields(data) {
        let (fields, mut again) = (fields.collect::<Vec<_>>(), Vec::new());
        write::tagged_fields(&mut again, &fields).unwrap();
        assert!(parse::tagged_fields(&again).unwrap().1.eq(fields));
    }
}

//! Writes a flexible request header and reads it back, whole and cut short.

use klamm_wire::nom::Parser;
use klamm_wire::{ParseError, parse, write};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    write::int16(&mut bytes, 18);
    write::int16(&mut bytes, 4);
    write::int32(&mut bytes, 1);
    write::nullable_string(&mut bytes, Some("example"))?;
    write::tagged_fields(&mut bytes, &[])?;
    println!("{bytes:02x?}");

    let mut header =
        (parse::int16, parse::int16, parse::int32, parse::nullable_string, parse::tagged_fields);
    let (_, (key, version, correlation, client, _)) =
        header.parse(&bytes).map_err(ParseError::from)?;
    println!("API {key} v{version}, request {correlation} from {client:?}");

    let cut = &bytes[..12];
    if let Err(error) = header.parse(cut).map_err(ParseError::from) {
        println!("cut to 12 bytes: {} at byte {}", error.kind(), error.position(cut));
    }
    Ok(())
}

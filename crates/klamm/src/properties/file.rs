//! Turns a file into text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use klamm_cluster::shared::looks_secret;

use super::table;
use crate::{Error, ErrorKind};

/// Enough for a system's whole CA bundle inline, several times over.
const MAX_BYTES: usize = 1 << 20;
pub(super) const HIDDEN_PATH: &str = "a path that is not shown in case it is a secret";
const NOT_TEXT: &str = "it is not text; save it as UTF-8";

pub(super) fn read(path: &Path) -> Result<String, Error> {
    let text = match head(path) {
        Ok(bytes) if bytes.len() > MAX_BYTES => Err("it is larger than 1 MiB".to_owned()),
        Ok(bytes) => decode(&bytes).ok_or_else(|| NOT_TEXT.to_owned()),
        Err(error) => Err(error.to_string()),
    };
    text.map_err(|why| {
        // It may be a property, given where a file was expected.
        let name = path.to_string_lossy();
        let is_secret =
            looks_secret(&name) || table::secret_names().any(|it| name.contains(&format!("{it}:")));
        let shown = if is_secret && !path.exists() { HIDDEN_PATH } else { &name };
        Error::new(ErrorKind::Settings, format!("cannot read the properties in {shown}: {why}"))
    })
}

/// The start of a file, up to one byte past the limit.
pub(super) fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, []) = bytes.as_chunks() else { return None };
        char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok()
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        // Latin-1 is what Java reads and writes.
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(_) => {
                let text: String = rest.iter().copied().map(char::from).collect();
                text.replace("\u{ef}\u{bb}\u{bf}", "\u{feff}")
            }
        },
    };
    (!text.contains('\0')).then_some(text)
}

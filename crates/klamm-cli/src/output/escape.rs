//! kcat's backslash escapes.

use std::fmt;

/// What is wrong with a format or a delimiter, and where.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    /// The number of bytes before the fault.
    pub(super) at: usize,
    pub(super) problem: String,
}

/// Replaces the escapes in `text` with the bytes that they stand for.
pub(super) fn unescape(text: &[u8]) -> Result<Vec<u8>, SyntaxError> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    loop {
        let (byte, after) = match rest {
            [] => return Ok(bytes),
            [b'\\', b'n', after @ ..] => (b'\n', after),
            [b'\\', b'r', after @ ..] => (b'\r', after),
            [b'\\', b't', after @ ..] => (b'\t', after),
            [b'\\', b'x', after @ ..] => hex(after, text.len() - rest.len())?,
            [b'\\', b'0', ..] => number(&rest[1..], 8),
            [b'\\', b'1'..=b'9', ..] => number(&rest[1..], 10),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// As [`unescape`], for `-D` and `-K`, where kcat knows only `\n`, `\t` and `\xNN`.
pub(crate) fn unescape_delimiter(text: &[u8]) -> Result<Vec<u8>, SyntaxError> {
    unescape_with(text, &[(b'n', b'\n'), (b't', b'\t')])
}

/// The same when producing, with the `\r` and `\0` that a consumer gets from its format.
pub(crate) fn unescape_input_delimiter(text: &[u8]) -> Result<Vec<u8>, SyntaxError> {
    unescape_with(text, &[(b'n', b'\n'), (b't', b'\t'), (b'r', b'\r'), (b'0', 0)])
}

fn unescape_with(text: &[u8], letters: &[(u8, u8)]) -> Result<Vec<u8>, SyntaxError> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    loop {
        let named = letters.iter().find(|(letter, _)| rest.starts_with(&[b'\\', *letter]));
        let (byte, after) = match (rest, named) {
            ([], _) => return Ok(bytes),
            (_, Some((_, byte))) => (*byte, &rest[2..]),
            ([b'\\', b'x', after @ ..], _) => hex(after, text.len() - rest.len())?,
            ([byte, after @ ..], _) => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}

fn hex(digits: &[u8], at: usize) -> Result<(u8, &[u8]), SyntaxError> {
    match digits.first().is_some_and(u8::is_ascii_hexdigit) {
        true => Ok(number(digits, 16)),
        false => Err(SyntaxError { at, problem: r"\x needs hex digits".into() }),
    }
}

/// As kcat does, it takes every digit that there is and keeps the number's lowest byte.
fn number(mut text: &[u8], radix: u8) -> (u8, &[u8]) {
    let mut byte = 0_u8;
    while let Some(digit) = text.first().and_then(|&it| char::from(it).to_digit(radix.into())) {
        byte = byte.wrapping_mul(radix).wrapping_add(digit as u8);
        text = &text[1..];
    }
    (byte, text)
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at byte {}: {}", self.at + 1, self.problem)
    }
}

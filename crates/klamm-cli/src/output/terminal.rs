//! Printing bytes that came from a cluster: exactly, unless they could drive a terminal.

use std::fmt::Arguments;
use std::io::Write;

use super::printable::drives_terminal;
use super::{Output, WriteError};

/// The longest is `\u{2069}`.
const LONGEST_ESCAPE: usize = 8;

#[derive(Clone, Copy)]
enum Notation {
    Plain,
    Json,
}

impl Output {
    /// On a terminal, control characters and bytes that are not UTF-8 become escapes such as `\x1b`.
    #[inline]
    pub(crate) fn untrusted(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        if self.is_terminal() { self.defused(bytes, Notation::Plain) } else { self.bytes(bytes) }
    }

    /// As [`untrusted`](Self::untrusted), for JSON that has such bytes only within its strings.
    #[inline]
    pub(super) fn untrusted_json(&mut self, json: &[u8]) -> Result<(), WriteError> {
        if self.is_terminal() { self.defused(json, Notation::Json) } else { self.bytes(json) }
    }

    #[cold]
    fn defused(&mut self, bytes: &[u8], notation: Notation) -> Result<(), WriteError> {
        for run in bytes.utf8_chunks() {
            let mut rest = run.valid();
            while let Some((at, c)) = rest.char_indices().find(|(_, c)| drives_terminal(*c)) {
                self.bytes(&rest.as_bytes()[..at])?;
                match (notation, c) {
                    (Notation::Json, _) => self.escape(format_args!(r"\u{:04x}", u32::from(c)))?,
                    (_, ..='\x7f') => self.escape(format_args!("{}", (c as u8).escape_ascii()))?,
                    _ => self.escape(format_args!("{}", c.escape_unicode()))?,
                }
                rest = &rest[at + c.len_utf8()..];
            }
            self.bytes(rest.as_bytes())?;
            for byte in run.invalid() {
                match notation {
                    Notation::Plain => self.escape(format_args!(r"\x{byte:02x}"))?,
                    // JSON has no escape for a byte, so its string gets the other one as text.
                    Notation::Json => self.escape(format_args!(r"\\x{byte:02x}"))?,
                }
            }
        }
        Ok(())
    }

    fn escape(&mut self, escape: Arguments<'_>) -> Result<(), WriteError> {
        self.fill(LONGEST_ESCAPE, |mut room| {
            let before = room.len();
            room.write_fmt(escape).expect("there is room for the longest escape");
            before - room.len()
        })
    }
}

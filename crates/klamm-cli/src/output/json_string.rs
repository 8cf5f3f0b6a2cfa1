//! Any bytes as a JSON string, spelled as kcat spells them.
//!
//! Values are often JSON themselves, with a quote every few bytes, so a search for the next special
//! byte would stop all the time. A table of byte pairs needs no branch, and took half the time of a
//! table of bytes or a bit mask.

use std::{array, fmt};

use super::buffer::CAPACITY;
use super::room::Room;
use super::{Output, WriteError};

/// The longest spelling of a byte, `\u001F`.
const GROWTH: usize = 6;
/// What a block may write to. Any `u8` and a pair's entry fit in it, so no index needs a check.
const WINDOW: usize = 256 + size_of::<Pair>();
/// The most text that is spelled at once. It is small, so that a flush leaves little room unused.
pub(super) const PIECE: usize = CAPACITY / 64;
/// Stands for the length of a pair that its entry cannot hold. No block's own length reaches it.
const TOO_LONG: u8 = 64;

/// A spelling, padded, with its length in the last byte.
type Single = [u8; 8];
type Pair = [u8; 4];

pub(super) struct Speller {
    singles: Box<[Single; 1 << 8]>,
    /// It takes 256 KiB, of which text touches little.
    pairs: Box<[Pair; 1 << 16]>,
}

impl Speller {
    pub(super) fn new() -> Self {
        let singles = Box::new(array::from_fn(|byte| single(byte as u8)));
        let pairs = singles.iter().flat_map(|second| singles.iter().map(|it| pair(it, second)));
        let pairs = pairs.collect::<Box<[_]>>().try_into().expect("there are 65,536 pairs");
        Self { singles, pairs }
    }

    /// Prints the bytes between quotes, or `null`. Those from 0x7f up pass as they are.
    pub(super) fn write(&self, out: &mut Output, text: Option<&[u8]>) -> Result<(), WriteError> {
        let Some(text) = text else { return out.bytes(b"null") };
        out.bytes(b"\"")?;
        if out.is_terminal() {
            self.write_to_terminal(out, text)?;
        } else {
            for piece in text.chunks(PIECE) {
                out.fill(room_for(piece.len()), |room| self.spell(piece, room))?;
            }
        }
        out.bytes(b"\"")
    }

    /// As [`write`](Self::write) to what is no terminal, given [`room_for`] the text.
    #[inline(always)]
    pub(super) fn put(&self, room: &mut Room<'_>, text: Option<&[u8]>) {
        let Some(text) = text else { return room.put(b"null") };
        room.put(b"\"");
        room.fill(|room| self.spell(text, room));
        room.put(b"\"");
    }

    #[cold]
    fn write_to_terminal(&self, out: &mut Output, mut text: &[u8]) -> Result<(), WriteError> {
        let spelling = |byte: u8| spelling(&self.singles[usize::from(byte)]);
        while let Some(at) = text.iter().position(|&byte| spelling(byte) != [byte]) {
            out.untrusted_json(&text[..at])?;
            out.bytes(spelling(text[at]))?;
            text = &text[at + 1..];
        }
        out.untrusted_json(text)
    }

    /// Returns the length of the spelling. It may write up to [`WINDOW`] bytes beyond that.
    #[inline(always)]
    fn spell(&self, text: &[u8], room: &mut [u8]) -> usize {
        let (large, rest) = text.as_chunks::<16>();
        let (small, rest) = rest.as_chunks::<4>();
        let len = large.iter().fold(0, |len, it| len + self.spell_block(it, &mut room[len..]));
        let len = small.iter().fold(len, |len, it| len + self.spell_block(it, &mut room[len..]));
        if rest.is_empty() { len } else { len + self.spell_singly(rest, &mut room[len..]) }
    }

    #[inline(always)]
    fn spell_block<const N: usize>(&self, block: &[u8; N], room: &mut [u8]) -> usize {
        let window: &mut [u8; WINDOW] = room.first_chunk_mut().expect("a window is reserved");
        let mut len = 0;
        for &pair in block.as_chunks().0 {
            let entry = &self.pairs[usize::from(u16::from_le_bytes(pair))];
            window[len % 256..][..entry.len()].copy_from_slice(entry);
            len += usize::from(entry[3]);
        }
        if len < TOO_LONG.into() { len } else { self.spell_singly(block, room) }
    }

    #[inline(never)]
    fn spell_singly(&self, text: &[u8], room: &mut [u8]) -> usize {
        text.iter().fold(0, |len, &byte| {
            let entry = &self.singles[usize::from(byte)];
            room[len..][..entry.len()].copy_from_slice(entry);
            len + usize::from(entry[7])
        })
    }
}

/// How much room it takes to spell `len` bytes.
pub(super) fn room_for(len: usize) -> usize {
    len * GROWTH + WINDOW
}

fn single(byte: u8) -> Single {
    let short = |letter| [b'\\', letter, 0, 0, 0, 0, 0, 2];
    let hex = |digit: u8| b"0123456789ABCDEF"[usize::from(digit)];
    match byte {
        b'"' | b'\\' => short(byte),
        0x08 => short(b'b'),
        b'\t' => short(b't'),
        b'\n' => short(b'n'),
        0x0c => short(b'f'),
        b'\r' => short(b'r'),
        ..0x20 => [b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 0xf), 0, 6],
        _ => [byte, 0, 0, 0, 0, 0, 0, 1],
    }
}

fn pair(first: &Single, second: &Single) -> Pair {
    match (spelling(first), spelling(second)) {
        (&[a], &[b]) => [a, b, 0, 2],
        (&[a], &[b, c]) | (&[a, b], &[c]) => [a, b, c, 3],
        _ => [0, 0, 0, TOO_LONG],
    }
}

fn spelling(entry: &Single) -> &[u8] {
    &entry[..entry[7].into()]
}

impl fmt::Debug for Speller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Speller").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn serde_reads_back_any_text_from_the_room_that_is_reserved() {
        let (speller, mut rng) = (Speller::new(), fastrand::Rng::with_seed(1));
        let every: String = ('\0'..='\u{100}').collect();
        for alphabet in [&*every, "\0", "\"\\", "abcdef\"", "abcdefghijklmnopqrstuvwxyz\n\x01"] {
            let alphabet: Vec<_> = alphabet.chars().collect();
            for len in (0..100).chain([PIECE]) {
                let text: String = (0..len).map(|_| *rng.choice(&alphabet).unwrap()).collect();
                let mut room = vec![0; room_for(text.len())];
                let len = speller.spell(text.as_bytes(), &mut room);
                let json = [b"\"", &room[..len], b"\""].concat();
                assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
            }
        }
    }
}

//! Cuts a stream at a delimiter, in a buffer of bounded size.

use std::io::{self, Read};

use memchr::memmem::Finder;

/// The least room that a read is offered.
const READ_BYTES: usize = 128 << 10;

pub(super) struct Lines {
    buffer: Vec<u8>,
    /// Without one, the whole stream is a line.
    delimiter: Option<Finder<'static>>,
    max_bytes: usize,
    at: Cursor,
}

#[derive(Default)]
struct Cursor {
    /// Where the current line starts.
    start: usize,
    /// No delimiter starts between `start` and here.
    searched: usize,
    end: usize,
    /// The current line was reported as too long, and its rest is dropped.
    is_skipping: bool,
    is_ended: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct TooLong;

impl Lines {
    /// `delimiter` must not be empty.
    pub(super) fn new(delimiter: Option<&[u8]>, max_bytes: usize) -> Self {
        let delimiter = delimiter.map(|bytes| Finder::new(bytes).into_owned());
        Self { buffer: Vec::new(), delimiter, max_bytes, at: Cursor::default() }
    }

    /// Gets ready for another stream.
    pub(super) fn restart(&mut self) {
        self.at = Cursor::default();
    }

    pub(super) fn is_ended(&self) -> bool {
        self.at.is_ended
    }

    /// Whether the stream has ended after something that is not a delimiter.
    pub(super) fn has_loose_end(&self) -> bool {
        self.at.is_ended && self.at.start < self.at.end
    }

    /// The next line without its delimiter, or `None` until more is read. At the end, whatever is
    /// left is a line.
    #[inline]
    pub(super) fn next(&mut self) -> Option<Result<&[u8], TooLong>> {
        let (at, width) = (&mut self.at, self.delimiter.as_ref().map_or(0, |it| it.needle().len()));
        loop {
            let unsearched = &self.buffer[at.searched..at.end];
            let (end, next) = match self.delimiter.as_ref().and_then(|it| it.find(unsearched)) {
                Some(found) => (at.searched + found, at.searched + found + width),
                None if at.is_ended && at.start < at.end => (at.end, at.end),
                None => break,
            };
            let line = at.start..end;
            (at.start, at.searched) = (next, next);
            if !std::mem::take(&mut at.is_skipping) {
                let fits = line.len() <= self.max_bytes;
                return Some(if fits { Ok(&self.buffer[line]) } else { Err(TooLong) });
            }
        }
        // The last bytes may be the start of a delimiter.
        at.searched = at.end.saturating_sub(width.saturating_sub(1)).max(at.start);
        if !at.is_skipping && at.searched - at.start <= self.max_bytes {
            return None;
        }
        at.start = at.searched;
        (!std::mem::replace(&mut at.is_skipping, true)).then_some(Err(TooLong))
    }

    /// Reads once. Call it only when [`next`](Self::next) has nothing more.
    pub(super) fn fill(&mut self, stream: &mut impl Read) -> io::Result<()> {
        let at = &mut self.at;
        if at.start > 0 {
            self.buffer.copy_within(at.start..at.end, 0);
            (at.start, at.searched, at.end) = (0, at.searched - at.start, at.end - at.start);
        }
        if self.buffer.len() < at.end + READ_BYTES {
            self.buffer.resize(at.end + 2 * READ_BYTES, 0);
        }
        let count = loop {
            match stream.read(&mut self.buffer[at.end..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => break outcome?,
            }
        };
        (at.end, at.is_ended) = (at.end + count, count == 0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line, with `None` for one that is too long, when the text arrives in these pieces.
    fn cut<'a>(
        mut lines: Lines,
        pieces: impl IntoIterator<Item = &'a [u8]>,
    ) -> Vec<Option<Vec<u8>>> {
        let mut found = Vec::new();
        for mut piece in pieces.into_iter().chain([&[][..]]) {
            lines.fill(&mut piece).unwrap();
            while let Some(line) = lines.next() {
                found.push(line.ok().map(<[u8]>::to_vec));
            }
        }
        found
    }

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let mut random = fastrand::Rng::with_seed(1);
        let word = |random: &mut fastrand::Rng, len| -> String {
            (0..len).map(|_| random.char('a'..='c')).collect()
        };
        for _ in 0..5000 {
            let (width, len, limit) = (random.usize(1..4), random.usize(..40), random.usize(..12));
            let (delimiter, text) = (word(&mut random, width), word(&mut random, len));
            let expected = text.split_terminator(&delimiter);
            let expected = expected.map(|line| (line.len() <= limit).then(|| line.into()));
            let pieces = text.as_bytes().chunks(random.usize(1..10));
            let found = cut(Lines::new(Some(delimiter.as_bytes()), limit), pieces);
            assert_eq!(found, expected.collect::<Vec<_>>(), "{text} at {delimiter}");
        }
    }

    #[test]
    fn a_line_without_end_is_reported_once_and_not_kept() {
        for delimiter in [Some(&b"\r\n"[..]), None] {
            let (mut lines, mut reports) = (Lines::new(delimiter, 1000), 0);
            for _ in 0..20 {
                lines.fill(&mut io::repeat(b'\r')).unwrap();
                while let Some(line) = lines.next() {
                    assert_eq!(line, Err(TooLong));
                    reports += 1;
                }
            }
            assert_eq!((reports, lines.buffer.len()), (1, 2 * READ_BYTES));
        }
    }
}

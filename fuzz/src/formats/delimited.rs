//! Input that is cut at `-D` and `-K`, against a plain search, in whatever pieces it arrives.

use std::io::{self, Read};

use klamm::ProducerRecord;
use klamm_cli::internals::produce;

use super::words;
use crate::input::fields;

pub(super) fn check(data: &[u8]) {
    let [piece, max, data @ ..] = data else { return };
    let (piece, max) = (usize::from(*piece) + 1, usize::from(*max));
    let [after_line, after_key, input] = fields(data);
    if after_line.is_empty() || after_key.is_empty() {
        return;
    }
    let escaped = |bytes: &[u8]| bytes.iter().map(|it| format!(r"\x{it:02x}")).collect::<String>();
    let flags = words(["-t", "t", "-D", &escaped(after_line), "-K", &escaped(after_key)]);
    let mut found = Vec::new();
    let take = |it: Result<ProducerRecord<'_>, _>| found.push(it.ok().map(|it| format!("{it:?}")));
    produce::read(&flags, max, Pieces(input, piece), take).unwrap();

    let (mut expected, mut rest) = (Vec::new(), input);
    while !rest.is_empty() {
        let line;
        (line, rest) = split_once(rest, after_line).unwrap_or((rest, &[]));
        let record = match split_once(line, after_key) {
            Some((key, value)) => ProducerRecord::to("t").key(key).value(value),
            None => ProducerRecord::to("t").value(line),
        };
        if !line.is_empty() {
            expected.push((line.len() <= max).then(|| format!("{record:?}")));
        }
    }
    assert_eq!(found, expected);
}

fn split_once<'a>(bytes: &'a [u8], delimiter: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(delimiter.len()).position(|window| window == delimiter)?;
    Some((&bytes[..at], &bytes[at + delimiter.len()..]))
}

/// Gives at most so many bytes to a read.
struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let len = room.len().min(self.1);
        self.0.read(&mut room[..len])
    }
}

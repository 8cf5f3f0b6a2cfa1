//! The way from input to records, for the fuzzer.

use std::ffi::OsString;
use std::io::Read;

use anyhow::Result;
use klamm::ProducerRecord;

use super::{Args, Jsonl, Lines, Plain};
use crate::internals::flags;

/// Gives `take` each record that these flags make of `input`, and the fault of each bad line.
pub fn read(
    words: &[OsString],
    max_line_bytes: usize,
    mut input: impl Read,
    mut take: impl FnMut(Result<ProducerRecord<'_>, String>),
) -> Result<()> {
    let args: Args = flags(words)?;
    let mut jsonl = Jsonl::new(&args);
    let plain = (!args.input.jsonl).then(|| Plain::new(&args)).transpose()?;
    let mut lines = Lines::new(args.delimiter()?.as_deref(), max_line_bytes);
    while !lines.is_ended() {
        lines.fill(&mut input)?;
        while let Some(line) = lines.next() {
            let mut headers = Vec::new();
            let record = match (line, &plain) {
                (Ok(line), Some(plain)) => Ok(plain.record(line)),
                (Ok(line), None) => jsonl.record(line, &mut headers),
                (Err(error), _) => Err(format!("{error:?}")),
            };
            record.transpose().map(&mut take);
        }
    }
    Ok(())
}

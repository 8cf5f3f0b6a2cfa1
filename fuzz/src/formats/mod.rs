//! How the command prints records, and how it makes records of its input.

mod delimited;
mod envelope;
mod jsonl;
mod template;

use std::ffi::OsString;
use std::io::{Read, Seek};

use klamm_cli::internals::Printer;
use klamm_records::BatchOptions;

use crate::records::chunks;
use crate::sample::{self, Sample};

const CHECKS: [fn(&[u8]); 8] = [
    template::any,
    template::tokens,
    template::escapes,
    envelope::strings,
    envelope::embedded,
    jsonl::round_trip,
    jsonl::any,
    delimited::check,
];

/// The first byte picks the check.
pub fn run(data: &[u8]) {
    crate::input::dispatch(&CHECKS, data);
}

fn words<const N: usize>(words: [&str; N]) -> [OsString; N] {
    words.map(OsString::from)
}

fn print(printer: &mut Printer, topic: &str, samples: &[Sample], is_terminal: bool) -> Vec<u8> {
    let (mut file, mut printed) = (tempfile::tempfile().unwrap(), Vec::new());
    for chunk in chunks(topic, &sample::write(BatchOptions::default(), samples), true) {
        printer.print(&chunk, file.try_clone().unwrap(), is_terminal).unwrap();
    }
    file.rewind().unwrap();
    file.read_to_end(&mut printed).unwrap();
    printed
}

/// Nothing but the end of a line may move a terminal's cursor.
fn assert_harmless(printed: &[u8], lines: usize) {
    let controls = str::from_utf8(printed).unwrap().matches(char::is_control);
    assert_eq!(controls.collect::<String>(), "\n".repeat(lines));
}

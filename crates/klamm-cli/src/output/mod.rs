//! Turning records into bytes on stdout, with no allocation per record.

mod buffer;
mod embed;
mod envelope;
mod escape;
mod format;
mod json_string;
mod jsonl;
mod ledger;
mod printable;
mod progress;
mod room;
mod stdout;
mod table;
mod template;
mod terminal;

pub(crate) use buffer::{Output, WriteError};
pub(crate) use envelope::Envelope;
pub(crate) use escape::{unescape_delimiter, unescape_input_delimiter};
pub(crate) use format::{Format, Layout};
pub(crate) use printable::{printable, printable_json};
pub(crate) use progress::{above_progress, show_progress};
pub(crate) use stdout::{is_stored, reader_gone};
pub(crate) use table::{Align, Table, Tone, or_dash};
pub(crate) use template::Template;

/// Prints a report or other text at once. Unlike `print!`, it does not panic on a closed pipe.
pub(crate) fn print(text: impl std::fmt::Display) -> Result<(), WriteError> {
    stdout::print(&text.to_string()).map_err(WriteError::from)
}

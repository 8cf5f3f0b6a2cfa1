//! The parsers and formats, for this workspace's fuzzer. Nothing here runs a command.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::CommandFactory;
use klamm::Chunk;

use crate::args::{self, ClientArgs, FormatArgs, Location};
use crate::cli::Cli;
pub use crate::commands::{doctor_internals as doctor, produce_internals as produce};
use crate::kcat::Form;
pub use crate::kcat::native_words;
use crate::output::{Format, Output};

/// The whole native command line.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Whether the words are a command line of kcat's. It looks whether the first names a file.
pub fn is_kcat(words: &[OsString]) -> Result<bool> {
    Ok(Form::recognize(words)?.is_some())
}

/// The properties that one `-X` sets.
pub fn property(pair: &str) -> Result<klamm::Properties> {
    flags::<ClientArgs>(&[format!("--property={pair}").into()])?.properties(&[])
}

/// The property and the values of a `--sweep`.
pub fn sweep(text: &str) -> Result<(&str, Vec<&str>)> {
    crate::commands::split_sweep(text)
}

/// A time or an age, in milliseconds since 1970.
pub fn time(text: &str) -> Option<i64> {
    args::parse_time(text).ok()
}

/// The path that an argument stands for, or `None` for a URL of something else.
pub fn path(argument: &str) -> Result<Option<PathBuf>> {
    Ok(match Location::of(Path::new(argument))? {
        Location::Path(path) => Some(path),
        Location::Url { .. } => None,
    })
}

/// Prints records as `klamm consume` does.
#[derive(Debug)]
pub struct Printer(Format);

impl Printer {
    /// Takes the flags that say how.
    pub fn new(words: &[OsString]) -> Result<Self> {
        Ok(Self(flags::<FormatArgs>(words)?.format()?))
    }

    /// Prints to `file` what would go to stdout.
    pub fn print(&mut self, chunk: &Chunk, file: File, is_terminal: bool) -> Result<()> {
        let mut out = Output::new(is_terminal, file);
        self.0.write(&mut out, chunk, usize::MAX)?;
        Ok(out.flush()?)
    }
}

pub(crate) fn flags<A: clap::Args>(words: &[OsString]) -> Result<A> {
    let command = A::augment_args(clap::Command::new("klamm").no_binary_name(true));
    Ok(A::from_arg_matches(&command.try_get_matches_from(words)?)?)
}

//! From an outcome to a message and an exit code.

mod near_miss;

use std::fmt;
use std::process::ExitCode;

use klamm::ErrorKind;

pub(crate) use self::near_miss::{nearest, suggest_topic};
use crate::log;
use crate::output::WriteError;

const DONE: u8 = 0;
const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// A mistake on the command line that clap cannot see.
#[derive(Debug)]
pub(crate) struct Usage(pub(crate) String);

pub(crate) fn report(outcome: anyhow::Result<()>) -> ExitCode {
    code(outcome).into()
}

/// Prints the error, if there is one.
pub(crate) fn code(outcome: anyhow::Result<()>) -> u8 {
    let Err(error) = outcome else { return DONE };
    // A reader that leaves, as `head` does, has all that it wanted.
    if error.downcast_ref().is_some_and(WriteError::is_closed_pipe) {
        return DONE;
    }
    log::line("error", format_args!("{error:#}"));
    let kind = error.downcast_ref().map(klamm::Error::kind);
    let is_usage = error.is::<Usage>() || kind == Some(ErrorKind::Settings);
    if is_usage { WRONG_USAGE } else { FAILED }
}

/// Prints each error but the last, and fails with that one.
pub(crate) fn all_of(errors: impl IntoIterator<Item = anyhow::Error>) -> anyhow::Result<()> {
    let last = errors.into_iter().reduce(|earlier, later| {
        log::line("error", format_args!("{earlier:#}"));
        later
    });
    last.map_or(Ok(()), Err)
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

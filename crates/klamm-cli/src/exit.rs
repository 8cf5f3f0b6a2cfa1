//! From an outcome to a message and an exit code.

use std::fmt;
use std::process::ExitCode;

use klamm::ErrorKind;

use crate::log;
use crate::output::WriteError;

const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// A mistake on the command line that clap cannot see.
#[derive(Debug)]
pub(crate) struct Usage(pub(crate) String);

pub(crate) fn report(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader that leaves, as `head` does, has all that it wanted.
    if error.downcast_ref().is_some_and(WriteError::is_closed_pipe) {
        return ExitCode::SUCCESS;
    }
    log::line("error", format_args!("{error:#}"));
    let kind = error.downcast_ref().map(klamm::Error::kind);
    let is_usage = error.is::<Usage>() || kind == Some(ErrorKind::Settings);
    ExitCode::from(if is_usage { WRONG_USAGE } else { FAILED })
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

//! The code of the klamm command. Nothing here is an API: any release may change all of it.
#![doc(hidden)]

mod args;
mod cli;
mod commands;
mod exit;
#[cfg(feature = "_internals")]
pub mod internals;
mod interrupt;
mod kcat;
mod log;
mod measure;
mod member;
mod output;
mod patience;

use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::cli::Cli;
use crate::commands::Command;

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    exit::report(read_command().and_then(|command| command.map_or(Ok(()), run)))
}

/// Also starts the log. There is no command if the command line has had its answer.
fn read_command() -> Result<Option<Command>> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if let Some(form) = kcat::Form::recognize(&words)? {
        return form.translate();
    }
    let cli = Cli::read();
    log::to_stderr(cli.log_level());
    Ok(Some(cli.command))
}

fn run(command: Command) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.context("cannot start the async runtime")?;
    let outcome = runtime.block_on(command.run());
    // Dropping the runtime would wait for a host name lookup that may never return.
    runtime.shutdown_background();
    outcome
}

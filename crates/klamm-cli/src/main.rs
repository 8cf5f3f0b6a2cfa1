//! The klamm command: read Kafka topics from a terminal or a script.

mod args;
mod cli;
mod commands;
mod exit;
mod interrupt;
mod log;
mod measure;
mod member;
mod output;

use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::cli::Cli;
use crate::commands::Command;

fn main() -> ExitCode {
    let cli = Cli::read();
    log::to_stderr(cli.log_level());
    exit::report(run(cli.command))
}

fn run(command: Command) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.context("cannot start the async runtime")?;
    let outcome = runtime.block_on(command.run());
    // Dropping the runtime would wait for a host name lookup that may never return.
    runtime.shutdown_background();
    outcome
}

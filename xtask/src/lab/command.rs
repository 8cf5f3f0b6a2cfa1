//! Running a program that has nothing to say unless it fails.

use std::io::ErrorKind;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// Runs `command` to its end. A failure carries the last of its output.
pub(super) fn run(command: &mut Command) -> Result<()> {
    run_or(command, "check that it is installed")
}

/// As [`run`], with `advice` for someone who lacks the program.
pub(super) fn run_or(command: &mut Command, advice: &str) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`{program}` was not found: {advice}")
        }
        output => output.with_context(|| format!("cannot run `{program}`"))?,
    };
    let said = tail(&[output.stdout, output.stderr].concat());
    ensure!(output.status.success(), "`{program}` failed ({}):\n{said}", output.status);
    Ok(())
}

/// The last lines of a program's output, without the frames of Java's stack traces.
pub(super) fn tail(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('\t')).collect();
    lines[lines.len().saturating_sub(15)..].join("\n")
}

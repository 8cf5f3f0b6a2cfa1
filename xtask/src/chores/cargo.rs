//! Calling Cargo from inside `cargo run`.

use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xtask::paths;

/// The Cargo that runs us.
pub(super) fn command() -> Command {
    in_workspace(Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into())))
}

/// The nightly toolchain's Cargo.
pub(super) fn nightly() -> Command {
    of_toolchain("nightly")
}

pub(super) fn of_toolchain(name: &str) -> Command {
    let mut command = in_workspace(Command::new("rustup"));
    command.args(["run", name, "cargo"]);
    command
}

fn in_workspace(mut command: Command) -> Command {
    // These describe xtask. Some build scripts watch them, and would run again for nothing.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command.current_dir(paths::root());
    command
}

pub(super) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().context("cannot run Cargo")?;
    ensure!(status.success(), "Cargo failed ({status})");
    Ok(())
}

/// Runs `command`, and returns what it prints.
pub(super) fn read(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run Cargo")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs a `cargo test`, which by itself would succeed if a filter or a `cfg` left nothing to run.
pub(super) fn run_tests(command: &mut Command) -> Result<()> {
    let mut cargo = command.stdout(Stdio::piped()).spawn().context("cannot run Cargo")?;
    let mut passed = 0;
    for line in BufReader::new(cargo.stdout.take().expect("it is piped")).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        writeln!(io::stdout(), "{line}")?;
        passed += passed_count(&line).unwrap_or(0);
    }
    let status = cargo.wait()?;
    ensure!(status.success(), "the tests failed ({status})");
    ensure!(passed > 0, "no test ran");
    Ok(())
}

fn passed_count(line: &str) -> Option<u32> {
    let (start, _) = line.strip_prefix("test result: ")?.split_once(" passed;")?;
    start.rsplit(' ').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_only_summaries() {
        assert_eq!(passed_count("test result: ok. 12 passed; 0 failed; 3 ignored"), Some(12));
        assert_eq!(passed_count("test result: ok. 0 passed; 0 failed; 0 ignored"), Some(0));
        assert_eq!(passed_count("a test says that 3 passed; so what"), None);
    }
}

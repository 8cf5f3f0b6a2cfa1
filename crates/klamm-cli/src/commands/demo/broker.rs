//! The demo's broker. It runs in a child process, so that its CPU time and its allocations are not
//! counted as the consumer's.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use klamm_testkit::Cluster;

use super::{Args, orders};
use crate::measure::Tally;
use crate::output::print;

/// The hidden subcommand that the child runs.
pub(crate) const COMMAND: &str = "demo-broker";

/// A running, filled broker. Dropping it ends the process.
#[derive(Debug)]
pub(super) struct Broker {
    pub(super) address: String,
    pub(super) written: Tally,
    _process: Process,
}

#[derive(Debug)]
struct Process(Child);

impl Broker {
    pub(super) fn start(records: u64) -> Result<Self> {
        let (process, line) =
            Process::start(records).context("cannot start the embedded broker")?;
        let (address, records, bytes, checksum) =
            serde_json::from_str(&line).ok().context("the embedded broker ended early")?;
        Ok(Self { address, written: Tally { records, bytes, checksum }, _process: process })
    }
}

impl Process {
    /// Returns with the line that the child prints when it is ready.
    fn start(records: u64) -> io::Result<(Self, String)> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([COMMAND, "--records", &records.to_string()]);
        let mut process = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let mut line = String::new();
        BufReader::new(process.0.stdout.take().expect("it is piped")).read_line(&mut line)?;
        Ok((process, line))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes the child's stdin first.
        _ = self.0.wait();
    }
}

/// The child's side. It serves until its stdin closes, which happens however the parent ends.
pub(crate) fn serve(args: Args) -> Result<()> {
    let cluster = Cluster::start().context("cannot listen on 127.0.0.1")?;
    let Tally { records, bytes, checksum } = orders::fill(&cluster, args.records);
    print(format_args!(
        "{}\n",
        serde_json::json!([cluster.bootstrap(), records, bytes, checksum])
    ))?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}

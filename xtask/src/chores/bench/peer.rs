//! Another client's running program. `benches/peers/README.md` has the protocol.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use xtask::lab::Rival;

use super::Program;

const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Peer {
    pub(crate) rival: Rival,
    /// With the version that the client reports.
    pub(crate) name: String,
    pub(crate) program: Program,
}

impl Peer {
    pub(crate) fn start(rival: Rival, command: &mut Command) -> Result<Self> {
        let program = Program::start(rival.name(), command)?;
        let mut peer = Self { rival, name: String::new(), program };
        peer.name = format!("{} {}", rival.name(), peer.ask("mode=version")?);
        Ok(peer)
    }

    /// Does a job whose answer is numbers.
    pub(crate) fn numbers(&self, job: &str) -> Result<Vec<u64>> {
        let answer = self.ask(job)?;
        let number = |it: &str| it.parse().with_context(|| format!("{} answered {it}", self.name));
        answer.split_whitespace().map(number).collect()
    }

    /// Returns once it has closed the clients of its last job.
    pub(crate) fn wait_until_idle(&self) -> Result<()> {
        self.ask("mode=version").map(drop)
    }

    fn ask(&self, job: &str) -> Result<String> {
        self.program.send(job)?;
        self.program.receive(PATIENCE).with_context(|| format!("the job was {job}"))
    }
}

//! Another client's running program. `benches/peers/README.md` has the protocol.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use xtask::lab::Rival;

const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Peer {
    pub(crate) rival: Rival,
    /// With the version that the client reports.
    pub(crate) name: String,
    child: Child,
    answers: Receiver<io::Result<String>>,
}

impl Peer {
    /// Jobs name files by their place in `folder`.
    pub(crate) fn start(rival: Rival, folder: &Path) -> Result<Self> {
        let (name, mut command) = (rival.name().to_owned(), rival.command()?);
        command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || lines.for_each(|line| _ = sender.send(line)));

        let mut peer = Self { rival, name, child, answers };
        peer.name = format!("{} {}", rival.name(), peer.ask("mode=version")?);
        Ok(peer)
    }

    /// Does a job whose answer is numbers.
    pub(crate) fn numbers(&self, job: &str) -> Result<Vec<u64>> {
        let answer = self.ask(job)?;
        let number = |it: &str| it.parse().with_context(|| format!("{} answered {it}", self.name));
        answer.split_whitespace().map(number).collect()
    }

    fn ask(&self, job: &str) -> Result<String> {
        let mut stdin = self.child.stdin.as_ref().expect("it is piped");
        writeln!(stdin, "{job}").with_context(|| format!("{} has ended", self.name))?;
        match self.answers.recv_timeout(PATIENCE) {
            Ok(answer) => Ok(answer?),
            Err(RecvTimeoutError::Timeout) => bail!("{} took over {PATIENCE:?}: {job}", self.name),
            Err(RecvTimeoutError::Disconnected) => bail!("{} failed: {job}", self.name),
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

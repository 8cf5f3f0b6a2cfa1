//! A running program that speaks in lines.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

/// It is killed when this is dropped.
pub(crate) struct Program {
    name: String,
    child: Child,
    lines: Receiver<io::Result<String>>,
}

impl Program {
    pub(crate) fn start(name: &str, command: &mut Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let output = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.for_each(|line| _ = sender.send(line)));
        Ok(Self { name: name.into(), child, lines })
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn send(&self, line: &str) -> Result<()> {
        let mut stdin = self.child.stdin.as_ref().expect("it is piped");
        let sent = stdin.write_all(format!("{line}\n").as_bytes());
        sent.with_context(|| format!("{} has ended", self.name))
    }

    pub(crate) fn receive(&self, patience: Duration) -> Result<String> {
        self.poll(patience)?.with_context(|| format!("{} took over {patience:?}", self.name))
    }

    /// The next line, if it comes within `time`.
    pub(crate) fn poll(&self, time: Duration) -> Result<Option<String>> {
        match self.lines.recv_timeout(time) {
            Ok(line) => Ok(Some(line?)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => bail!("{} ended with no answer", self.name),
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

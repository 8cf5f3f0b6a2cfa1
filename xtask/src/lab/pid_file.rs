//! Finding a server again from another process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

use super::wait;

/// Holds a server's process id from its start until it has stopped cleanly.
#[derive(Debug)]
pub(super) struct PidFile(PathBuf);

impl PidFile {
    pub(super) fn new(dir: &Path, name: &str) -> Self {
        Self(dir.join(format!("{name}.pid")))
    }

    /// The JVM option that marks a process as this file's, since process ids are reused.
    pub(super) fn marker(&self) -> String {
        format!("-Dklamm.pid.file={}", self.0.display())
    }

    pub(super) fn write(&self, pid: u32) -> Result<()> {
        Ok(fs::write(&self.0, pid.to_string())?)
    }

    pub(super) fn is_running(&self) -> bool {
        self.process().is_some()
    }

    /// Whether the last process ended without a clean stop.
    pub(super) fn is_stale(&self) -> bool {
        self.0.exists() && !self.is_running()
    }

    /// Asks the process to stop, and kills it if it does not. Returns whether it was running.
    pub(super) fn stop(&self) -> Result<bool> {
        if !self.is_running() {
            return Ok(false);
        }
        match self.signal_and_wait(Signal::TERM) {
            Ok(()) => fs::remove_file(&self.0)?,
            Err(_) => self.signal_and_wait(Signal::KILL)?,
        }
        Ok(true)
    }

    fn signal_and_wait(&self, signal: Signal) -> Result<()> {
        match self.process().map(|pid| kill_process(pid, signal)) {
            None | Some(Ok(()) | Err(Errno::SRCH)) => {}
            Some(Err(error)) => return Err(error.into()),
        }
        wait::until("a server to stop", wait::SHUTDOWN, || Ok(!self.is_running()))
    }

    fn process(&self) -> Option<Pid> {
        let pid = fs::read_to_string(&self.0).ok()?.trim().parse().ok()?;
        command_line(pid).filter(|line| line.contains(&self.marker()))?;
        Pid::from_raw(pid.try_into().ok()?)
    }
}

/// The arguments of a process that is still running.
pub(super) fn command_line(pid: u32) -> Option<String> {
    let line = if cfg!(target_os = "linux") {
        fs::read(format!("/proc/{pid}/cmdline")).ok()?
    } else {
        Command::new("ps").args(["-wwo", "args=", "-p", &pid.to_string()]).output().ok()?.stdout
    };
    (!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned())
}

#[cfg(test)]
mod tests {
    use std::process::{Child, Stdio};

    use super::*;
    use crate::lab::scratch::Scratch;

    fn idle_process(argument: &str) -> Child {
        let mut shell = Command::new("sh");
        let child = shell.args(["-c", "read _", "sh", argument]).stdin(Stdio::piped()).spawn();
        let child = child.unwrap();
        let is_up = || Ok(command_line(child.id()).is_some_and(|line| line.contains(argument)));
        wait::until("sh", wait::STARTUP, is_up).unwrap();
        child
    }

    #[test]
    fn stops_its_own_process() {
        let scratch = Scratch::new().unwrap();
        let file = PidFile::new(scratch.path(), "kafka");
        let mut child = idle_process(&file.marker());
        file.write(child.id()).unwrap();

        assert!(file.stop().unwrap());
        assert!(!file.is_running() && !file.is_stale());
        child.wait().unwrap();
    }

    #[test]
    fn spares_another_process_with_the_same_id() {
        let scratch = Scratch::new().unwrap();
        let file = PidFile::new(scratch.path(), "kafka");
        let mut child = idle_process("unrelated");
        file.write(child.id()).unwrap();

        assert!(!file.stop().unwrap());
        assert!(file.is_stale());
        assert_eq!(child.try_wait().unwrap(), None);
        child.wait().unwrap();
    }
}

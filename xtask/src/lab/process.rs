//! A child that cannot outlive us unless it is detached.

use std::mem::ManuallyDrop;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

/// A child that gets `kill -9` when this is dropped or our process ends, even while it is paused.
#[derive(Debug)]
pub struct Process {
    child: Child,
    tether: Child,
}

impl Process {
    /// Starts `command` in a process group of its own.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let tether = tether()?;
        let child = command.process_group(tether.id().try_into()?).spawn();
        let child = child.with_context(|| format!("cannot run {:?}", command.get_program()))?;
        Ok(Self { child, tether })
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    /// Closes its standard input, if that is a pipe.
    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// Sends SIGSTOP, and waits until that has taken effect.
    pub fn pause(&mut self) -> Result<()> {
        let pid = self.signal(Signal::STOP)?;
        // NOWAIT leaves a child that has ended for `Child` to collect.
        let changes = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let change = waitid(WaitId::Pid(pid), changes)?;
        ensure!(change.is_some_and(|it| it.stopped()), "process {} has ended", self.id());
        Ok(())
    }

    /// Sends SIGCONT.
    pub fn resume(&mut self) -> Result<()> {
        self.signal(Signal::CONT).map(drop)
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Lets it run on after our process has ended.
    pub(super) fn detach(self) {
        end(&mut ManuallyDrop::new(self).tether);
    }

    fn signal(&mut self, signal: Signal) -> Result<Pid> {
        // Once it is collected, its id may be another's.
        ensure!(self.status()?.is_none(), "process {} has ended", self.id());
        let pid = Pid::from_child(&self.child);
        kill_process(pid, signal)?;
        Ok(pid)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        end(&mut self.child);
        end(&mut self.tether);
    }
}

/// A shell that leads a new process group, and kills that group when our end of its input closes.
///
/// This covers the exits that run no destructor: Ctrl-C, an abort, a handle in a `static`.
fn tether() -> Result<Child> {
    let mut shell = Command::new("sh");
    // The kernel sends SIGHUP to a group that is orphaned while one of its members is paused.
    shell.args(["-c", "trap '' HUP; read _; kill -s KILL 0"]).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().context("cannot run `sh`")
}

fn end(child: &mut Child) {
    // Either fails only if the child is gone already.
    _ = child.kill();
    _ = child.wait();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::wait;

    #[test]
    fn a_paused_child_acts_only_once_it_is_resumed() {
        let mut cat = Process::spawn(Command::new("cat").stdin(Stdio::piped())).unwrap();
        cat.pause().unwrap();
        cat.close_input();
        assert_eq!(cat.status().unwrap(), None);

        cat.resume().unwrap();
        wait::until("cat to end", wait::STARTUP, || Ok(cat.status()?.is_some())).unwrap();
        assert!(cat.pause().is_err());
    }
}

//! One JVM, with its log and the file that has its id.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, bail};

use super::pid_file::PidFile;
use super::process::Process;
use super::{command, wait};

/// A kind of server. Its files are `<name>.properties`, `<name>.log` and `<name>.pid`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Program {
    pub(super) name: &'static str,
    pub(super) class: &'static str,
    /// What it logs once it serves.
    pub(super) ready: &'static str,
}

impl Program {
    pub(super) fn properties_file(&self, dir: &Path) -> PathBuf {
        dir.join(format!("{}.properties", self.name))
    }

    pub(super) fn pid_file(&self, dir: &Path) -> PidFile {
        PidFile::new(dir, self.name)
    }
}

#[derive(Debug)]
pub(super) struct Server {
    program: Program,
    pub(super) jvm: Process,
    pid_file: PidFile,
    log: PathBuf,
    /// Where this run's part of the log begins.
    log_start: usize,
}

impl Server {
    pub(super) fn spawn(program: Program, mut java: Command, dir: &Path) -> Result<Self> {
        let pid_file = program.pid_file(dir);
        let log = dir.join(format!("{}.log", program.name));
        let output = File::options().create(true).append(true).open(&log)?;
        let log_start = output.metadata()?.len().try_into()?;

        java.arg(pid_file.marker()).arg(program.class).arg(program.properties_file(dir));
        java.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let jvm = Process::spawn(&mut java)?;

        let server = Self { program, jvm, pid_file, log, log_start };
        server.pid_file.write(server.jvm.id())?;
        Ok(server)
    }

    /// Reads the log, not the port: if the bind failed, someone else is answering there.
    pub(super) fn wait_until_ready(&mut self) -> Result<()> {
        let started = wait::until("it", wait::STARTUP, || match self.jvm.status()? {
            Some(status) => bail!("it ended with {status}"),
            None => Ok(String::from_utf8_lossy(&self.output()).contains(self.program.ready)),
        });
        let Err(error) = started else { return Ok(()) };
        let (name, log) = (self.program.name, self.log.display());
        bail!("{name} did not start: {error}. The end of {log}:\n{}", command::tail(&self.output()))
    }

    /// Stops cleanly, where dropping is `kill -9`.
    pub(super) fn stop(self) -> Result<()> {
        self.pid_file.stop().map(drop)
    }

    /// Lets the JVM run on after this process has ended.
    pub(super) fn detach(self) {
        self.jvm.detach();
    }

    fn output(&self) -> Vec<u8> {
        let log = fs::read(&self.log).unwrap_or_default();
        log.get(self.log_start..).unwrap_or_default().to_vec()
    }
}

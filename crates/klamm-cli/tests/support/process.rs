//! Running the real binary, with a deadline on every wait.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{iter, thread};

/// Only a hang reaches it.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);

/// A command line, split at spaces.
pub(crate) fn klamm(words: &str) -> Klamm {
    piped(Command::new(env!("CARGO_BIN_EXE_klamm")), words)
}

/// As [`klamm`], in a shell that has first run `setup`.
pub(crate) fn klamm_after(setup: &str, words: &str) -> Klamm {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{setup}; exec "$0" "$@""#), env!("CARGO_BIN_EXE_klamm")]);
    piped(command, words)
}

/// As [`klamm`], for the real kcat.
pub(crate) fn real_kcat(words: &str) -> Klamm {
    piped(Command::new("kcat"), words)
}

fn piped(mut command: Command, words: &str) -> Klamm {
    command.args(words.split_whitespace());
    // kcat's forms would find the user's own cluster through these.
    command.env_remove("HOME").env_remove("KCAT_CONFIG").env_remove("KAFKACAT_CONFIG");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Klamm(command)
}

pub(crate) struct Klamm(Command);

/// Dropping it kills the process.
pub(crate) struct Running {
    child: Child,
    stdout: Lines,
    stderr: Lines,
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

struct Lines(Receiver<Vec<u8>>);

impl Klamm {
    /// Adds one argument, which may hold spaces.
    pub(crate) fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.0.arg(arg);
        self
    }

    pub(crate) fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub(crate) fn stdin(mut self, stdin: impl Into<Stdio>) -> Self {
        self.0.stdin(stdin);
        self
    }

    /// Gives it these bytes on stdin, from a file.
    pub(crate) fn input(self, bytes: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).and_then(|()| file.rewind()).unwrap();
        self.stdin(file)
    }

    pub(crate) fn stdout(mut self, stdout: impl Into<Stdio>) -> Self {
        self.0.stdout(stdout);
        self
    }

    pub(crate) fn stderr(mut self, stderr: impl Into<Stdio>) -> Self {
        self.0.stderr(stderr);
        self
    }

    pub(crate) fn spawn(mut self) -> Running {
        let mut child = self.0.spawn().unwrap();
        let (stdout, stderr) = (Lines::of(child.stdout.take()), Lines::of(child.stderr.take()));
        Running { child, stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn run(self) -> Finished {
        self.spawn().finish()
    }

    /// What a run prints that succeeds with nothing on stderr.
    #[track_caller]
    pub(crate) fn text(self) -> String {
        self.run().text()
    }

    #[track_caller]
    pub(crate) fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.text()).unwrap()
    }
}

impl Running {
    #[track_caller]
    pub(crate) fn line(&self) -> String {
        String::from_utf8(self.stdout.next().expect("stdout has ended")).unwrap()
    }

    #[track_caller]
    pub(crate) fn message(&self) -> String {
        String::from_utf8(self.stderr.next().expect("stderr has ended")).unwrap()
    }

    /// Presses Ctrl-C.
    #[cfg(unix)]
    pub(crate) fn interrupt(&self) {
        self.signal(rustix::process::Signal::INT);
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: rustix::process::Signal) {
        use rustix::process::{Pid, kill_process};
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for the exit, and returns the output that has not been taken.
    #[track_caller]
    pub(crate) fn finish(mut self) -> Finished {
        let (stdout, stderr) = (self.stdout.rest(), String::from_utf8(self.stderr.rest()).unwrap());
        Finished { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn bytes(self) -> Vec<u8> {
        assert_eq!((self.code, &*self.stderr), (Some(0), ""));
        self.stdout
    }

    #[track_caller]
    pub(crate) fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// Checks the exit code and that the error says each of `words`. Returns stdout.
    #[track_caller]
    pub(crate) fn fails(&self, code: i32, words: &[&str]) -> String {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        let error = &self.stderr[self.stderr.find("error: ").expect("no error is printed")..];
        for words in words {
            assert!(error.contains(words), "`{words}` is not in: {error}");
        }
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

impl Lines {
    fn of(pipe: Option<impl Read + Send + 'static>) -> Self {
        let (sender, receiver) = mpsc::channel();
        if let Some(mut pipe) = pipe.map(BufReader::new) {
            thread::spawn(move || {
                let mut line = Vec::new();
                while pipe.read_until(b'\n', &mut line).unwrap() > 0 {
                    _ = sender.send(std::mem::take(&mut line));
                }
            });
        }
        Self(receiver)
    }

    #[track_caller]
    fn next(&self) -> Option<Vec<u8>> {
        self.next_by(Instant::now() + PATIENCE)
    }

    fn rest(&self) -> Vec<u8> {
        let deadline = Instant::now() + PATIENCE;
        iter::from_fn(|| self.next_by(deadline)).flatten().collect()
    }

    #[track_caller]
    fn next_by(&self, deadline: Instant) -> Option<Vec<u8>> {
        let line = self.0.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "klamm hangs");
        line.ok()
    }
}

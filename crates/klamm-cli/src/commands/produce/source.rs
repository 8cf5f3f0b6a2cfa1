//! Files and stdin, read on a thread of their own so that an idle one holds nothing up.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::{fmt, thread};

use tokio::sync::mpsc::{Receiver, channel};

use super::lines::Lines;
use crate::exit::Usage;

#[derive(Clone)]
pub(super) enum Source {
    Stdin,
    File(PathBuf),
}

impl Source {
    pub(super) fn named(path: &Path) -> Result<Self, Usage> {
        if path.as_os_str() == "-" {
            return Ok(Self::Stdin);
        }
        let problem = match fs::metadata(path) {
            Ok(file) if file.is_dir() => "it is a folder".to_owned(),
            Ok(_) => return Ok(Self::File(path.to_owned())),
            Err(error) => error.to_string(),
        };
        // In `-X sasl.password= hunter2`, the secret is taken for a file.
        let sets_property = |arg: &str| arg.starts_with("-X") || arg.starts_with("--property");
        let may_be_secret = std::env::args_os().any(|arg| sets_property(&arg.to_string_lossy()));
        Err(Usage(match may_be_secret && !path.exists() {
            true => format!("cannot read a FILE, not shown in case it belongs to -X: {problem}"),
            false => format!("cannot read {}: {problem}", path.display()),
        }))
    }

    /// Whether it has an end of its own, as a pipe or a terminal does not.
    pub(super) fn is_stored(&self) -> bool {
        match self {
            Self::Stdin => Path::new("/dev/stdin").is_file(),
            Self::File(path) => path.is_file(),
        }
    }

    fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Stdin => Box::new(io::stdin()),
            Self::File(path) => Box::new(File::open(path)?),
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("stdin"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// The thread reads straight into the one buffer, and only when it is handed that.
pub(super) struct Reader {
    requests: SyncSender<(usize, Lines)>,
    replies: Receiver<(Lines, io::Result<()>)>,
}

impl Reader {
    /// The thread is never joined: nothing can break off its read.
    pub(super) fn start(sources: Vec<Source>) -> io::Result<Self> {
        let (requests, asked) = sync_channel::<(usize, Lines)>(1);
        let (answer, replies) = channel(1);
        thread::Builder::new().spawn(move || {
            let mut open = None;
            for (index, mut lines) in asked {
                let file = match open.take() {
                    Some((current, file)) if current == index => Ok(file),
                    _ => sources[index].open(),
                };
                let outcome = file.and_then(|file| lines.fill(&mut open.insert((index, file)).1));
                _ = answer.blocking_send((lines, outcome));
            }
        })?;
        Ok(Self { requests, replies })
    }

    /// Reads once from the source with this index. If this is cancelled, the buffer is lost.
    pub(super) async fn fill(&mut self, source: usize, lines: Lines) -> (Lines, io::Result<()>) {
        _ = self.requests.send((source, lines));
        self.replies.recv().await.expect("the thread lives as long as its channels")
    }
}

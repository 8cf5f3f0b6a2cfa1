//! The clients' processes, as the run sees them.

mod child;
mod gauge;
mod member;
mod producer;

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use xtask::lab::{self, Process, Version};

pub(crate) use self::child::{Role, take_over_if_asked};
use crate::history::{self, TRANSACTIONS};
use crate::kit::PATIENCE;
use crate::{PARTITIONS, TOPIC};

/// Where the clients connect, and where they write.
pub(crate) struct Site<'a> {
    pub(crate) bootstrap: String,
    pub(crate) dir: &'a Path,
}

/// The living klamm clients of one role, oldest first.
pub(crate) struct Crew<'a> {
    pub(crate) role: Role,
    pub(crate) clients: Vec<Client>,
    site: &'a Site<'a>,
    started: u64,
}

/// It runs until its input closes, and is killed when this is dropped.
pub(crate) struct Client {
    /// Its `client.id` too.
    pub(crate) name: String,
    pub(crate) process: Process,
    history: PathBuf,
}

impl Site<'_> {
    pub(crate) fn start_transactions(&self, seed: u64) -> Client {
        let mut java = self.java("Transactions", TRANSACTIONS);
        self.start(TRANSACTIONS, java.arg(seed.cast_signed().to_string()))
    }

    /// Returns the file with what Java reads from the topic under `read_committed`.
    pub(crate) fn dump_log(&self) -> PathBuf {
        let reader = self.start("reader", &mut self.java("Reader", "reader"));
        let path = reader.history.clone();
        reader.close();
        path
    }

    fn java(&self, class: &str, name: &str) -> Command {
        let source = format!("{}/tests/soak/clients/{class}.java", env!("CARGO_MANIFEST_DIR"));
        let mut java = lab::tool(Version::V4_3, &source).unwrap();
        java.args([&self.bootstrap, TOPIC, &PARTITIONS.to_string()]);
        java.stdout(File::create(history::path(self.dir, name)).unwrap());
        java
    }

    fn start(&self, name: &str, command: &mut Command) -> Client {
        let history = history::path(self.dir, name);
        File::create(&history).unwrap();
        command.stdin(Stdio::piped()).stderr(File::create(history.with_extension("log")).unwrap());
        Client { name: name.to_owned(), process: Process::spawn(command).unwrap(), history }
    }
}

impl<'a> Crew<'a> {
    pub(crate) fn start(site: &'a Site<'a>, role: Role, size: usize) -> Self {
        let mut crew = Self { role, clients: Vec::new(), site, started: 0 };
        (0..size).for_each(|_| crew.add());
        crew
    }

    pub(crate) fn add(&mut self) {
        self.started += 1;
        let mut command = child::command(self.role, self.started, self.site);
        self.clients.push(self.site.start(&self.role.client(self.started), &mut command));
    }

    pub(crate) fn wait_for_progress(&mut self) {
        self.clients.iter_mut().for_each(Client::wait_for_progress);
    }

    pub(crate) fn close(self) {
        self.clients.into_iter().for_each(Client::close);
    }
}

impl Client {
    pub(crate) fn assert_is_running(&mut self) {
        if let Some(status) = self.process.status().unwrap() {
            self.fail(&format!("ended by itself, with {status}"));
        }
    }

    /// Waits until it reads another record, or has another acknowledged in each partition.
    pub(crate) fn wait_for_progress(&mut self) {
        let mut file = File::open(&self.history).unwrap();
        file.seek(SeekFrom::End(0)).unwrap();
        let mut text = String::new();
        self.until("made no progress", |client| {
            client.assert_is_running();
            file.read_to_string(&mut text).unwrap();
            history::shows_progress(&text)
        });
    }

    pub(crate) fn close(mut self) {
        self.process.close_input();
        self.until("did not close", |client| client.process.status().unwrap().is_some());
        if let Some(status) = self.process.status().unwrap().filter(|it| !it.success()) {
            self.fail(&format!("closed with {status}"));
        }
    }

    fn until(&mut self, otherwise: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            if Instant::now() > deadline {
                self.fail(&format!("{otherwise} in {PATIENCE:?}"));
            }
            thread::sleep(Duration::from_millis(100));
        }
    }

    fn fail(&self, how: &str) -> ! {
        let path = self.history.with_extension("log");
        let log = fs::read_to_string(&path).unwrap();
        let lines = Vec::from_iter(log.lines());
        let end = lines[lines.len().saturating_sub(10)..].join("\n");
        panic!("{} {how}. The end of {}:\n{end}", self.name, path.display());
    }
}

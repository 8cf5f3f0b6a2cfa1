//! A klamm client that signals can reach: this test binary, run again.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{env, io, thread};

use tokio::sync::oneshot;

use super::{Site, gauge, member, producer};
use crate::kit::protocol::Protocol;
use crate::{PROTOCOLS, history};

const ORDERS: &str = "KLAMM_SOAK_CLIENT";

/// For requests and connections. It is short, so that many faults outlast it.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
/// Small, so that filling it cannot pass for a leak, nor hide one.
pub(super) const BUDGET: usize = 2 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Producer,
    Member(Protocol),
}

/// What a child's tasks share.
pub(super) struct Child {
    pub(super) name: String,
    /// Counts the clients of its role from 1.
    pub(super) serial: u64,
    pub(super) bootstrap: String,
    /// How many records it has read, or has had acknowledged.
    pub(super) records: AtomicU64,
    history: File,
}

impl Role {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [Self::Producer].into_iter().chain(PROTOCOLS.map(Self::Member))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Producer => "producer",
            Self::Member(Protocol::Kip848) => "kip848",
            Self::Member(_) => "classic",
        }
    }

    pub(crate) fn client(self, serial: u64) -> String {
        format!("{}-{serial}", self.name())
    }
}

impl Child {
    /// Keeps nothing back in a buffer, so what is noted survives a kill.
    pub(super) fn note(&self, lines: impl IntoIterator<Item = impl Display>) {
        let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
        (&self.history).write_all(text.as_bytes()).unwrap();
    }

    pub(super) fn count(&self, records: usize) {
        self.records.fetch_add(records as u64, Ordering::Relaxed);
    }
}

pub(super) fn command(role: Role, serial: u64, site: &Site<'_>) -> Command {
    // Unlike the path of the binary, this survives a build in mid-run.
    let mut command = Command::new("/proc/self/exe");
    command.args(["--ignored", "--nocapture", "--exact", "soak"]).stdout(Stdio::null());
    let Site { bootstrap, dir } = site;
    command.env(ORDERS, format!("{} {serial} {bootstrap} {}", role.name(), dir.display()));
    command
}

/// In a child, this works until its input closes, and never returns.
pub(crate) fn take_over_if_asked() {
    let Ok(orders) = env::var(ORDERS) else { return };
    let [role, serial, bootstrap, dir] = Vec::from_iter(orders.splitn(4, ' ')).try_into().unwrap();
    let (role, serial) =
        (Role::all().find(|it| it.name() == role).unwrap(), serial.parse().unwrap());
    let name = role.client(serial);
    let history = File::options().append(true).open(history::path(Path::new(dir), &name)).unwrap();
    let child = Child { name, serial, bootstrap: bootstrap.into(), records: 0.into(), history };

    tracing_subscriber::fmt().with_writer(io::stderr).init();
    // A panic in one of klamm's tasks must fail the run too.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        process::exit(1);
    }));
    work(role, &child);
    process::exit(0);
}

#[tokio::main(flavor = "multi_thread", worker_threads = 2)]
async fn work(role: Role, child: &Child) {
    let (closed, stop) = oneshot::channel();
    thread::spawn(|| closed.send(io::read_to_string(io::stdin())));
    let client = async {
        match role {
            Role::Producer => producer::run(child, stop).await,
            Role::Member(protocol) => member::run(child, protocol, stop).await,
        }
    };
    tokio::select! {
        outcome = client => outcome.unwrap(),
        () = gauge::run(child) => {}
    }
}

//! One client's read of one topic, in the words of klamm and of a peer.

use std::net::SocketAddr;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use xtask::lab::StandingBroker;

use super::contender::Klamm;
use super::workload::Way;

/// Clients run in the broker's folder, since a job cannot hold a path with a space.
const CA: &str = StandingBroker::CA;

pub(super) struct Reading<'a> {
    pub(super) broker: &'a StandingBroker,
    pub(super) address: SocketAddr,
    pub(super) way: Way,
    pub(super) topic: String,
    pub(super) partitions: u32,
    pub(super) records: u64,
}

impl Reading<'_> {
    pub(super) fn job(&self) -> String {
        let Self { address, topic, partitions, records, .. } = self;
        let isolation = if self.way == Way::Committed { "committed" } else { "uncommitted" };
        let more = match self.way {
            Way::Tls => format!(" ca={CA}"),
            Way::Group => format!(" group={}", new_name("group")),
            Way::Far { fetch_bytes: Some(bytes) } => format!(" fetch.bytes={bytes}"),
            _ => String::new(),
        };
        format!(
            "mode=consume broker={address} kafka={} topic={topic} partitions={partitions} \
             count={records} isolation.level=read_{isolation}{more}",
            self.broker.version().release(),
        )
    }

    pub(super) fn command(&self, klamm: &Klamm, passes: u32) -> Command {
        let Self { address, topic, records, .. } = self;
        let more = match self.way {
            Way::Tls => format!("-X security.protocol=ssl -X ssl.ca.location={CA}"),
            Way::Committed => "-X isolation.level=read_committed".into(),
            Way::Group => format!("-G {}", new_name("group")),
            Way::Live { .. } => format!("--follow -c {records}"),
            Way::Plain | Way::Far { .. } => String::new(),
        };
        let words = format!("perf consume --json --passes {passes} -b {address} -t {topic} {more}");
        let mut command = Command::new(&klamm.binary);
        // Without variables, it finds no file of settings.
        command.args(words.split_whitespace()).args(&klamm.flags).env_clear();
        command.current_dir(self.broker.dir());
        command
    }
}

/// A name that the broker has not seen.
pub(super) fn new_name(prefix: &str) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    format!("{prefix}.{}", now.as_micros())
}

//! One workload: its contenders warm up, and then take turns.

use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use xtask::lab::{LongLink, Rival, StandingBroker};

use super::bench;
use super::contender::Contender;
use super::log::{Filler, Log};
use super::reading::{Reading, new_name};
use super::results::{Entry, Outcome, Turn};
use super::runner::Runner;
use super::workload::{ROUND_TRIP, Way, Workload};

/// The JVM reads until it has seen this many records, or has had this many passes.
const JVM_WARM_UP: (u64, u64) = (15_000_000, 4);

/// Records, and how many times too fast they arrive. What runs once a fetch is compiled only after
/// many thousands of fetches, and until then the JVM takes several times the CPU.
const LIVE_JVM_WARM_UP: [(u64, u64); 4] = [(24_000, 5), (24_000, 5), (12_000, 1), (6000, 1)];

/// The other peers need only fill their heaps and pools.
const WARM_UP_RECORDS: u64 = 300_000;

/// Lets the broker finish with the last contender.
const PAUSE: Duration = Duration::from_millis(50);

struct Heat<'a> {
    workload: &'a Workload,
    broker: &'a StandingBroker,
    address: SocketAddr,
    /// With its rate, in a live workload.
    feed: Option<(Filler<'a>, u64)>,
}

pub(super) fn run(workload: &Workload, field: &[Contender], rounds: usize) -> Result<Outcome> {
    let broker = &workload.log.site.up()?;
    let is_far = matches!(workload.way, Way::Far { .. });
    let link = is_far.then(|| broker.long_link(ROUND_TRIP)).transpose()?;
    let direct = if workload.way == Way::Tls { broker.tls_address() } else { broker.address() };
    let feed = match workload.way {
        Way::Live { rate } => Some((Filler::start(broker)?, rate)),
        _ => None,
    };
    let heat =
        Heat { workload, broker, address: link.as_ref().map_or(direct, LongLink::address), feed };

    stored_logs(workload, field).iter().try_for_each(|log| log.bring_into_memory(broker))?;

    let mut lanes = Vec::new();
    for contender in field {
        let (runner, log) = (Runner::start(contender, workload, broker)?, contender.log(workload));
        let mut entry = Entry::new(contender.label(), log.records);
        entry.note(heat.warm_up(&runner, log));
        lanes.push((runner, log, entry));
    }
    for index in bench::turns(lanes.len(), rounds) {
        let (runner, log, entry) = &mut lanes[index];
        if entry.failure.is_none() {
            thread::sleep(PAUSE);
            let turn = entry.note(heat.turn(runner, *log, 1));
            entry.turns.extend(turn);
        }
    }
    let entries = lanes.into_iter().map(|(_, _, entry)| entry).collect();
    Ok(Outcome { workload: workload.name.into(), entries })
}

/// Starts the workload's broker, and fills the topics that `field` reads.
pub(super) fn prepare(workload: &Workload, field: &[Contender]) -> Result<()> {
    let broker = workload.log.site.up()?;
    stored_logs(workload, field).iter().try_for_each(|log| log.fill(&broker).map(drop))
}

fn stored_logs(workload: &Workload, field: &[Contender]) -> Vec<Log> {
    if matches!(workload.way, Way::Live { .. }) {
        return Vec::new();
    }
    let mut logs: Vec<_> = field.iter().map(|contender| contender.log(workload)).collect();
    logs.sort_by_key(|log| log.records);
    logs.dedup_by_key(|log| log.records);
    logs
}

impl Heat<'_> {
    fn warm_up(&self, runner: &Runner, log: Log) -> Result<()> {
        let Runner::Peer { peer, .. } = runner else { return Ok(()) };
        let is_live = self.feed.is_some();
        match peer.rival {
            Rival::Java if is_live => {
                LIVE_JVM_WARM_UP.into_iter().try_for_each(|(records, haste)| {
                    self.turn(runner, Log { records, ..log }, haste).map(drop)
                })
            }
            // This warms the filler and the broker.
            Rival::Bare if is_live => self.turn(runner, log, 4).map(drop),
            _ if is_live => Ok(()),
            Rival::Java => {
                let passes = JVM_WARM_UP.0.div_ceil(log.records).min(JVM_WARM_UP.1);
                (0..passes).try_for_each(|_| self.turn(runner, log, 1).map(drop))
            }
            // This warms the broker.
            Rival::Bare => self.turn(runner, log, 1).map(drop),
            _ => {
                let records = WARM_UP_RECORDS.min(log.records);
                runner.read(&Reading { records, ..self.reading(log, log.topic()) }).map(drop)
            }
        }
    }

    /// A live workload's records arrive `haste` times as fast as it says.
    fn turn(&self, runner: &Runner, log: Log, haste: u64) -> Result<Turn> {
        let Some((filler, rate)) = &self.feed else {
            let written = log.fill(self.broker)?;
            let (turn, read) = runner.read(&self.reading(log, log.topic()))?;
            return runner.check(read, written).map(|()| turn);
        };
        let (reading, rate) = (self.reading(log, new_name("live")), rate * haste);
        self.broker.create_topic(&reading.topic, log.partitions)?;
        let (duration, mut is_fed) = (Duration::from_secs(log.records / rate), false);
        let followed = runner.follow(&reading, duration, || {
            is_fed = true;
            filler.begin(&log, &reading.topic, rate)
        });
        // Even after a failure, or the next turn would get this one's tally.
        let written = is_fed.then(|| filler.finish(&log)).transpose()?;
        self.broker.delete_topic(&reading.topic)?;
        let (turn, read) = followed?;
        runner.check(read, written.expect("a turn that ended well was fed")).map(|()| turn)
    }

    fn reading(&self, log: Log, topic: String) -> Reading<'_> {
        let (Self { broker, address, .. }, Log { partitions, records, .. }) = (self, log);
        Reading { broker, address: *address, way: self.workload.way, topic, partitions, records }
    }
}

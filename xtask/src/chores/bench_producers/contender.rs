//! The same work, for klamm and for a peer.

use std::fs;

use anyhow::{Result, bail, ensure};
use xtask::lab::Rival;

use super::klamm::{Cost, Percentiles};
use super::{Bench, PARTITIONS, Peer};

/// A peer's empty first record, which ends its start-up.
const PRIMER: u64 = 1;

pub(super) enum Contender {
    Klamm,
    Peer(Peer),
}

/// Records and settings, in the words of each.
pub(super) struct Work {
    klamm_flags: String,
    peer_fields: String,
    pub(super) settings: String,
}

/// A latency run.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pace {
    pub(super) rate: u64,
    pub(super) warm_up_millis: u64,
    pub(super) millis: u64,
}

impl Work {
    /// The peers get their values and settings from klamm, so that they cannot differ.
    pub(super) fn new(bench: &Bench, size: u64, keys: u64, settings_flags: &str) -> Result<Self> {
        let values = format!("values-{size}");
        fs::write(bench.folder.join(&values), bench.klamm.values(size)?)?;
        let flags = format!("{settings_flags} --count 1 --warm-up 0s");
        let report =
            bench.on_new_topic(|topic| Ok((bench.klamm.perf("latency", topic, &flags)?, 1)))?;
        let (settings, broker) = (report.settings()?, bench.broker.address());
        Ok(Self {
            klamm_flags: format!("{settings_flags} --size {size} --keys {keys}"),
            peer_fields: format!(
                "broker={broker} partitions={PARTITIONS} values={values} keys={keys} {settings}"
            ),
            settings,
        })
    }
}

impl Pace {
    pub(super) fn new(bench: &Bench, rate: u64, millis: u64) -> Self {
        let [rate, warm_up_millis, millis] = [rate, 1000, millis].map(|full| full / bench.shrink);
        Self { rate, warm_up_millis, millis }
    }

    pub(super) fn flags(self) -> String {
        let Self { rate, warm_up_millis, millis } = self;
        format!("--rate {rate} --warm-up {warm_up_millis}ms --duration {millis}ms")
    }

    pub(super) fn records(self) -> u64 {
        self.warm_up_records() + self.rate * self.millis / 1000
    }

    fn warm_up_records(self) -> u64 {
        self.rate * self.warm_up_millis / 1000
    }
}

impl Contender {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Klamm => "klamm".into(),
            Self::Peer(peer) => peer.name.clone(),
        }
    }

    pub(super) fn is_jvm(&self) -> bool {
        matches!(self, Self::Peer(peer) if peer.rival == Rival::Java)
    }

    pub(super) fn produce(&self, bench: &Bench, work: &Work, count: u64) -> Result<Cost> {
        bench.on_new_topic(|topic| match self {
            Self::Klamm => {
                let flags = format!("{} --count {count}", work.klamm_flags);
                Ok((bench.klamm.perf("produce", topic, &flags)?.cost()?, count))
            }
            Self::Peer(peer) => {
                let job = format!("mode=produce topic={topic} count={count} {}", work.peer_fields);
                let [wall, cpu] = peer.numbers(&job)?[..] else {
                    bail!("{} gave no cost", peer.name)
                };
                Ok((Cost::new(count, wall as f64 / 1e9, cpu as f64 / 1e9), count + PRIMER))
            }
        })
    }

    pub(super) fn latency(&self, bench: &Bench, work: &Work, pace: Pace) -> Result<Percentiles> {
        let count = pace.records();
        bench.on_new_topic(|topic| match self {
            Self::Klamm => {
                let flags = format!("{} {}", work.klamm_flags, pace.flags());
                Ok((bench.klamm.perf("latency", topic, &flags)?.percentiles()?, count))
            }
            Self::Peer(peer) => {
                let (rate, run) = (pace.rate, std::process::id());
                let job = format!("mode=latency topic={topic} count={count} rate={rate} run={run}");
                let mut nanos = peer.numbers(&format!("{job} {}", work.peer_fields))?;
                ensure!(
                    nanos.len() as u64 == count,
                    "{} timed {} of {count} records",
                    peer.name,
                    nanos.len()
                );
                Ok((Percentiles::of(&mut nanos[pace.warm_up_records() as usize..]), count + PRIMER))
            }
        })
    }
}

//! Everything that a race measured, as it is saved.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::bench::Sample;
use super::contender::BARE;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Results {
    pub(super) setup: Setup,
    pub(super) outcomes: Vec<Outcome>,
    /// The parts that are not workloads, as Markdown.
    pub(super) sections: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Setup {
    pub(super) hardware: String,
    pub(super) rounds: usize,
    /// The labels, in the order of the tables' columns.
    pub(super) contenders: Vec<String>,
    pub(super) versions: Vec<String>,
    /// What klamm was given beyond its defaults.
    pub(super) properties: Vec<String>,
}

/// Of one workload.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) workload: String,
    pub(super) entries: Vec<Entry>,
}

/// Of one contender in one workload.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) contender: String,
    /// In each turn.
    pub(super) records: u64,
    /// One for each round, until a failure.
    pub(super) turns: Vec<Turn>,
    pub(super) failure: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Turn {
    pub(super) seconds: f64,
    pub(super) cpu_seconds: f64,
    /// The most that was resident since the process started.
    pub(super) peak_bytes: u64,
    /// After each whole second.
    pub(super) resident_bytes: Vec<u64>,
}

impl Results {
    pub(super) fn load(path: &Path) -> Result<Self> {
        let load = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        load().with_context(|| format!("cannot read the results in {}", path.display()))
    }

    pub(super) fn save(&self, path: &Path) -> Result<()> {
        let saved = fs::write(path, serde_json::to_string(self)? + "\n");
        saved.with_context(|| format!("cannot write {}", path.display()))
    }

    pub(super) fn outcome(&self, workload: &str) -> Option<&Outcome> {
        self.outcomes.iter().find(|outcome| outcome.workload == workload)
    }

    pub(super) fn failures(&self) -> Vec<String> {
        let entries = self.outcomes.iter().flat_map(|it| it.entries.iter().map(move |e| (it, e)));
        let describe = |(outcome, entry): (&Outcome, &Entry)| {
            Some(format!(
                "{} on {}: {}",
                entry.contender,
                outcome.workload,
                entry.failure.as_ref()?
            ))
        };
        entries.filter_map(describe).collect()
    }
}

impl Outcome {
    pub(super) fn entry(&self, contender: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.contender == contender)
    }

    /// The contender's entry, if it had all its turns.
    pub(super) fn finisher(&self, contender: &str) -> Option<&Entry> {
        self.entry(contender).filter(|entry| entry.is_finished())
    }

    /// CPU per record, as a multiple of the bare loop's in the same round.
    pub(super) fn over_bare(&self, entry: &Entry) -> Option<Sample> {
        let bare = self.finisher(BARE)?;
        let ratio = |(own, its)| entry.nanos_each(own) / bare.nanos_each(its);
        Some(entry.turns.iter().zip(&bare.turns).map(ratio).collect())
    }
}

impl Entry {
    pub(super) fn new(contender: &str, records: u64) -> Self {
        Self { contender: contender.into(), records, turns: Vec::new(), failure: None }
    }

    /// Keeps a failure, which ends this contender's heat and lets the others go on.
    pub(super) fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        let keep = |error| {
            eprintln!("  {} failed: {error:#}", self.contender);
            self.failure = Some(format!("{error:#}"));
        };
        outcome.map_err(keep).ok()
    }

    pub(super) fn is_finished(&self) -> bool {
        self.failure.is_none() && !self.turns.is_empty()
    }

    pub(super) fn cpu_nanos(&self) -> Sample {
        self.turns.iter().map(|turn| self.nanos_each(turn)).collect()
    }

    pub(super) fn millions_a_second(&self) -> Sample {
        self.turns.iter().map(|turn| self.records as f64 / turn.seconds / 1e6).collect()
    }

    pub(super) fn percent_of_a_core(&self) -> Sample {
        self.turns.iter().map(|turn| turn.cpu_seconds / turn.seconds * 100.0).collect()
    }

    pub(super) fn peak_mib(&self) -> f64 {
        mib(self.turns.iter().map(|turn| turn.peak_bytes).max().unwrap_or(0))
    }

    fn nanos_each(&self, turn: &Turn) -> f64 {
        turn.cpu_seconds * 1e9 / self.records as f64
    }
}

pub(super) fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

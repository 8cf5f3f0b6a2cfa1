//! All that happened in a run, as plain data.

mod files;
mod note;

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::ops::Range;
use std::time::Duration;

use klamm::TopicPartition;

pub(crate) use self::files::{TRANSACTIONS, path, read_log, shows_progress};
pub(crate) use self::note::Note;
use crate::PARTITIONS;
use crate::chaos::Fault;

/// Each value is a number that is sent once. A writer counts up from its own multiple of this.
pub(crate) const NUMBERS_PER_WRITER: u64 = 1_000_000_000;

/// What Java reads under `read_committed` at the end, by partition.
pub(crate) type Log = [Vec<Record>; PARTITIONS];

#[derive(Debug)]
pub(crate) struct History {
    /// How long the faults were to go on.
    pub(crate) length: Duration,
    pub(crate) writes: Writes,
    pub(crate) log: Log,
    pub(crate) groups: Vec<Group>,
    pub(crate) survivors: Vec<Survivor>,
    pub(crate) faults: Vec<Fault>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) partition: usize,
    pub(crate) offset: i64,
    pub(crate) number: u64,
}

/// The offsets of one partition from `first` to `last`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) partition: usize,
    pub(crate) first: i64,
    pub(crate) last: i64,
}

/// What all writers noted. A number that was only sent may be in the log or not.
#[derive(Debug, Default)]
pub(crate) struct Writes {
    /// One range for each writer.
    pub(crate) sent: Vec<Range<u64>>,
    pub(crate) acked: Vec<Record>,
    pub(crate) unplaced: BTreeSet<u64>,
    pub(crate) unwritten: BTreeSet<u64>,
    pub(crate) aborted: BTreeSet<u64>,
}

#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) name: &'static str,
    pub(crate) members: Vec<(String, Vec<Step>)>,
    /// In the order of `__consumer_offsets`.
    pub(crate) commits: Vec<(TopicPartition, i64)>,
}

/// What a member did with one partition. It is smaller than a `Fact`, as there are millions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Assigned(usize),
    Revoking(usize),
    Lost(usize),
    Read(Record),
    Done(Span),
}

/// A client that is never killed.
#[derive(Debug)]
pub(crate) struct Survivor {
    pub(crate) name: String,
    pub(crate) samples: Vec<Sample>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sample {
    /// Since its process began.
    pub(crate) second: u64,
    /// Read or acknowledged so far.
    pub(crate) records: u64,
    pub(crate) memory_kib: u64,
    pub(crate) sockets: u64,
    pub(crate) tasks: u64,
}

impl Group {
    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.members.iter().flat_map(|(_, steps)| steps)
    }

    pub(crate) fn reads(&self) -> impl Iterator<Item = &Record> {
        self.steps().filter_map(|step| if let Step::Read(it) = step { Some(it) } else { None })
    }

    /// How often a member lost a partition with its session.
    pub(crate) fn losses(&self) -> usize {
        self.steps().filter(|step| matches!(step, Step::Lost(_))).count()
    }
}

impl Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {} of partition {}", self.number, self.offset, self.partition)
    }
}

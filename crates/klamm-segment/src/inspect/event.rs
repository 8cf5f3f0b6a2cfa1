//! What an inspection gives.

use std::fmt;
use std::path::{Path, PathBuf};

use klamm_chunk::TopicPartition;
use klamm_records::{Codec, ControlType, Magic, ProducerStamp, Timestamp};
use klamm_wire::{LeaderEpoch, Offset};

/// One step of an [`Inspection`](super::Inspection).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A segment begins.
    Segment(Segment),
    /// Its next batch. If that is damaged, a finding follows.
    Batch(Batch),
    /// Something is wrong or unusual.
    Finding(Finding),
    /// The segment is done.
    Summary(Summary),
}

/// A segment's log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// Its partition.
    pub partition: TopicPartition,
    /// Its path.
    pub path: PathBuf,
    /// The offset that it is named for.
    pub base_offset: Offset,
    /// Its length in bytes.
    pub len: u64,
}

/// A record batch, a message, or a wrapper of compressed messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch {
    /// Where it starts in the log.
    pub byte: u64,
    /// Its length as stored.
    pub len: usize,
    /// The first offset that it covers. A damaged wrapper does not tell.
    pub base_offset: Option<Offset>,
    /// The last offset that it covers.
    pub last_offset: Offset,
    /// How many records it holds, a marker included. A damaged batch counts none.
    pub records: usize,
    /// Its format.
    pub magic: Magic,
    /// Its compression, unless that is unknown.
    pub codec: Option<Codec>,
    /// The latest of its records' times.
    pub max_timestamp: Timestamp,
    /// The epoch of the leader that appended it.
    pub leader_epoch: Option<LeaderEpoch>,
    /// Its producer, if that was idempotent or transactional.
    pub producer: Option<ProducerStamp>,
    /// Whether it is part of a transaction.
    pub is_transactional: bool,
    /// Whether it holds a marker in place of data.
    pub is_control: bool,
    /// What it marks, unless it is data or was emptied by the cleaner.
    pub control_type: Option<ControlType>,
    /// Whether it passed every check.
    pub is_sound: bool,
}

/// Something wrong or unusual, and where. It prints as one line.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// The log, index or folder that it is in.
    pub path: PathBuf,
    /// Where in that file.
    pub byte: u64,
    /// The first offset that it concerns, if any.
    pub offset: Option<Offset>,
    /// What it is.
    pub message: String,
}

/// How much a [`Finding`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// A healthy broker's folder can look so, or the broker would mend it.
    Note,
    /// Records are lost, unreadable or wrongly indexed.
    Damage,
}

/// The totals of one segment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Its batches, sound or not.
    pub batches: u64,
    /// The records in its sound batches, without markers.
    pub records: u64,
    /// The first offset of its sound batches.
    pub first_offset: Option<Offset>,
    /// The last offset of its sound batches.
    pub last_offset: Option<Offset>,
    /// The entries of its `.index` that the log bore out.
    pub offset_entries: u64,
    /// The entries of its `.timeindex` that the log bore out.
    pub time_entries: u64,
    /// The entries of its `.txnindex` that the log bore out.
    pub aborted_entries: u64,
}

impl Finding {
    pub(super) fn event(
        severity: Severity,
        path: &Path,
        byte: u64,
        offset: Option<Offset>,
        message: impl fmt::Display,
    ) -> Event {
        let (path, message) = (path.to_owned(), message.to_string());
        Event::Finding(Self { severity, path, byte, offset, message })
    }

    pub(super) fn damage(
        path: &Path,
        byte: u64,
        offset: Option<Offset>,
        message: impl fmt::Display,
    ) -> Event {
        Self::event(Severity::Damage, path, byte, offset, message)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, byte {}", self.path.display(), self.byte)?;
        if let Some(offset) = self.offset {
            write!(f, ", offset {offset}")?;
        }
        write!(f, ": {}", self.message)
    }
}

//! A look inside.

use klamm_chunk::{BrokerId, Checkpoint, Generation, Offset, TopicPartition};
use klamm_pool::{BudgetStats, PoolStats};

/// The client's counters and memory use at one moment. Taking one does not allocate.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Stats {
    /// Records delivered.
    pub records: u64,
    /// Bytes of fetch replies received, and of batches from feeds.
    pub bytes: u64,
    /// Fetch replies received, and sets of batches from feeds.
    pub fetches: u64,
    /// Faults that were retried: broken connections, timeouts, and passing broker errors.
    pub retries: u64,
    /// Errors returned to the application.
    pub errors: u64,
    /// The sum of [`PartitionStatus::lag`] over the partitions where it is known. It is not
    /// known before the first fetch, nor while a partition is read from an archive.
    pub lag: u64,
    /// Whether a reply or a reader is waiting for room in the budget.
    pub awaits_memory: bool,
    /// The use of the memory budget.
    pub budget: BudgetStats,
    /// The pool that replies are read into.
    pub reply_pool: PoolStats,
    /// The pool for inflated bytes and record tables.
    pub decoding_pool: PoolStats,
}

/// Where one partition stands.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionStatus {
    /// The partition.
    pub partition: TopicPartition,
    /// The offset after the last that was delivered. It is `None` while a start or seek is looked up.
    pub position: Option<Offset>,
    /// The run that the position belongs to.
    pub generation: Generation,
    /// The point before which every record is marked as done: as far as a commit may go. A partition
    /// that was assigned with a [`start`](crate::Assignment::start) has none before its first mark.
    pub done: Option<Checkpoint>,
    /// Whether any delivered record is not marked as done.
    pub has_unmarked: bool,
    /// How many offsets lie between the position and the end that this client may read to.
    pub lag: Option<u64>,
    /// The log's bounds as of the partition's last fetch. They stand still while it is paused, or waits
    /// for its turn behind other backlogs, and `lag` is then too low.
    pub watermarks: Option<Watermarks>,
    /// Whether it is paused.
    pub paused: bool,
    /// The broker that it is fetched from.
    pub broker: Option<BrokerId>,
}

/// The bounds of a partition's log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Watermarks {
    /// The first offset still there. Brokers before Kafka 0.11 do not say.
    pub log_start: Option<Offset>,
    /// The offset after the last record that every in-sync replica has.
    pub high: Offset,
    /// The start of the earliest open transaction, or `high`. Brokers before Kafka 0.11 do not say.
    pub last_stable: Option<Offset>,
}

//! What a producer has done.

use klamm_pool::BudgetStats;

/// Counts since the producer was made, over all its clones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProducerStats {
    /// The records that `send` has taken.
    pub sent: u64,
    /// Those that were acknowledged, or with [`Acks::None`](crate::Acks::None) written to a socket.
    pub delivered: u64,
    /// Those that ended in an error.
    pub failed: u64,
    /// The batches that were put into requests, repeats included.
    pub batches: u64,
    /// The Produce requests.
    pub requests: u64,
    /// The batches that were repeats.
    pub retries: u64,
    /// The bytes of the batches in the requests, after compression.
    pub request_bytes: u64,
    /// The use of [`Settings::memory`](crate::Settings::memory).
    pub budget: BudgetStats,
}

impl ProducerStats {
    /// The records that have no outcome yet.
    pub fn pending(&self) -> u64 {
        self.sent - self.delivered - self.failed
    }
}

//! How much of a transactional log a reader may see.

/// Whether a read goes past transactions that are still open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum IsolationLevel {
    /// The log ends at the high watermark.
    #[default]
    ReadUncommitted = 0,
    /// The log ends at the last stable offset, and a fetch lists the aborted transactions.
    ReadCommitted = 1,
}

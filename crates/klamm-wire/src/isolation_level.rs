//! How much of a transactional log a reader may see.

/// Which records of transactions a reader gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum IsolationLevel {
    /// All of them, up to the high watermark.
    #[default]
    ReadUncommitted = 0,
    /// Only committed ones. The log ends before the first transaction that is not decided.
    ReadCommitted = 1,
}

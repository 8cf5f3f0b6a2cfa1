//! Why a cursor has nothing more.

use std::fmt;

use klamm_wire::Offset;

/// Why and where a [`Cursor`](crate::Cursor) has run out of records for now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stopped {
    pub(super) reason: StopReason,
    pub(super) offset: Offset,
}

/// What a [`Stopped`] is due to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StopReason {
    /// The bound that was set with [`Cursor::set_until`](crate::Cursor::set_until).
    Until,
    /// The last segment has no more.
    End,
    /// The broker's checkpoint does not show that what follows is replicated.
    HighWatermark,
    /// The last segment of a folder ends in a part of a batch, which a live broker would finish.
    CutOff,
    /// The marker of a transaction is not in the archive.
    Undecided,
}

impl Stopped {
    /// Why.
    pub fn reason(&self) -> StopReason {
        self.reason
    }

    /// Where to go on from, here or at a broker. Every record before it has been returned.
    pub fn offset(&self) -> Offset {
        self.offset
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.reason {
            StopReason::Until => "the end of the bounded read",
            StopReason::End => "the end of the last segment",
            StopReason::HighWatermark => "the high watermark",
            StopReason::CutOff => "a batch that is not written in full",
            StopReason::Undecided => "a transaction whose outcome is not in the archive",
        };
        write!(f, "stopped at offset {}: {why}", self.offset)
    }
}

//! Turning an end of the log or a time into an offset, in one or two ListOffsets answers.

use klamm_chunk::Offset;
use klamm_protocol::list_offsets::{EARLIEST_TIMESTAMP, LATEST_TIMESTAMP};

use crate::{Start, Stop};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lookup {
    Earliest,
    Latest,
    /// The end again, for a stop that it may have fallen below.
    EndAtMost(Offset),
    /// The end is taken first: taken afterwards, it could skip a record that arrived in between.
    EndThenTime(i64),
    Time {
        millis: i64,
        end: Offset,
    },
    EndThenBack(u64),
    Back {
        count: u64,
        end: Offset,
    },
}

/// A place in the log, known or not yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    At(Offset),
    Ask(Lookup),
}

impl Place {
    pub(super) fn of_start(start: Start) -> Self {
        match start {
            Start::Offset(offset) => Self::At(offset),
            Start::Checkpoint(checkpoint) => Self::At(checkpoint.offset()),
            Start::Beginning => Self::Ask(Lookup::Earliest),
            Start::End => Self::Ask(Lookup::Latest),
            Start::BeforeEnd(count) => Self::Ask(Lookup::EndThenBack(count)),
            // Negative times mean other things on the wire.
            Start::Timestamp(millis) => Self::Ask(Lookup::EndThenTime(millis.max(0))),
        }
    }

    /// The offset, if it is known and can be reached.
    pub(super) fn offset(self) -> Option<Offset> {
        let Self::At(offset) = self else { return None };
        (offset.0 < i64::MAX).then_some(offset)
    }

    pub(super) fn is_reached_by(self, offset: Offset) -> bool {
        matches!(self, Self::At(place) if offset >= place)
    }

    pub(super) fn of_stop(stop: Stop) -> Self {
        Self::of_start(match stop {
            Stop::Never | Stop::CaughtUp => Start::Offset(Offset(i64::MAX)),
            Stop::End => Start::End,
            Stop::Offset(offset) => Start::Offset(offset),
            Stop::Timestamp(millis) => Start::Timestamp(millis),
        })
    }
}

impl Lookup {
    pub(super) fn timestamp(self) -> i64 {
        match self {
            Self::Earliest | Self::Back { .. } => EARLIEST_TIMESTAMP,
            Self::Latest | Self::EndAtMost(_) | Self::EndThenTime(_) | Self::EndThenBack(_) => {
                LATEST_TIMESTAMP
            }
            Self::Time { millis, .. } => millis,
        }
    }

    /// Where the answer leads, or `None` if it is no answer to this question.
    pub(super) fn answer(self, offset: Option<Offset>) -> Option<Place> {
        Some(match self {
            Self::Earliest | Self::Latest => Place::At(offset?),
            Self::EndAtMost(stop) => Place::At(stop.min(offset?)),
            Self::EndThenTime(millis) => Place::Ask(Self::Time { millis, end: offset? }),
            Self::Time { end, .. } => Place::At(offset.unwrap_or(end)),
            Self::EndThenBack(count) => Place::Ask(Self::Back { count, end: offset? }),
            Self::Back { count, end } => {
                Place::At(Offset(end.0.saturating_sub_unsigned(count)).max(offset?))
            }
        })
    }

    /// The same lookup from its first step.
    pub(super) fn afresh(self) -> Self {
        match self {
            Self::Time { millis, .. } => Self::EndThenTime(millis),
            Self::Back { count, .. } => Self::EndThenBack(count),
            first => first,
        }
    }
}

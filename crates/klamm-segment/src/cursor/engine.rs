//! From spans to record sets, for one run from a seek to the next.

use klamm_chunk::{Generation, RecordSet};
use klamm_wire::Offset;

use super::{Stop, StopReason};
use crate::committed::{Committed, Testimony};
use crate::room::Usage;
use crate::source::Access;
use crate::walk::{Bookmark, Found, Span, Track};
use crate::{Error, IsolationLevel};

#[derive(Debug)]
pub(super) struct Engine {
    access: Access,
    generation: Generation,
    /// The end of the last set.
    position: Offset,
    until: Option<Offset>,
    track: Track,
    committed: Option<Committed>,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would allocate for each set")]
pub(super) enum Yield {
    Set(Set),
    Stop(Stop),
}

/// A set, with the span that it shares its bytes with.
#[derive(Debug)]
pub(super) struct Set {
    pub(super) records: RecordSet,
    pub(super) span: Span,
    pub(super) end: Offset,
}

impl Engine {
    pub(super) fn new(access: &Access, position: Offset, until: Option<Offset>) -> Self {
        let committed = access.source.settings.isolation_level == IsolationLevel::ReadCommitted;
        Self {
            generation: access.source.generation(),
            track: Track::new(access.clone(), position, until),
            committed: committed.then(|| Committed::new(access.clone(), position)),
            access: access.clone(),
            position,
            until,
        }
    }

    /// Goes back into the last set, to `offset` in the marked batch.
    pub(super) fn rewind(&mut self, offset: Offset, bookmark: Option<Bookmark>) {
        self.position = offset;
        self.track.rewind(offset, bookmark);
        if let Some(committed) = &mut self.committed {
            committed.rewind();
        }
    }

    pub(super) fn assume_outcomes(&mut self, testimony: Testimony) {
        if let Some(committed) = &mut self.committed {
            committed.testimony = Some(testimony);
        }
    }

    /// The engine must be dropped with the future.
    pub(super) async fn step(&mut self, usage: Usage) -> (Offset, Result<Yield, Error>) {
        let found = match &mut self.committed {
            _ if self.until.is_some_and(|until| self.position >= until) => {
                Ok(Found::Stop(StopReason::Until))
            }
            Some(it) => it.next(&mut self.track, &mut self.position, self.until, usage).await,
            None => self.track.next(usage).await,
        };
        let step = match found {
            Ok(Found::Span(span)) => Ok(Yield::Set(self.set(span))),
            Ok(Found::Stop(reason)) => Ok(Yield::Stop(self.stop(reason))),
            Err(error) => Err(error.at(&self.access.partition, self.position)),
        };
        (self.position, step)
    }

    fn set(&mut self, span: Span) -> Set {
        let (start, end) = (self.position, span.end.min(self.until.unwrap_or(span.end)));
        let mut records =
            RecordSet::new(self.access.partition.clone(), span.run.bytes().clone(), start)
                .until(end)
                .log_end(span.end)
                .generation(self.generation)
                .origin(span.name.clone(), span.run.byte);
        if let Some(committed) = &mut self.committed {
            let mut aborted = committed.ledger.aborted(start..end).peekable();
            if aborted.peek().is_some() {
                self.access.source.decoder.hide_aborted(&mut records, aborted);
            }
        }
        self.position = end;
        Set { records, span, end }
    }

    fn stop(&mut self, mut reason: StopReason) -> Stop {
        if !matches!(reason, StopReason::Undecided | StopReason::Until) {
            // The track may have crossed a hole to an empty segment.
            let reached = self.track.position();
            self.position = reached.min(self.until.unwrap_or(reached)).max(self.position);
        }
        if self.until.is_some_and(|until| self.position >= until) {
            reason = StopReason::Until;
            self.committed = None;
        }
        self.track.close();
        Stop { reason, offset: self.position }
    }
}

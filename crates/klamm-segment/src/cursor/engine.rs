//! From spans to record sets, for one run from a seek to the next.

use klamm_chunk::{Generation, RecordSet};
use klamm_wire::Offset;

use super::{StopReason, Stopped};
use crate::committed::{Committed, Testimony};
use crate::room::Usage;
use crate::source::Access;
use crate::walk::{Bookmark, Found, Span, Track};
use crate::{Error, ErrorKind, IsolationLevel};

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
    Stop(Stopped),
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

    pub(super) fn doubt_holes_from(&mut self, offset: Option<Offset>) {
        self.track.doubts_from = offset;
        self.committed.iter_mut().for_each(|committed| committed.follow(&self.track));
    }

    pub(super) fn undecided_at(&self) -> Option<Offset> {
        let committed = self.committed.as_ref()?;
        committed.ledger.undecided().map(|_| committed.horizon(&self.track))
    }

    /// The engine must be dropped with the future.
    pub(super) async fn step(&mut self, usage: Usage) -> (Offset, Result<Yield, Error>) {
        let is_done = self.is_done();
        let found = match &mut self.committed {
            _ if is_done => Ok(Found::Stop(StopReason::Until)),
            Some(it) => it.next(&mut self.track, &mut self.position, self.until, usage).await,
            None => self.track.next(usage).await,
        };
        let is_gap = found.as_ref().is_err_and(|error| error.kind() == ErrorKind::Gap);
        if is_gap && self.undecided_at().is_none() {
            self.catch_up();
        }
        let step = match found {
            Ok(Found::Span(span)) => Ok(Yield::Set(self.set(span))),
            Ok(Found::Stop(reason)) => Ok(Yield::Stop(self.stop(reason))),
            Err(_) if self.is_done() => Ok(Yield::Stop(self.stop(StopReason::Until))),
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

    fn stop(&mut self, mut reason: StopReason) -> Stopped {
        if !matches!(reason, StopReason::Undecided | StopReason::Until) {
            self.catch_up();
        }
        if self.is_done() {
            reason = StopReason::Until;
            self.committed = None;
        }
        self.track.close();
        Stopped { reason, offset: self.position }
    }

    /// The track may have crossed a hole, and found no batch after it.
    fn catch_up(&mut self) {
        let reached = self.track.position();
        self.position = reached.min(self.until.unwrap_or(reached)).max(self.position);
    }

    fn is_done(&self) -> bool {
        self.until.is_some_and(|until| self.position >= until)
    }
}

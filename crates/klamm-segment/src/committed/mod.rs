//! `read_committed` without a broker: batches wait until their transactions' outcomes are known.
//!
//! Markers are the truth, so spans are kept while the budget lets the track read on to them. Past
//! that, a store's transaction indexes are asked. Without those a scout scans ahead, and what it
//! passed is read again.

mod indexes;
mod ledger;

use std::collections::VecDeque;

use klamm_wire::{Offset, ProducerId};

use self::indexes::{Extended, Indexes};
pub(crate) use self::ledger::Ledger;
use self::ledger::Outcome;
use crate::room::Usage;
use crate::source::Access;
use crate::walk::{Bookmark, Found, Span, Track};
use crate::{Error, ErrorKind, StopReason};

#[derive(Debug)]
pub(crate) struct Committed {
    access: Access,
    pub(crate) ledger: Ledger,
    /// The last batch that the ledger has seen.
    frontier: Option<Bookmark>,
    /// What the track has read and the caller has not. All but a fresh last one are under claims.
    waiting: VecDeque<Span>,
    indexes: Indexes,
    scout: Option<Track>,
    /// Whether a span has had to wait, so that the next one probably will.
    transactional: bool,
    pub(crate) testimony: Option<Testimony>,
}

/// What a broker says of the transactions that are open at `end`.
#[derive(Debug)]
pub(crate) struct Testimony {
    pub(crate) end: Offset,
    pub(crate) aborted: Vec<(ProducerId, Offset)>,
}

impl Committed {
    pub(crate) fn new(access: Access, from: Offset) -> Self {
        Self {
            access,
            ledger: Ledger::new(from),
            frontier: None,
            waiting: VecDeque::new(),
            indexes: Indexes::default(),
            scout: None,
            transactional: false,
            testimony: None,
        }
    }

    /// Drops what waits, since the track is going to read it again.
    pub(crate) fn rewind(&mut self) {
        self.waiting.clear();
    }

    /// The oldest undecided transaction is known to have no marker before this offset.
    pub(crate) fn horizon(&self, track: &Track) -> Offset {
        let ahead = self.indexes.end().max(self.scout.as_ref().map(Track::position));
        ahead.unwrap_or_default().max(self.ledger.frontier()).max(track.position())
    }

    /// Has a scout judge holes as the track now does.
    pub(crate) fn follow(&mut self, track: &Track) {
        self.scout.iter_mut().for_each(|scout| scout.doubts_from = track.doubts_from);
    }

    /// The next span from `position` on whose transactions are all decided. It moves `position`
    /// over a hole before an undecided one.
    pub(crate) async fn next(
        &mut self,
        track: &mut Track,
        position: &mut Offset,
        until: Option<Offset>,
        usage: Usage,
    ) -> Result<Found, Error> {
        loop {
            if !self.indexes.is_empty() {
                self.ledger.foretell(|producer, first| self.indexes.outcome(producer, first));
            }
            let undecided = self.ledger.undecided().map(|(_, first)| first);
            let decided = self.take_before(undecided);
            if let (None, Some(first), false) = (&decided, undecided, self.waiting.is_empty()) {
                *position = first.min(until.unwrap_or(first)).max(*position);
            }
            self.keep(track, decided.as_ref().map_or(*position, |span| span.end));
            if let Some(span) = decided {
                return Ok(Found::Span(span));
            }
            if until.is_some_and(|until| *position >= until) {
                return Ok(Found::Stop(StopReason::Until));
            }
            let usage = if self.transactional { Usage::Keep } else { usage };
            let stop = match undecided.filter(|first| first <= position) {
                Some(first) => self.look_ahead(track, first, until, usage).await,
                None => self.read(track, usage).await,
            };
            match stop {
                Ok(None) => {}
                Ok(Some(StopReason::Undecided)) if self.hear_testimony(track) => {}
                Ok(Some(reason)) => return Ok(Found::Stop(reason)),
                Err(error) if error.kind() == ErrorKind::Gap && self.hear_testimony(track) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Decides the oldest transaction, if it is known to be open where the broker was asked. Of one
    /// that ended before that, the broker says nothing.
    fn hear_testimony(&mut self, track: &Track) -> bool {
        let (Some(testimony), Some(oldest)) = (&self.testimony, self.ledger.undecided()) else {
            return false;
        };
        let (producer, first) = oldest;
        let is_aborted =
            testimony.aborted.iter().any(|(id, from)| *id == producer && *from <= first);
        let outcome = if is_aborted { Outcome::Aborted } else { Outcome::Committed };
        let is_covered = first < testimony.end && testimony.end <= self.horizon(track);
        self.ledger.foretell(|id, from| (is_covered && (id, from) == oldest).then_some(outcome));
        is_covered
    }

    /// Learns more about the transaction at `first`, which holds everything up.
    async fn look_ahead(
        &mut self,
        track: &mut Track,
        first: Offset,
        until: Option<Offset>,
        usage: Usage,
    ) -> Result<Option<StopReason>, Error> {
        let at_frontier = track.position() >= self.ledger.frontier();
        let kept: usize = self.waiting.iter().map(|span| span.run.len()).sum();
        // Before the room runs out, so that no span has to be dropped.
        let costly = kept > self.access.source.room.share() / 4
            || until.is_some_and(|until| track.position() >= until);
        if costly || !at_frontier || !self.indexes.is_empty() {
            match self.indexes.extend(&self.access, first).await? {
                Extended::Yes => return Ok(None),
                Extended::AtEnd => return Ok(Some(StopReason::Undecided)),
                Extended::No => {}
            }
        }
        let read = if at_frontier { self.read(track, usage).await } else { self.scan(track).await };
        match read {
            Ok(stop) => Ok(stop.map(|_| StopReason::Undecided)),
            // The indexes may free the records before the damage.
            Err(error) => match self.indexes.extend(&self.access, first).await {
                Ok(Extended::Yes) => Ok(None),
                _ => Err(error),
            },
        }
    }

    async fn read(&mut self, track: &mut Track, usage: Usage) -> Result<Option<StopReason>, Error> {
        let from = track.position();
        let span = match track.next(usage).await? {
            Found::Span(span) => span,
            Found::Stop(reason) => return Ok(Some(reason)),
        };
        if span.end >= self.ledger.frontier() {
            self.scout = None;
        }
        let seen = self.see(&span, track);
        self.waiting.push_back(span);
        seen.map(|()| None).inspect_err(|_| self.keep(track, from))
    }

    async fn scan(&mut self, track: &Track) -> Result<Option<StopReason>, Error> {
        let fork = || track.fork(self.ledger.frontier(), self.frontier.clone());
        let mut scout = self.scout.take().unwrap_or_else(fork);
        let stop = scout.next(Usage::HandOn).await.and_then(|found| match found {
            Found::Span(span) => self.see(&span, &scout).map(|()| None),
            Found::Stop(reason) => Ok(Some(reason)),
        });
        self.scout = Some(scout);
        stop
    }

    /// Shows the ledger the span that `track` has just read.
    fn see(&mut self, span: &Span, track: &Track) -> Result<(), Error> {
        if span.end <= self.ledger.frontier() {
            return Ok(());
        }
        self.frontier = track.bookmark();
        let mut seen = Ok(());
        for (at, batch) in span.batches() {
            if self.ledger.see(&batch).is_err() {
                let (name, byte, offset) =
                    (&span.name, span.run.byte + at as u64, batch.last_offset());
                let message = format_args!(
                    "{name}, byte {byte}: the marker at offset {offset} contradicts the transaction \
                     index, by which the records before it were filtered"
                );
                seen = Err(Error::new(ErrorKind::BadData, message));
            }
        }
        self.transactional |= self.ledger.has_open();
        seen
    }

    /// The waiting batches that end by `limit`, as far as they are in one span.
    fn take_before(&mut self, limit: Option<Offset>) -> Option<Span> {
        let first = self.waiting.front_mut()?;
        let Some(limit) = limit.filter(|limit| *limit < first.end) else {
            return self.waiting.pop_front();
        };
        let before = first.batches().take_while(|(_, batch)| batch.next_offset() <= limit);
        let (len, end) =
            before.last().map(|(at, it)| (at + it.as_bytes().len(), it.next_offset()))?;
        let run = first.run.part(0, len);
        first.run.advance(len);
        Some(Span { name: first.name.clone(), run, end })
    }

    /// Claims the last waiting span, or leaves it to be read again. The spans start at `position`.
    fn keep(&mut self, track: &mut Track, position: Offset) {
        let Some(mut last) = self.waiting.pop_back() else { return };
        if last.run.keep(&self.access.source.room) {
            return self.waiting.push_back(last);
        }
        track.rewind(self.waiting.back().map_or(position, |span| span.end), last.bookmark(0));
    }
}

//! One partition's queue of batches, and which of them may go next.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use klamm_cluster::shared::OlderReports;
use klamm_protocol::{LeaderEpoch, PartitionId};

use super::LinkId;
use super::batch::{Batch, BatchId, Stage};
use super::books::Books;
use super::sequence::Sequence;
use crate::Error;
use crate::delivery::Stored;

#[derive(Debug)]
pub(super) struct Partition {
    topic: Arc<str>,
    pub(super) id: PartitionId,
    pub(super) leader: Option<LinkId>,
    pub(super) leader_epoch: Option<LeaderEpoch>,
    lower_reports: OlderReports,
    /// Whether its leader's link has it among those to look at.
    pub(super) is_listed: bool,
    /// Oldest first. A batch stays here while it is in flight.
    pub(super) queue: VecDeque<Batch>,
    /// How many batches are in flight, and on which link.
    pub(super) in_flight: Option<(usize, LinkId)>,
    pub(super) retry_at: Option<Instant>,
    pub(super) sequence: Sequence,
    /// How often its batches have got new numbers since one was written.
    pub(super) renumberings: u32,
    /// The last fault since then, to explain a timeout.
    pub(super) trouble: Option<Error>,
}

impl Partition {
    pub(super) fn new(topic: Arc<str>, id: PartitionId) -> Self {
        Self {
            topic,
            id,
            leader: None,
            leader_epoch: None,
            lower_reports: OlderReports::default(),
            is_listed: false,
            queue: VecDeque::new(),
            in_flight: None,
            retry_at: None,
            sequence: Sequence::default(),
            renumberings: 0,
            trouble: None,
        }
    }

    /// Takes in the epoch that metadata gives, and says whether its leader is to be believed.
    pub(super) fn believes(&mut self, epoch: Option<LeaderEpoch>) -> bool {
        let is_lower = epoch.is_some() && epoch < self.leader_epoch;
        let is_failing = self.trouble.is_some() || self.leader.is_none();
        self.lower_reports.believes(is_lower, is_failing)
    }

    /// The place of the batch that is next to go to `link`, if order allows one to go.
    ///
    /// Only first attempts follow each other without waiting. After a fault the batches go one at a
    /// time, so that none drops out of the five that the broker remembers.
    pub(super) fn next_to_send(&self, link: LinkId, may_pipeline: bool) -> Option<usize> {
        let Some((flying, on)) = self.in_flight else {
            return self.queue.iter().position(|batch| !batch.is_refuted());
        };
        let next = self.queue.get(flying)?;
        let is_first_attempt = |batch: &Batch| batch.stage == Stage::InFlight && !batch.is_repeat;
        let is_orderly = !next.is_repeat && self.queue.range(..flying).all(is_first_attempt);
        (may_pipeline && on == link && is_orderly).then_some(flying)
    }

    pub(super) fn position(&self, id: BatchId) -> Option<usize> {
        self.queue.iter().position(|batch| batch.id == id)
    }

    pub(super) fn take_off(&mut self, at: usize, link: LinkId) {
        self.queue[at].stage = Stage::InFlight;
        self.in_flight = Some((self.in_flight.map_or(0, |(count, _)| count) + 1, link));
    }

    pub(super) fn land(&mut self, at: usize) {
        self.in_flight = self.in_flight.filter(|it| it.0 > 1).map(|(count, on)| (count - 1, on));
        let batch = &mut self.queue[at];
        (batch.stage, batch.is_repeat) = (Stage::Closed, true);
    }

    /// The batch's piece is in the log.
    pub(super) fn succeed(&mut self, at: usize, stored: Stored, books: &mut Books, now: Instant) {
        let at = self.note_written(at, books, now);
        let end = self.queue[at].piece().end;
        // The answer to a repeat has the batch's own timestamp there, whatever the topic's type.
        let append_time = stored.append_time.filter(|_| !self.queue[at].is_in_doubt);
        let stored = Stored { append_time, ..stored };
        books.settle(&mut self.queue[at], end, Ok(stored));
        if self.advance(at, end) {
            let rest = &mut self.queue[at];
            rest.piece_len = rest.piece_len.saturating_mul(2);
            rest.note_piece_written();
        }
    }

    /// Gives up on the batch's records before `end`. `is_final` says that they can never be written
    /// from now on, whatever request is still on its way.
    pub(super) fn fail(
        &mut self,
        at: usize,
        end: u32,
        error: Error,
        is_final: bool,
        books: &mut Books,
    ) {
        let error = error.about(&*self);
        books.settle(&mut self.queue[at], end, Err(error));
        let hole = self.note_abandoned(at, is_final);
        self.advance(at, end);
        self.leave_hole(at, hole);
    }

    /// The batch's piece was refused for the sake of some of its records: those `named`, counted from
    /// its start, or else unknown ones. Fails them if they come first, and otherwise sends fewer.
    pub(super) fn narrow(
        &mut self,
        at: usize,
        named: Option<Range<u32>>,
        error: Error,
        books: &mut Books,
    ) {
        let batch = &mut self.queue[at];
        let (first, len) = (batch.left.start, batch.piece().len() as u32);
        let blamed = named.filter(|named| named.end <= len).unwrap_or(len / 2..len);
        if blamed != (0..len) {
            batch.note_split();
        }
        match blamed.start {
            0 => self.fail(at, first + blamed.end, error, true, books),
            innocent => batch.piece_len = innocent,
        }
    }

    /// As [`fail`](Self::fail), for all that is left of the batch.
    pub(super) fn abandon(&mut self, at: usize, error: Error, books: &mut Books) {
        self.fail(at, self.queue[at].left.end, error, false, books);
    }

    /// Fails every batch that `is_due`. One in flight stays until its reply says what became of its
    /// sequence numbers.
    pub(super) fn expire(
        &mut self,
        is_due: impl Fn(&Batch) -> bool,
        error: impl Fn() -> Error,
        books: &mut Books,
    ) {
        let mut at = 0;
        while let Some(batch) = self.queue.get(at).filter(|batch| is_due(batch)) {
            if batch.stage != Stage::InFlight {
                self.abandon(at, error(), books);
                continue;
            }
            let (end, error) = (batch.left.end, error().about(&*self));
            self.queue[at].is_in_doubt = true;
            books.settle(&mut self.queue[at], end, Err(error));
            at += 1;
        }
    }

    /// Drops the batch's records before `end`, and returns whether any are left.
    fn advance(&mut self, at: usize, end: u32) -> bool {
        let batch = &mut self.queue[at];
        if let Some(numbering) = &mut batch.numbering {
            numbering.skip(end - batch.left.start);
        }
        batch.left.start = end;
        if !batch.left.is_empty() {
            return true;
        }
        self.queue.remove(at);
        false
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.id)
    }
}

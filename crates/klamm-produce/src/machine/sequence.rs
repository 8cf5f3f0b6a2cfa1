//! Idempotence: numbering batches, and deciding when one may be numbered anew.
//!
//! A batch keeps its numbers through every retry, so that the broker can drop a repeat. It gets new
//! ones, under a new epoch, only when it is proved not to be in the log and never to get there.
//! Without that proof it fails, since a second copy is worse than an error.

use std::time::{Duration, Instant};

use klamm_protocol::ProducerId;

use super::batch::Batch;
use super::books::Books;
use super::partition::Partition;
use crate::delivery::Stored;
use crate::{Error, ErrorKind};

/// A broker that does not know a producer takes any sequence, so a second batch could overtake a
/// first that failed. Batches therefore follow each other only this soon after an acknowledgement.
const KNOWN_FOR: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Identity {
    pub(super) id: ProducerId,
    pub(super) epoch: i16,
}

/// The identity that a partition starts from sequence 0 under. A broker checks epochs for each
/// partition apart, so one that has had no fault keeps the identity that it has.
#[derive(Debug, Default)]
pub(super) struct Identities {
    /// `None` until a broker has given an id, and when its epochs are used up.
    pub(super) fresh: Option<Identity>,
    /// The sequence that partitions start at. Only the simulation moves it, to reach the wrap.
    pub(super) first_sequence: i32,
}

/// One partition's numbering.
#[derive(Debug, Default)]
pub(super) struct Sequence {
    /// The identity, and the number of the next record.
    next: Option<(Identity, i32)>,
    /// Whether the numbers given out end in a hole, which only a new epoch gets past.
    is_broken: bool,
    /// When the present leader last acknowledged a batch, if nothing has gone wrong since.
    known_at: Option<Instant>,
}

/// One batch's numbers, and what has been learnt about them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Numbering {
    pub(super) identity: Identity,
    /// That of the first record that is left.
    pub(super) sequence: i32,
    follows: Hole,
    /// The broker found it out of sequence, and every batch before it in the queue too.
    is_refuted: bool,
    /// It may be in the log even so, or it would come after a later one if it were sent anew.
    is_ambiguous: bool,
    /// Another leader has had it. No epoch shows that the present one is not a deposed one.
    has_moved: bool,
}

/// What is missing just before a batch. Weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hole {
    None,
    /// Records that a late request may still write, or a broker's memory of the producer.
    Open,
    /// Records that will never be written, so that nothing after them can be.
    Final,
}

impl Identities {
    /// Makes sure that [`fresh`](Self::fresh) is one that no partition has used.
    pub(super) fn bump(&mut self) {
        self.fresh =
            self.fresh.and_then(|it| Some(Identity { epoch: it.epoch.checked_add(1)?, ..it }));
    }
}

impl Sequence {
    pub(super) fn is_known_to_leader(&self, now: Instant) -> bool {
        self.known_at.is_some_and(|at| now < at + KNOWN_FOR)
    }

    pub(super) fn distrust(&mut self) {
        self.known_at = None;
    }
}

impl Numbering {
    pub(super) fn skip(&mut self, count: u32) {
        self.sequence = plus(self.sequence, count);
    }
}

impl Batch {
    pub(super) fn is_refuted(&self) -> bool {
        self.numbering.is_some_and(|it| it.is_refuted)
    }

    /// The broker would not recognise a piece as the start of a whole that it has.
    pub(super) fn note_split(&mut self) {
        if let Some(numbering) = &mut self.numbering {
            numbering.is_ambiguous |= self.is_in_doubt;
        }
    }

    /// The rest follows on, and no earlier request for the whole can be written any more.
    pub(super) fn note_piece_written(&mut self) {
        if let Some(numbering) = &mut self.numbering {
            (numbering.follows, numbering.is_ambiguous) = (Hole::None, false);
            self.is_in_doubt = false;
        }
    }
}

impl Partition {
    /// Whether the batch has its numbers, or [`number`](Self::number) can give them.
    pub(super) fn can_number(&mut self, at: usize, identities: &mut Identities) -> bool {
        if self.queue[at].numbering.is_some() {
            return true;
        }
        if self.sequence.is_broken {
            // The batches under the old epoch have to be settled first.
            if at > 0 {
                return false;
            }
            if self.sequence.next.map(|(identity, _)| identity) == identities.fresh {
                identities.bump();
            }
            self.sequence = Sequence::default();
        }
        if self.sequence.next.is_none() {
            let first = |it: Identity| if it.epoch == 0 { identities.first_sequence } else { 0 };
            self.sequence.next = identities.fresh.map(|identity| (identity, first(identity)));
        }
        self.sequence.next.is_some()
    }

    pub(super) fn number(&mut self, at: usize) {
        let batch = &mut self.queue[at];
        if let (None, Some((identity, next))) = (batch.numbering, &mut self.sequence.next) {
            batch.numbering = Some(Numbering {
                identity: *identity,
                sequence: *next,
                follows: Hole::None,
                is_refuted: false,
                is_ambiguous: false,
                has_moved: false,
            });
            *next = plus(*next, batch.left.len() as u32);
        }
    }

    /// The broker found the batch out of sequence, or with `is_forgotten` does not know the producer.
    /// That says nothing while an earlier batch has yet to be written.
    pub(super) fn note_out_of_sequence(&mut self, at: usize, is_forgotten: bool) {
        let is_telling = self.queue.range(..at).all(Batch::is_refuted);
        if let Some(numbering) = self.queue[at].numbering.as_mut().filter(|_| is_telling) {
            numbering.is_refuted = true;
            if is_forgotten {
                numbering.follows = numbering.follows.max(Hole::Open);
            }
        }
    }

    /// A broker that has lost track of the producer takes any sequence, so what it takes says nothing
    /// of the batches that were refuted before. They are asked about again.
    pub(super) fn doubt_leader(&mut self) {
        self.sequence.distrust();
        for numbering in self.queue.iter_mut().filter_map(|it| it.numbering.as_mut()) {
            numbering.is_refuted = false;
        }
    }

    pub(super) fn note_other_leader(&mut self) {
        self.doubt_leader();
        for numbering in self.queue.iter_mut().filter_map(|it| it.numbering.as_mut()) {
            numbering.has_moved = true;
        }
    }

    /// Settles the refuted batches before one that is in the log, and returns that one's new place.
    ///
    /// A broker that has restarted remembers only the last batch, and refutes those before it. Had
    /// they not been written, it would not have taken the last.
    pub(super) fn note_written(&mut self, mut at: usize, books: &mut Books, now: Instant) -> usize {
        (self.sequence.known_at, self.renumberings) = (Some(now), 0);
        let is_implied = |batch: &Batch| {
            // One that was split may never have passed whole.
            let may_follow =
                |it: Numbering| it.is_refuted && it.follows != Hole::Final && !it.is_ambiguous;
            batch.is_in_doubt && batch.numbering.is_some_and(may_follow)
        };
        while at > 0 && is_implied(&self.queue[0]) {
            let Some(mut batch) = self.queue.pop_front() else { break };
            let end = batch.left.end;
            books.settle(&mut batch, end, Ok(Stored::default()));
            at -= 1;
        }
        self.cloud(at);
        at
    }

    /// Returns the hole that the batch's numbers leave.
    pub(super) fn note_abandoned(&mut self, at: usize, is_final: bool) -> Hole {
        let batch = &self.queue[at];
        let Some(numbering) = batch.numbering else { return Hole::None };
        let is_in_doubt = batch.is_in_doubt;
        if is_in_doubt {
            self.cloud(at);
        }
        self.sequence.distrust();
        numbering.follows.max(if is_in_doubt && !is_final { Hole::Open } else { Hole::Final })
    }

    /// Puts a hole before the batch that is now at `at`.
    pub(super) fn leave_hole(&mut self, at: usize, hole: Hole) {
        match self.queue.get_mut(at).and_then(|batch| batch.numbering.as_mut()) {
            Some(numbering) => numbering.follows = numbering.follows.max(hole),
            None => self.sequence.is_broken |= hole != Hole::None,
        }
    }

    /// Once the broker has refuted every numbered batch, none is in its log: it would have
    /// recognised the last one that is. They go again under a new epoch. Returns whether they do.
    pub(super) fn renumber_if_refuted(&mut self, books: &mut Books) -> bool {
        let count = self.queue.iter().take_while(|batch| batch.numbering.is_some()).count();
        if !self.queue.range(..count).all(Batch::is_refuted) {
            return false;
        }
        // If that last one was split, it went unrecognised, and those before it may be there too.
        let is_ambiguous = |batch: &Batch| batch.numbering.is_some_and(|it| it.is_ambiguous);
        self.cloud(self.queue.range(..count).rposition(is_ambiguous).unwrap_or(0));
        let Some(first) = self.queue.front().and_then(|it| it.numbering) else { return false };
        if first.follows == Hole::None && !first.is_ambiguous && self.renumberings == 0 {
            let why =
                "the leader lacks records that were acknowledged, as after an unclean election";
            books.report_gap(Error::new(ErrorKind::DataLoss, why).about(&*self));
        }
        // A deposed leader refutes what its successor has taken, and one that lacks acknowledged
        // records may be such. Whatever may be in the log can have the later ones behind it.
        let mut is_unproved = first.follows != Hole::Final || first.has_moved;
        let mut at = 0;
        for _ in 0..count {
            let batch = &mut self.queue[at];
            let is_ambiguous = batch.numbering.take().is_some_and(|it| it.is_ambiguous);
            is_unproved |= is_ambiguous;
            if is_ambiguous || is_unproved && batch.is_in_doubt {
                let why = "the leader has lost track of this producer's sequence";
                self.abandon(at, Error::new(ErrorKind::InDoubt, why), books);
            } else {
                batch.is_in_doubt = false;
                at += 1;
            }
        }
        self.sequence.is_broken = true;
        self.renumberings = self.renumberings.saturating_add(1);
        true
    }

    /// A refutation no longer proves these batches absent, as when one behind them that may be in the
    /// log has left the queue.
    fn cloud(&mut self, before: usize) {
        for numbering in self.queue.range_mut(..before).filter_map(|it| it.numbering.as_mut()) {
            numbering.is_ambiguous = true;
        }
    }
}

/// Sequences wrap from `i32::MAX` to 0.
fn plus(sequence: i32, count: u32) -> i32 {
    sequence.wrapping_add_unsigned(count) & i32::MAX
}

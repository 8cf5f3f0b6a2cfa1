//! Where the application stands in one partition, and which moves from there are right.

use std::fmt;
use std::rc::Rc;

use klamm_chunk::Generation;
use klamm_fetch::{Chunk, Start, Stop};
use klamm_protocol::list_offsets::{EARLIEST_TIMESTAMP, LATEST_TIMESTAMP};

use crate::fetch::cluster::{Entry, Log, Partition};

#[derive(Default)]
pub(in crate::fetch) struct Cursor {
    pub(in crate::fetch) stop: Stop,
    pub(in crate::fetch) paused: bool,
    pub(in crate::fetch) finished: bool,
    pub(super) has_stream: bool,
    pub(super) position: i64,
    pub(super) announced_end: Option<i64>,
    /// The start, while it has to be looked up.
    looking_for: Option<Start>,
    /// How many lookups brokers had answered when the start, and when the stop, was set.
    pub(super) start_set_at: usize,
    stop_set_at: usize,
    /// The entries that led up to the position. What comes next must be from a log that has them.
    read: Vec<Rc<Entry>>,
    /// The newest generation that a chunk had, and whether it still runs.
    generation: Option<(Generation, bool)>,
}

impl Cursor {
    pub(super) fn set_stop(&mut self, stop: Stop, partition: &Partition) {
        (self.stop, self.stop_set_at) = (stop, partition.told.lookups.len());
    }

    pub(super) fn seek(&mut self, start: Start, partition: &Partition) {
        self.start_set_at = partition.told.lookups.len();
        self.read.clear();
        match start {
            Start::Offset(offset) => self.jump(offset.0),
            _ => {
                self.jump(0);
                self.looking_for = Some(start);
            }
        }
    }

    /// Starts a new run at `position`.
    pub(super) fn jump(&mut self, position: i64) {
        (self.position, self.looking_for) = (position, None);
        (self.finished, self.announced_end) = (false, None);
        self.generation = self.generation.map(|(generation, _)| (generation, false));
    }

    pub(super) fn is_looking(&self) -> bool {
        self.looking_for.is_some()
    }

    /// Only an answer to a question from after the seek will do.
    pub(super) fn locate(&mut self, position: i64, partition: &Partition) {
        let answers = &partition.told.lookups[self.start_set_at..];
        let right = self.looking_for.is_some_and(|it| places(it, answers).contains(&position));
        assert!(right, "{self:?} went to {position} after {answers:?}");
        self.jump(position);
    }

    /// Moves on to `offset`, which must skip nothing.
    pub(super) fn pass(&mut self, offset: i64, partition: &Partition, committed: bool) {
        assert!(
            !self.is_looking() && offset >= self.position,
            "{self:?} is said to be at {offset}"
        );
        let is_empty = |from, to| {
            self.logs(partition).any(|log| visible(log, from, to, committed) == Some(Vec::new()))
        };
        // Where truncation does not show, the way may lead through one log and on through another.
        let clear = is_empty(self.position, offset)
            || partition.told.unfenced && (self.position..offset).all(|at| is_empty(at, at + 1));
        assert!(clear, "{self:?} skipped records on its way to {offset}");
        self.position = offset;
    }

    pub(super) fn deliver(&mut self, chunk: &Chunk, partition: &Partition, committed: bool) {
        let (offsets, generation) = (chunk.position().offsets(), chunk.position().generation());
        let in_turn = self.generation.is_none_or(|(last, runs)| match runs {
            true => generation == last,
            false => generation > last,
        });
        assert!(in_turn, "{self:?} got a chunk of {generation:?}");
        // A chunk also accounts for what was passed over since the one before it, which may have been
        // in another log where truncation does not show.
        let first = chunk.iter().next().unwrap().offset();
        let start = if partition.told.unfenced { first } else { offsets.start };
        self.pass(start.0.max(self.position), partition, committed);

        let records = chunk.iter().map(|it| (it.offset().0, it.value().unwrap_or_default()));
        let records = Some(records.collect());
        let has_them =
            |log: &&Log| visible(log, self.position, offsets.end.0, committed) == records;
        let Some(log) = self.logs(partition).find(has_them) else {
            panic!("{self:?} got {chunk:?}, which does not follow in any log");
        };
        let last = chunk.iter().next_back().unwrap().offset().0;
        let stops = self.stops(partition);
        assert!(stops.is_none_or(|it| it.iter().any(|stop| last < *stop)), "{self:?} overran");

        let entries = log.from(self.position).iter().take_while(|entry| entry.base <= last);
        // A seek into a compacted batch can land past all of its records.
        let passed = |entry: &Entry| entry.records.iter().all(|it| it.0 < self.position);
        let hidden = |entry: &Entry| passed(entry) || committed && entry.is_aborted();
        self.read.extend(entries.filter(|entry| !hidden(entry)).cloned());
        (self.position, self.generation) = (offsets.end.0, Some((generation, true)));
    }

    /// Takes back what was read from `offset` on, and returns the first entry of that.
    pub(super) fn unread(&mut self, offset: i64) -> Option<Rc<Entry>> {
        let kept = self.read.partition_point(|entry| entry.records.iter().all(|it| it.0 < offset));
        self.read.drain(kept..).next()
    }

    /// The logs that the next records may come from.
    pub(super) fn logs<'a>(&self, partition: &'a Partition) -> impl Iterator<Item = &'a Log> {
        partition.logs.iter().rev().filter(|log| self.leads_into(log, partition))
    }

    /// The places where the stop may be, if it is a fixed one.
    pub(super) fn stops(&self, partition: &Partition) -> Option<Vec<i64>> {
        let start = match self.stop {
            Stop::Offset(offset) => Start::Offset(offset),
            Stop::End => Start::End,
            Stop::Timestamp(millis) => Start::Timestamp(millis),
            _ => return None,
        };
        let answers = &partition.told.lookups[self.stop_set_at..];
        let mut stops = places(start, answers);
        // A time's stop falls to the end of a log that was cut.
        if matches!(self.stop, Stop::Timestamp(_)) && partition.logs.len() > 1 {
            let highest = stops.iter().copied().max();
            stops
                .extend(places(Start::End, answers).into_iter().filter(|end| Some(*end) < highest));
        }
        Some(stops)
    }

    pub(super) fn is_settled(&self, partition: &Partition) -> bool {
        let end = partition.log().end();
        let may_wait = match self.stop {
            Stop::Offset(stop) => stop.0 > end,
            stop => stop == Stop::Never,
        };
        let at_end = self.announced_end == Some(end) && self.position == end;
        self.finished || may_wait && at_end && self.leads_into(partition.log(), partition)
    }

    fn leads_into(&self, log: &Log, partition: &Partition) -> bool {
        partition.told.unfenced || self.read.last().is_none_or(|entry| log.holds(entry))
    }
}

impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor")
            .field("position", &self.position)
            .field("looking_for", &self.looking_for)
            .field("stop", &self.stop)
            .field("paused", &self.paused)
            .field("finished", &self.finished)
            .field("announced_end", &self.announced_end)
            .finish_non_exhaustive()
    }
}

/// The offsets that `start` may come to, given what brokers have answered.
pub(super) fn places(start: Start, answers: &[(i64, Option<i64>)]) -> Vec<i64> {
    let to = |timestamp| answers.iter().filter(move |it| it.0 == timestamp).map(|it| it.1);
    let (beginnings, ends) = (to(EARLIEST_TIMESTAMP).flatten(), to(LATEST_TIMESTAMP).flatten());
    match start {
        Start::Offset(offset) => vec![offset.0],
        Start::Beginning => beginnings.collect(),
        Start::End => ends.collect(),
        Start::BeforeEnd(count) => {
            let back = |end: i64| beginnings.clone().map(move |it| it.max(end - count as i64));
            ends.flat_map(back).collect()
        }
        Start::Timestamp(millis) => {
            let unmatched = to(millis).any(|offset| offset.is_none());
            to(millis).flatten().chain(ends.filter(|_| unmatched)).collect()
        }
        _ => unreachable!("{start:?} is never asked for"),
    }
}

/// What a reader gets of `from..to`, or `None` if it cannot get that far.
fn visible(log: &Log, from: i64, to: i64, committed: bool) -> Option<Vec<(i64, &[u8])>> {
    let mut records = Vec::new();
    for entry in log.from(from).iter().take_while(|entry| from < to && entry.base < to) {
        if entry.flaw.is_some() {
            return None;
        }
        if !(committed && entry.is_aborted()) {
            let wanted = entry.records.iter().filter(|(offset, _)| (from..to).contains(offset));
            records.extend(wanted.map(|(offset, value)| (*offset, &value[..])));
        }
    }
    (from == to || to <= log.end()).then_some(records)
}

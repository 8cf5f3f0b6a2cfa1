//! One partition: its positions, what waits to be delivered, and what it needs from a broker.

use std::collections::VecDeque;
use std::fmt::Display;
use std::time::{Duration, Instant};

use klamm_chunk::{BrokerId, Generation, LeaderEpoch, Offset, Progress, RecordSet, TopicPartition};
use klamm_protocol::IsolationLevel;

use super::context::Context;
use super::deliver::Stream;
use super::inbox::FrameId;
use super::lookup::{Lookup, Place};
use super::origin::FeedState;
use super::route::{Change, Route};
use super::trail::Trail;
use crate::{Error, ErrorKind, Event, PartitionStatus, ResetCause, Stop, Watermarks};

/// One record set being read and one behind it keep a reader busy while the next is fetched.
const MAX_QUEUED_SETS: usize = 2;
/// How soon an error that the application has not acted on is raised again.
const REPEAT_ERROR_AFTER: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Partition {
    pub(super) name: TopicPartition,
    pub(super) generation: Generation,
    pub(super) ticket: Ticket,
    pub(super) phase: Phase,
    pub(super) stop: Stop,
    pub(super) until: Place,
    /// Where the next fetch starts.
    pub(super) fetched: Offset,
    /// Where the application stands.
    pub(super) delivered: Offset,
    pub(super) trail: Trail,
    /// Whether the trail is only the epoch that came with a start.
    pub(super) epoch_is_hearsay: bool,
    /// Whether the position is an offset that the application gave, and nothing has been read there.
    pub(super) is_start_untried: bool,
    pub(super) progress: Progress,
    /// Whether it is finished for good, and only waits for marks.
    pub(super) halted: bool,
    pub(super) route: Route,
    pub(super) watermarks: Option<Watermarks>,
    pub(super) paused: bool,
    /// Whether its records were dropped to free memory. They are fetched when its reader next polls.
    pub(super) dormant: bool,
    pub(super) stream: Option<Stream>,
    pub(super) feed: Option<Box<FeedState>>,

    /// News that goes out before `queue`. Nothing is requested until it has been read.
    pub(super) notice: Option<Result<Event, Error>>,
    pub(super) queue: VecDeque<(RecordSet, FrameId)>,
    /// Whether a reader is decoding what was the front of `queue`.
    pub(super) checked_out: bool,
    /// Whether the inbox has a visit for something other than a record set.
    pub(super) flagged: bool,
    /// The end that the application was last told of.
    pub(super) announced_end: Option<Offset>,
    /// A reset to report once its destination is known.
    pub(super) resetting: Option<(Offset, ResetCause)>,
    /// The position, if it is where the log began when it was looked up.
    pub(super) beginning: Option<Offset>,

    /// Whether a fetch has been answered since the position was set.
    pub(super) probed: bool,
    /// Whether something lies ahead that has to wait until `queue` is delivered.
    pub(super) drain_first: bool,
    /// Whether it is to be fetched alone: to learn if it is what made a reply too large, or because
    /// it finds no room in the replies that it shares.
    pub(super) solo: bool,
    /// The replies in a row that had records for others and none for it, though it is behind.
    pub(super) passed_over: usize,
    /// Since when it has been behind and got nothing, and in how many replies that had room.
    pub(super) drought: Option<(Instant, u32)>,
    /// Since when it has been at the end of a log that is shorter than the stop.
    pub(super) short_since: Option<Instant>,
    pub(super) held_since: Option<Instant>,
    pub(super) failures: u32,
    pub(super) not_before: Option<Instant>,
}

/// Stamps requests and work. When a partition takes a new one, whatever has the old is dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Ticket(u64);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Phase {
    Locating(Lookup),
    /// Checking that a new leader's log still leads up to the position, by asking where `epoch` ends.
    /// Earlier answers may have ruled out what lies past `limit`.
    Validating {
        epoch: LeaderEpoch,
        limit: Offset,
    },
    Fetching,
    /// Waiting for a seek: offsets are out of order, or the position is lost and the policy is to fail.
    Halted(Error),
    Finished,
}

/// What a partition wants of its broker, or of its feed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Nothing,
    Lookup(Lookup),
    Validation,
    Fetch,
    /// Something, once its backoff ends.
    Later(Instant),
    /// Something, once its reader has caught up.
    Held,
}

impl Partition {
    pub(super) fn new(name: TopicPartition) -> Self {
        Self {
            name,
            generation: Generation::default(),
            ticket: Ticket(0),
            phase: Phase::Finished,
            stop: Stop::Never,
            until: Place::of_stop(Stop::Never),
            fetched: Offset(0),
            delivered: Offset(0),
            trail: Trail::default(),
            epoch_is_hearsay: false,
            is_start_untried: false,
            progress: Progress::new(),
            halted: false,
            route: Route::default(),
            watermarks: None,
            paused: false,
            dormant: false,
            stream: None,
            feed: None,
            notice: None,
            queue: VecDeque::with_capacity(MAX_QUEUED_SETS),
            checked_out: false,
            flagged: false,
            announced_end: None,
            resetting: None,
            beginning: None,
            probed: false,
            drain_first: false,
            solo: false,
            passed_over: 0,
            drought: None,
            short_since: None,
            held_since: None,
            failures: 0,
            not_before: None,
        }
    }

    /// What it wants of its broker.
    pub(super) fn want(&self, now: Instant) -> Want {
        if self.is_fed() { Want::Nothing } else { self.need(now) }
    }

    pub(super) fn need(&self, now: Instant) -> Want {
        let want = match (&self.phase, self.lookup()) {
            (Phase::Halted(_) | Phase::Finished, _) => return Want::Nothing,
            (_, Some(lookup)) => Want::Lookup(lookup),
            (Phase::Validating { .. }, _) => Want::Validation,
            _ if self.ends_at(self.fetched) || self.paused || self.dormant => return Want::Nothing,
            _ if self.progress.is_full() => return Want::Nothing,
            _ => Want::Fetch,
        };
        let room = if self.drain_first { 1 } else { MAX_QUEUED_SETS };
        match self.not_before {
            _ if self.notice.is_some() || self.depth() >= room => Want::Held,
            Some(at) if now < at => Want::Later(at),
            _ => want,
        }
    }

    /// The lookup that is due: the stop's first, then the start's.
    pub(super) fn lookup(&self) -> Option<Lookup> {
        match (self.until, &self.phase) {
            _ if self.is_sounding() => Some(Lookup::Earliest),
            (Place::Ask(lookup), _) | (_, &Phase::Locating(lookup)) => Some(lookup),
            _ => None,
        }
    }

    /// The record sets that are fetched and not fully delivered.
    pub(super) fn depth(&self) -> usize {
        self.queue.len() + usize::from(self.checked_out)
    }

    pub(super) fn position(&self) -> Option<Offset> {
        self.delivered.known().filter(|_| !matches!(self.phase, Phase::Locating(_)))
    }

    /// The end of what this client may read, as of the last fetch.
    pub(super) fn visible_end(&self, isolation: IsolationLevel) -> Option<Offset> {
        let marks = self.watermarks?;
        let stable = marks.last_stable.filter(|_| isolation == IsolationLevel::ReadCommitted);
        Some(stable.unwrap_or(marks.high))
    }

    pub(super) fn lag(&self, isolation: IsolationLevel) -> Option<u64> {
        let (end, position) = (self.visible_end(isolation)?, self.position()?);
        Some(end.0.saturating_sub(position.0).try_into().unwrap_or(0))
    }

    pub(super) fn status(&self, isolation: IsolationLevel) -> PartitionStatus {
        PartitionStatus {
            partition: self.name.clone(),
            position: self.position(),
            generation: self.generation,
            done: self.progress.checkpoint(),
            has_unmarked: !self.progress.is_settled(),
            lag: self.lag(isolation),
            watermarks: self.watermarks,
            paused: self.paused,
            broker: self.route.source(),
        }
    }

    /// Drops what is fetched and not delivered, so that it is fetched again.
    pub(super) fn rewind(&mut self, context: &mut Context) {
        self.ticket = Ticket(context.serial());
        self.queue.clear();
        self.feed.iter_mut().for_each(|feed| feed.rewind());
        (self.fetched, self.drought, self.short_since) = (self.delivered, None, None);
        (self.checked_out, self.drain_first, self.probed) = (false, false, false);
        if self.stop == Stop::CaughtUp && self.phase != Phase::Finished {
            self.until = Place::of_stop(self.stop);
        }
    }

    /// Whether what is believed of its leader or topic does not work.
    pub(super) fn is_failing(&self) -> bool {
        self.failures > 0 || self.route.source().is_none()
    }

    /// Takes in a report of the leader. Returns whether it was news.
    pub(super) fn report_leader(
        &mut self,
        leader: Option<BrokerId>,
        epoch: Option<LeaderEpoch>,
        context: &mut Context,
    ) -> bool {
        let change = self.route.report(leader, epoch, self.is_failing());
        if change == Change::Epoch && !self.reads_from_feed() {
            // Undelivered records may not be in the new leader's log.
            self.rewind(context);
            if let (Phase::Fetching | Phase::Validating { .. }, Some(epoch)) =
                (&self.phase, self.trail.last_epoch())
            {
                self.phase = Phase::Validating { epoch, limit: self.delivered };
            }
        }
        if change != Change::None {
            (self.not_before, self.short_since) = (None, None);
            context.reroute();
        }
        change != Change::None
    }

    pub(super) fn back_to_leader(&mut self, context: &mut Context) {
        if self.route.forget_replica() {
            context.reroute();
        }
    }

    /// A passing fault: logs it, and asks again later with fresh metadata.
    pub(super) fn retry(&mut self, fault: impl Display, now: Instant, context: &mut Context) {
        context.note_retry(now, format_args!("{}: {fault}", self.name));
        context.want_metadata();
        self.back_to_leader(context);
        self.back_off(now, context);
    }

    pub(super) fn back_off(&mut self, now: Instant, context: &mut Context) {
        self.not_before = Some(context.retry_at(context.retry_backoff, &mut self.failures, now));
    }

    /// A fault for the application. If records are queued they go first, and the fault is met again.
    pub(super) fn surface(&mut self, kind: ErrorKind, cause: impl Display, now: Instant) {
        if self.depth() > 0 {
            self.drain_first = true;
        } else if self.notice.is_none() {
            self.notice = Some(Err(Error::in_partition(kind, &self.name, self.position(), cause)));
            self.repeat_later(now);
        }
    }

    pub(super) fn repeat_later(&mut self, now: Instant) {
        self.not_before = Some(now + REPEAT_ERROR_AFTER);
    }

    /// Raises the error of a partition that waits for the application. Returns whether it has one.
    pub(super) fn remind(&mut self) -> bool {
        let error = match &self.phase {
            Phase::Halted(error) => Some(error.clone()),
            _ => self.gap_error(),
        };
        error.map(|error| self.notice.get_or_insert(Err(error))).is_some()
    }
}

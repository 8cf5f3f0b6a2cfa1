//! Where a partition with a feed gets its records, and when it passes between feed and broker.

use std::time::Instant;

use klamm_chunk::{Offset, RecordSet};
use klamm_cluster::shared::later;
use klamm_protocol::list_offsets::{EARLIEST_TIMESTAMP, LATEST_TIMESTAMP};

use super::context::Context;
use super::inbox::FrameId;
use super::lookup::{Lookup, Place};
use super::partition::{Partition, Phase, Ticket};
use super::topics::Key;
use super::trail::Trail;
use super::{FeedId, Sleeper};
use crate::feed::{Landmark, Preference, WhenDry};
use crate::{Error, ResetCause, Stop, Watermarks};

#[derive(Debug)]
pub(super) struct FeedState {
    pub(super) serial: u64,
    /// `None` if there are no brokers.
    pub(super) preference: Option<Preference>,
    pub(super) origin: Origin,
    /// What the broker has answered to the lookup that is due.
    pub(super) at_broker: Option<Option<Offset>>,
    /// The ticket of the demand that is being served.
    pub(super) serving: Option<Ticket>,
    /// What to do once the queue is delivered.
    pub(super) dry: Option<(Offset, WhenDry)>,
    /// Where the broker's log parts from what the feed gave. From there on the broker goes first.
    pub(super) parts_at: Option<Offset>,
    pub(super) is_resting: bool,
    /// Whether it has passed the partition on. Until the broker accepts that, it keeps what it holds.
    pub(super) may_return: bool,
    /// Whether what it holds while it is idle keeps a broker's reply out of the budget.
    pub(super) is_in_the_way: bool,
    /// Whether metadata has said which topic the name stands for.
    pub(super) is_described: bool,
    pub(super) waker: Sleeper,
}

/// Where the next records come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Broker {
        until: Option<Offset>,
    },
    /// The broker has refused the position, and is asked whether that lies before its start.
    Sounding,
    Feed {
        broker_start: Option<Offset>,
    },
}

impl FeedState {
    fn new(serial: u64, preference: Option<Preference>) -> Self {
        Self {
            serial,
            preference,
            origin: first_origin(preference),
            at_broker: None,
            serving: None,
            dry: None,
            parts_at: None,
            is_resting: true,
            may_return: false,
            is_in_the_way: false,
            is_described: false,
            waker: Sleeper::default(),
        }
    }

    /// The partition has a new position.
    pub(super) fn restart(&mut self) {
        self.origin = first_origin(self.preference);
    }

    pub(super) fn distrust_from(&mut self, offset: Offset) {
        self.parts_at = Some(self.parts_at.map_or(offset, |earlier| earlier.min(offset)));
    }

    /// The partition has a new ticket.
    pub(super) fn rewind(&mut self) {
        (self.at_broker, self.dry, self.may_return) = (None, None, false);
        if self.origin == Origin::Sounding {
            self.origin = Origin::Broker { until: None };
        }
        self.waker.wake();
    }
}

/// Wakes its task, which then finds that the partition has gone.
impl Drop for FeedState {
    fn drop(&mut self) {
        self.waker.wake();
    }
}

impl Partition {
    pub(super) fn attach_feed(
        &mut self,
        key: Key,
        preference: Option<Preference>,
        context: &mut Context,
    ) -> FeedId {
        let serial = context.serial();
        self.feed = Some(Box::new(FeedState::new(serial, preference)));
        context.feed_spawner.wake();
        FeedId(key, serial)
    }

    /// Whether its next request is for its feed, and not for its broker.
    pub(super) fn is_fed(&self) -> bool {
        self.feed.as_ref().is_some_and(|feed| match self.lookup() {
            Some(_) => feed.preference.is_none() || feed.at_broker.is_some(),
            None => self.reads_from_feed() && !matches!(self.phase, Phase::Validating { .. }),
        })
    }

    pub(super) fn has_brokers(&self) -> bool {
        self.feed.as_ref().is_none_or(|feed| feed.preference.is_some())
    }

    /// Whether its records come from its feed, which no election touches.
    pub(super) fn reads_from_feed(&self) -> bool {
        self.feed.as_ref().is_some_and(|feed| matches!(feed.origin, Origin::Feed { .. }))
    }

    pub(super) fn needs_no_broker(&self) -> bool {
        self.is_fed() && self.feed.as_ref().is_some_and(|feed| feed.is_described)
    }

    pub(super) fn wake_feed(&mut self) {
        self.feed.iter_mut().for_each(|feed| _ = feed.waker.wake());
    }

    pub(super) fn is_sounding(&self) -> bool {
        self.feed.as_ref().is_some_and(|feed| feed.origin == Origin::Sounding)
    }

    /// The broker has refused the position. Returns whether the feed may have it.
    pub(super) fn start_sounding(&mut self) -> bool {
        self.feed.as_mut().map(|feed| feed.origin = Origin::Sounding).is_some()
    }

    /// Returns whether the broker's answer to a lookup is the feed's business.
    pub(super) fn refer_to_feed(
        &mut self,
        lookup: Lookup,
        answer: Option<Offset>,
        now: Instant,
        context: &mut Context,
    ) -> bool {
        let Some(feed) = &mut self.feed else { return false };
        match (feed.origin, landmark(lookup), answer) {
            (_, Landmark::End, _) | (_, Landmark::First, None) => return false,
            (Origin::Sounding, _, Some(start)) if self.fetched < start => {
                feed.origin = Origin::Feed { broker_start: Some(start) };
            }
            (Origin::Sounding, ..) => {
                self.lose_position(ResetCause::OutOfRange, None, now, context);
                return true;
            }
            _ => feed.at_broker = Some(answer),
        }
        feed.waker.wake();
        true
    }

    /// Goes back to the feed, if the broker was only to bridge a gap in it.
    pub(super) fn return_to_feed(&mut self) {
        if let Some(feed) = &mut self.feed
            && matches!(feed.origin, Origin::Broker { until: Some(until) } if self.fetched >= until)
        {
            feed.origin = Origin::Feed { broker_start: None };
            feed.waker.wake();
        }
    }

    pub(super) fn take_in(&mut self, set: RecordSet, end: Offset, frame: FrameId) {
        self.queue.push_back((set.generation(self.generation), frame));
        (self.fetched, self.failures, self.probed) = (end, 0, false);
        self.watermarks.take_if(|marks| marks.high < end);
    }

    /// Returns whether anything has changed.
    pub(super) fn act_on_dry(&mut self, now: Instant, context: &mut Context) -> bool {
        let is_due = self.depth() == 0 && self.notice.is_none() && !self.paused;
        let Some((at, next)) = self.feed.as_mut().and_then(|feed| feed.dry.take_if(|_| is_due))
        else {
            return false;
        };
        if self.phase == Phase::Fetching && at > self.fetched {
            // Another epoch may have begun in the hole, and then ours would look cut short.
            self.advance(at, None);
            self.fetched = at;
        }
        match next {
            WhenDry::Wait(pause) => {
                let high = self.fetched;
                self.watermarks = Some(Watermarks { log_start: None, high, last_stable: None });
                (self.probed, self.not_before) = (true, Some(later(now, pause)));
                if matches!(self.stop, Stop::End | Stop::CaughtUp | Stop::Timestamp(_)) {
                    self.until = Place::At(high);
                }
            }
            WhenDry::Retry(pause) => {
                self.pass_to_broker(None, context);
                self.not_before = Some(later(now, pause));
            }
            WhenDry::Broker(until) => self.pass_to_broker(until, context),
            WhenDry::Reset => self.lose_position(ResetCause::OutOfRange, None, now, context),
            WhenDry::Fail(kind, cause, skip_to) => {
                let error = Error::in_partition(kind, &self.name, self.position(), cause);
                self.notice = Some(Err(error.with_skip_to(skip_to)));
                self.repeat_later(now);
            }
        }
        true
    }

    fn pass_to_broker(&mut self, until: Option<Offset>, context: &mut Context) {
        tracing::debug!("{}: reading from its broker at offset {}", self.name, self.fetched);
        if let Some(feed) = &mut self.feed {
            // A broker knows nothing of the epochs before its start.
            if matches!(feed.origin, Origin::Feed { broker_start } if Some(self.fetched) <= broker_start)
            {
                self.trail = Trail::default();
            }
            (feed.origin, feed.may_return) = (Origin::Broker { until }, true);
        }
        self.probed = false;
        // What was archived may have been cut from the log since.
        if let Some(epoch) = self.trail.last_epoch() {
            self.phase = Phase::Validating { epoch, limit: self.delivered };
            self.epoch_is_hearsay = true;
        }
        if self.route.source().is_none() {
            context.want_metadata();
        }
    }
}

fn first_origin(preference: Option<Preference>) -> Origin {
    match preference {
        Some(Preference::Broker) => Origin::Broker { until: None },
        Some(Preference::Feed) | None => Origin::Feed { broker_start: None },
    }
}

pub(super) fn landmark(lookup: Lookup) -> Landmark {
    match lookup.timestamp() {
        EARLIEST_TIMESTAMP => Landmark::First,
        LATEST_TIMESTAMP => Landmark::End,
        millis => Landmark::Time(millis),
    }
}

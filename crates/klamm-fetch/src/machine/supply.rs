//! Partitions that have a feed: what is asked of it, and when they pass between it and the broker.

use std::collections::BTreeMap;
use std::task::Waker;
use std::time::Instant;

use klamm_chunk::{Offset, RecordSet, TopicPartition};
use klamm_cluster::Address;
use klamm_protocol::list_offsets::{EARLIEST_TIMESTAMP, LATEST_TIMESTAMP};

use super::context::Context;
use super::inbox::FrameId;
use super::lookup::{Lookup, Place};
use super::partition::{Partition, Phase, Ticket, Want};
use super::topics::Key;
use super::{Fetcher, Sleeper, Step, after};
use crate::feed::{Demand, Landmark, Next, Preference, Supply};
use crate::{Error, ResetCause, Stop, Watermarks};

/// One partition, for as long as it stays assigned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FeedId(Key, u64);

#[derive(Debug)]
pub(super) struct FeedState {
    serial: u64,
    /// `None` if there are no brokers.
    preference: Option<Preference>,
    origin: Origin,
    /// What the broker has answered to the lookup that is due.
    at_broker: Option<Option<Offset>>,
    /// The ticket of the demand that is being served.
    serving: Option<Ticket>,
    /// What to do once the queue is delivered.
    dry: Option<(Offset, Next)>,
    /// Where the broker's log parts from what the feed gave. From there on the broker goes first.
    parts_at: Option<Offset>,
    is_resting: bool,
    /// Whether metadata has said which topic the name stands for.
    pub(super) is_described: bool,
    waker: Sleeper,
}

/// Where the next records come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Origin {
    Broker {
        until: Option<Offset>,
    },
    /// The broker has refused the position, and is asked whether that lies before its start.
    Sounding,
    Feed {
        broker_start: Option<Offset>,
    },
}

impl Fetcher {
    /// Gives every partition that is assigned from now on a feed. With no preference, no broker is
    /// ever asked.
    pub fn use_feeds(&mut self, preference: Option<Preference>) {
        self.context.feeds = Some(preference);
    }

    /// A partition whose feed has no task yet.
    pub fn poll_new_feed(&mut self, waker: &Waker) -> Step<(TopicPartition, FeedId)> {
        while let Some(id) = self.new_feeds.pop_front() {
            if let Some(partition) = fed(&mut self.partitions, id) {
                return Step::Ready((partition.name.clone(), id));
            }
        }
        self.context.feed_spawner.register(waker);
        if self.closed { Step::Closed } else { Step::Wait(None) }
    }

    /// What the partition wants of its feed. The answer goes to [`handle_supply`](Self::handle_supply).
    pub fn poll_demand(&mut self, id: FeedId, waker: &Waker, now: Instant) -> Step<Demand> {
        let Some(partition) = fed(&mut self.partitions, id) else { return Step::Closed };
        if partition.act_on_dry(now, &mut self.context) {
            self.touch(id.0);
        }
        let Some(partition) = fed(&mut self.partitions, id) else { return Step::Closed };
        let topic_id = self.topics[id.0.topic].id;
        let need = partition.need(now);
        let (is_fed, from, ticket) = (partition.is_fed(), partition.fetched, partition.ticket);
        let until = partition.until.offset();
        let is_done = partition.phase == Phase::Finished || partition.until.is_reached_by(from);
        let Some(feed) = &mut partition.feed else { return Step::Closed };
        let is_ready =
            is_fed && feed.dry.is_none() && (feed.is_described || feed.preference.is_none());
        let demand = match (need, feed.origin) {
            (Want::Lookup(lookup), _) if is_ready => Demand::Locate {
                landmark: landmark(lookup),
                at_broker: feed.at_broker.flatten(),
                topic_id,
            },
            (Want::Fetch, Origin::Feed { broker_start }) if is_ready => {
                let trusted = feed.parts_at.filter(|_| broker_start.is_none());
                let until = until.into_iter().chain(trusted).min();
                Demand::Read { from, until, broker_start, topic_id }
            }
            _ if (is_done || !is_fed) && !feed.is_resting => Demand::Rest,
            _ => {
                feed.serving = None;
                feed.waker.register(waker);
                return Step::Wait(if let Want::Later(at) = need { Some(at) } else { None });
            }
        };
        feed.is_resting = demand == Demand::Rest;
        feed.serving = (!feed.is_resting).then_some(ticket);
        Step::Ready(demand)
    }

    /// Whether the last demand has become pointless.
    pub fn poll_withdrawn(&mut self, id: FeedId, waker: &Waker) -> Step<()> {
        let Some(partition) = fed(&mut self.partitions, id) else { return Step::Closed };
        let Some(feed) = partition.feed.as_mut().filter(|it| it.serving == Some(partition.ticket))
        else {
            return Step::Ready(());
        };
        feed.waker.register(waker);
        Step::Wait(None)
    }

    /// Takes in the answer to the last demand.
    pub fn handle_supply(&mut self, id: FeedId, supply: Supply) {
        let Some(partition) = fed(&mut self.partitions, id) else { return };
        let lookup = partition.lookup();
        let Some(feed) = &mut partition.feed else { return };
        if feed.serving.take() != Some(partition.ticket) {
            return;
        }
        match (supply, lookup) {
            (Supply::Offset(offset), Some(lookup)) => {
                feed.at_broker = None;
                let known = offset
                    .or((!matches!(landmark(lookup), Landmark::Time(_))).then_some(Offset(0)));
                if let Some(place) = lookup.answer(known) {
                    partition.locate(lookup, place);
                }
                self.touch(id.0);
            }
            (Supply::Records(set, end), None) => {
                self.context.counters.fetches += 1;
                self.context.counters.bytes += set.undecoded().len() as u64;
                partition.take_in(set, end, self.inbox.next_frame());
                self.inbox.announce(id.0, partition);
            }
            (Supply::Dry(at, next), _) => feed.dry = Some((at, next)),
            _ => {}
        }
    }

    /// Where the partition's leader is.
    pub fn leader_of(&mut self, id: FeedId) -> Option<Address> {
        self.addresses.get(&fed(&mut self.partitions, id)?.route.source()?).cloned()
    }

    /// Whether a feed is at work while something waits for the budget, which is most likely that feed.
    pub(super) fn has_starving_feed(&self) -> bool {
        self.context.feeds.is_some()
            && self.context.decoder.memory().budget().stats().waiting > 0
            && self
                .partitions
                .values()
                .any(|it| it.feed.as_ref().is_some_and(|it| it.serving.is_some()))
    }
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
            is_described: false,
            waker: Sleeper::default(),
        }
    }

    /// The partition has a new position.
    pub(super) fn restart(&mut self) {
        self.origin = first_origin(self.preference);
    }

    pub(super) fn distrust_from(&mut self, offset: Offset) {
        self.parts_at = Some(offset);
    }

    /// The partition has a new ticket.
    pub(super) fn rewind(&mut self) {
        (self.at_broker, self.dry) = (None, None);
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
            None => matches!(feed.origin, Origin::Feed { .. }),
        })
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

    fn take_in(&mut self, set: RecordSet, end: Offset, frame: FrameId) {
        self.queue.push_back((set.generation(self.generation), frame));
        (self.fetched, self.failures, self.probed) = (end, 0, false);
        self.watermarks.take_if(|marks| marks.high < end);
    }

    /// Returns whether anything has changed.
    fn act_on_dry(&mut self, now: Instant, context: &mut Context) -> bool {
        let is_due = self.depth() == 0 && self.notice.is_none() && !self.paused;
        let Some((at, next)) = self.feed.as_mut().and_then(|feed| feed.dry.take_if(|_| is_due))
        else {
            return false;
        };
        if self.phase == Phase::Fetching && at > self.fetched {
            self.advance(at, self.trail.last_epoch());
            self.fetched = at;
        }
        match next {
            Next::Wait(pause) => {
                let high = self.fetched;
                self.watermarks = Some(Watermarks { log_start: None, high, last_stable: None });
                (self.probed, self.not_before) = (true, Some(after(now, pause)));
                if matches!(self.stop, Stop::End | Stop::CaughtUp | Stop::Timestamp(_)) {
                    self.until = Place::At(high);
                }
            }
            Next::Retry(pause) => self.not_before = Some(after(now, pause)),
            Next::Broker(until) => self.pass_to_broker(until, context),
            Next::Reset => self.lose_position(ResetCause::OutOfRange, None, now, context),
            Next::Fail(kind, cause, skip_to) => {
                let error = Error::in_partition(kind, &self.name, self.position(), cause);
                self.notice = Some(Err(error.with_skip_to(skip_to)));
                self.repeat_later(now);
            }
        }
        true
    }

    fn pass_to_broker(&mut self, until: Option<Offset>, context: &mut Context) {
        tracing::debug!("{}: reading from its broker at offset {}", self.name, self.fetched);
        self.feed.iter_mut().for_each(|feed| feed.origin = Origin::Broker { until });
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

fn fed(
    partitions: &mut BTreeMap<Key, Partition>,
    FeedId(key, serial): FeedId,
) -> Option<&mut Partition> {
    partitions.get_mut(&key).filter(|it| it.feed.as_ref().is_some_and(|feed| feed.serial == serial))
}

fn first_origin(preference: Option<Preference>) -> Origin {
    match preference {
        Some(Preference::Broker) => Origin::Broker { until: None },
        Some(Preference::Feed) | None => Origin::Feed { broker_start: None },
    }
}

fn landmark(lookup: Lookup) -> Landmark {
    match lookup.timestamp() {
        EARLIEST_TIMESTAMP => Landmark::First,
        LATEST_TIMESTAMP => Landmark::End,
        millis => Landmark::Time(millis),
    }
}

//! The conversation with one partition's feed: its demands, and their answers.

use std::collections::BTreeMap;
use std::task::Waker;
use std::time::Instant;

use klamm_chunk::{Offset, TopicPartition};
use klamm_cluster::Address;

use super::origin::{Origin, landmark};
use super::partition::{Partition, Phase, Want};
use super::topics::Key;
use super::{Fetcher, Step};
use crate::feed::{Demand, Landmark, Preference, Supply};

/// One partition, for as long as it stays assigned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FeedId(pub(super) Key, pub(super) u64);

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
        let has_left = !is_fed && (partition.probed || !feed.may_return);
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
            _ if (is_done || has_left || feed.is_in_the_way) && !feed.is_resting => Demand::Rest,
            _ => {
                feed.serving = None;
                feed.waker.register(waker);
                return Step::Wait(if let Want::Later(at) = need { Some(at) } else { None });
            }
        };
        (feed.is_resting, feed.is_in_the_way) = (demand == Demand::Rest, false);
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

    /// Has the feeds whose records nobody is about to read give up what they have read ahead.
    pub(super) fn dismiss_idle_feeds(&mut self) {
        let idle = self.partitions.values_mut().filter(|it| it.depth() == 0);
        for feed in idle.filter_map(|it| it.feed.as_mut()).filter(|it| it.serving.is_none()) {
            feed.is_in_the_way = true;
            feed.waker.wake();
        }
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

fn fed(
    partitions: &mut BTreeMap<Key, Box<Partition>>,
    FeedId(key, serial): FeedId,
) -> Option<&mut Partition> {
    let partition = partitions.get_mut(&key)?;
    partition.feed.as_ref().is_some_and(|feed| feed.serial == serial).then_some(partition)
}

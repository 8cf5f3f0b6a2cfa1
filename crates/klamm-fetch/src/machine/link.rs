//! What is known of each broker that is read from, and which partitions it serves.

use std::time::Instant;

use klamm_chunk::BrokerId;
use klamm_cluster::Address;
use klamm_cluster::shared::throttled_until;
use klamm_protocol::{ApiVersion, Request};

use super::fetch::{Draft, Limits};
use super::lineup::Lineup;
use super::member::Member;
use super::pace::Pace;
use super::partition::{Partition, Want};
use super::rota::Rota;
use super::session::Session;
use super::topics::Key;
use super::{Fetcher, Sleeper};

/// With one reply being read and one behind it, the reader is busy while the next is fetched.
const MAX_QUEUED_FRAMES: usize = 2;
/// The fault of a partition that was asked for and not answered.
pub(super) const LEFT_OUT: &str = "the broker's reply left it out";

/// One broker at one address. If the address changes, or the broker falls out of use, the id dies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId {
    broker: BrokerId,
    serial: u64,
}

impl LinkId {
    /// The broker.
    pub fn broker(self) -> BrokerId {
        self.broker
    }
}

#[derive(Debug)]
pub(super) struct Link {
    pub(super) id: LinkId,
    pub(super) address: Address,
    /// The partitions that are read from here, in order.
    pub(super) keys: Vec<Key>,
    pub(super) waker: Sleeper,
    pub(super) in_flight: Option<(Kind, ApiVersion)>,
    /// The partitions of the request in flight, in order of their keys.
    pub(super) asked: Vec<Member>,
    pub(super) session: Session,
    pub(super) draft: Draft,
    /// Those of the last fetch.
    pub(super) limits: Limits,
    pub(super) pace: Pace,
    pub(super) rota: Rota,
    pub(super) lineup: Lineup,
    /// Replies in the inbox.
    pub(super) queued_frames: usize,
    /// Whether a reply is left in the socket for want of budget.
    pub(super) awaits_memory: bool,
    pub(super) not_before: Option<Instant>,
    pub(super) failures: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Lookup,
    Validation,
    Fetch,
}

impl Fetcher {
    /// Returns whether it is news.
    pub(super) fn set_address(&mut self, broker: BrokerId, address: Address) -> bool {
        let news = self.addresses.get(&broker) != Some(&address);
        if news {
            self.addresses.insert(broker, address);
            self.context.reroute();
        }
        news
    }

    /// Makes the links match the partitions' routes.
    pub(super) fn settle_routes(&mut self) {
        if self.closed || !std::mem::take(&mut self.context.routes_changed) {
            return;
        }
        self.links.retain(|broker, link| {
            link.keys.clear();
            link.waker.wake();
            self.addresses.get(broker) == Some(&link.address)
        });
        for (key, partition) in &self.partitions {
            let Some(broker) = partition.route.source() else { continue };
            let Some(address) = self.addresses.get(&broker) else { continue };
            let new =
                || Link::new(LinkId { broker, serial: self.context.serial() }, address.clone());
            self.links.entry(broker).or_insert_with(new).keys.push(*key);
        }
        self.links.retain(|_, link| !link.keys.is_empty());
        // So that a request with more partitions than any before it does not allocate.
        for link in self.links.values_mut() {
            let count = link.keys.len();
            link.asked.reserve(count.saturating_sub(link.asked.len()));
            link.session.reserve(count);
            link.draft.reserve(count);
            link.rota.restart(count);
        }
    }
}

impl Link {
    fn new(id: LinkId, address: Address) -> Self {
        Self {
            id,
            address,
            keys: Vec::new(),
            waker: Sleeper::default(),
            in_flight: None,
            asked: Vec::new(),
            session: Session::default(),
            draft: Draft::default(),
            limits: Limits::default(),
            pace: Pace::default(),
            rota: Rota::default(),
            lineup: Lineup::default(),
            queued_frames: 0,
            awaits_memory: false,
            not_before: None,
            failures: 0,
        }
    }

    /// What the partition wants, given the replies that are already queued from here.
    pub(super) fn want(&self, partition: &Partition, now: Instant) -> Want {
        match partition.want(now) {
            Want::Fetch if !self.admits(partition) => Want::Held,
            want => want,
        }
    }

    /// Whether the partition's reader has room for another reply from here.
    pub(super) fn admits(&self, partition: &Partition) -> bool {
        partition.stream.is_some() || self.admits_all()
    }

    pub(super) fn admits_all(&self) -> bool {
        self.queued_frames < MAX_QUEUED_FRAMES
    }

    /// The place in `asked` of a partition of the request in flight.
    pub(super) fn place_of(&self, key: Key) -> Option<usize> {
        self.asked.binary_search_by_key(&key, |member| member.key).ok()
    }

    /// Whether the partition is still as it was when `member` was asked for.
    pub(super) fn is_current(&self, member: &Member, partition: &Partition) -> bool {
        (member.ticket, member.offset) == (partition.ticket, partition.fetched)
            && partition.route.source() == Some(self.id.broker)
    }

    /// Sits out a throttle, unless the broker already held the reply back for it (KIP-219).
    pub(super) fn throttle<R: Request>(&mut self, version: ApiVersion, millis: i32, now: Instant) {
        if millis > 0 {
            self.pace.note_throttle(now);
        }
        if millis > 0 && R::throttles_on_client(version) {
            tracing::debug!("broker {} throttles this client for {millis} ms", self.address);
            self.not_before = Some(throttled_until(now, millis));
        }
    }
}

//! One broker's connection: when to make it, and what to send on it.

use std::collections::VecDeque;
use std::task::Waker;
use std::time::Instant;

use klamm_cluster::{Address, Outbox};
use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::{ApiVersion, BrokerId, LeaderEpoch};

use super::batch::{BatchId, Stage};
use super::topic::Key;
use super::{Machine, Shipment, Step, earlier};

/// Kafka 0.11, the only release without this Produce, remembers just one of a producer's batches.
const REMEMBERS_FIVE_FROM: ApiVersion = 4;

/// A link's place in the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LinkId(pub(super) usize);

/// What a connected link is to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Pack and send the shipment.
    Send,
    /// Close the connection, as the broker has another address now.
    HangUp,
}

#[derive(Debug)]
pub(super) struct Link {
    pub(super) broker: BrokerId,
    pub(super) address: Address,
    pub(super) has_task: bool,
    /// Whether the address has changed since the connection was made.
    pub(super) has_moved: bool,
    pub(super) version: ApiVersion,
    /// The partitions that it leads and that have batches, or had at the last look.
    pub(super) listed: Vec<Key>,
    /// The requests in flight, oldest first, each sorted by partition.
    pub(super) requests: VecDeque<Vec<Flight>>,
    pub(super) spare_requests: Vec<Vec<Flight>>,
    /// The end of a backoff or of a throttle.
    pub(super) quiet_until: Option<Instant>,
    pub(super) failures: u32,
    /// Its task, if that could use a batch now, and the time at which it looks anyway.
    pub(super) waiting: Option<(Waker, Option<Instant>)>,
}

/// A batch in a request.
#[derive(Debug, Clone, Copy)]
pub(super) struct Flight {
    pub(super) key: Key,
    pub(super) batch: BatchId,
    /// The leader that it was sent to.
    pub(super) leader: LinkId,
    pub(super) leader_epoch: Option<LeaderEpoch>,
    pub(super) is_answered: bool,
}

/// How soon a partition's next batch goes. Most pressing last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Readiness {
    Blocked(Option<Instant>),
    /// It lingers until then, unless another one that has lingered takes it along.
    Lingering(usize, Instant),
    Closed(usize),
    Overdue(usize),
}

impl Link {
    pub(super) fn new(broker: BrokerId, address: Address) -> Self {
        Self {
            broker,
            address,
            has_task: false,
            has_moved: false,
            version: 0,
            listed: Vec::new(),
            requests: VecDeque::new(),
            spare_requests: Vec::new(),
            quiet_until: None,
            failures: 0,
            waiting: None,
        }
    }
}

impl Machine {
    /// The address to dial, once there is something to send.
    pub fn poll_connect(&mut self, id: LinkId, waker: &Waker, now: Instant) -> Step<Address> {
        if self.is_stopped() {
            return Step::Closed;
        }
        self.drop_empty_partitions(id);
        let link = &mut self.links[id.0];
        if link.listed.is_empty() {
            link.waiting = Some((waker.clone(), None));
            return Step::Wait(None);
        }
        if let Some(until) = link.quiet_until.filter(|until| now < *until) {
            return Step::Wait(Some(until));
        }
        link.has_moved = false;
        Step::Ready(link.address.clone())
    }

    /// The connection is open, to a broker with these versions.
    pub fn handle_connected(
        &mut self,
        id: LinkId,
        outbox: &Outbox,
    ) -> Result<(), klamm_cluster::Error> {
        let link = &mut self.links[id.0];
        let version = outbox.version::<ProduceRequest>(self.plan.versions);
        link.version = version.map_err(|error| error.at(&link.address))?;
        Ok(())
    }

    /// Fills `shipment` with the next request. Pack it and call
    /// [`handle_packed`](Self::handle_packed) before anything else about this link.
    ///
    /// A link with all its requests in flight is not woken: ask again after each reply.
    pub fn poll_request(
        &mut self,
        id: LinkId,
        shipment: &mut Shipment,
        waker: &Waker,
        now: Instant,
    ) -> Step<Order> {
        if self.is_stopped() {
            return Step::Closed;
        }
        let link = &mut self.links[id.0];
        link.waiting = None;
        if link.has_moved && link.requests.is_empty() {
            return Step::Ready(Order::HangUp);
        }
        if link.has_moved || link.requests.len() >= self.plan.max_in_flight {
            return Step::Wait(None);
        }
        if let Some(until) = link.quiet_until.filter(|until| now < *until) {
            return Step::Wait(Some(until));
        }
        self.drop_empty_partitions(id);
        let (mut deadline, mut has_closed, mut has_overdue) = (None, false, false);
        for at in 0..self.links[id.0].listed.len() {
            match self.readiness(id, self.links[id.0].listed[at], now) {
                Readiness::Blocked(until) => deadline = earlier(deadline, until),
                Readiness::Lingering(_, until) => deadline = earlier(deadline, Some(until)),
                Readiness::Closed(_) => has_closed = true,
                Readiness::Overdue(_) => has_overdue = true,
            }
        }
        if (has_closed || has_overdue) && self.load(id, has_overdue, shipment, now) {
            return Step::Ready(Order::Send);
        }
        self.links[id.0].waiting = Some((waker.clone(), deadline));
        Step::Wait(deadline)
    }

    /// Takes back the buffers of a shipment.
    pub fn handle_packed(&mut self, shipment: &mut Shipment) {
        self.books.request_bytes += shipment.packed_bytes();
        for (key, id, buffer) in shipment.unload() {
            // The producer may have stopped meanwhile.
            if let Some(at) = self.topics[key].position(id) {
                self.topics[key].queue[at].buffer = Some(buffer);
            }
        }
    }

    /// Has the partition's leader look at it by `due`, or at once.
    pub(super) fn offer(&mut self, key: Key, due: Option<Instant>) {
        let partition = &mut self.topics[key];
        if partition.queue.is_empty() {
            return;
        }
        let Some(id) = partition.leader else { return self.want_metadata(key.topic) };
        let link = &mut self.links[id.0];
        if !std::mem::replace(&mut partition.is_listed, true) {
            link.listed.push(key);
        }
        let is_too_late = |looks_at| !matches!((looks_at, due), (Some(it), Some(due)) if it <= due);
        self.books.wakes.extend(link.waiting.take_if(|it| is_too_late(it.1)).map(|it| it.0));
        if !link.has_task {
            self.wake_supervisor();
        }
    }

    /// Ends the lingering of every batch so far.
    pub(super) fn hurry(&mut self) {
        if std::mem::replace(&mut self.hurry_before, self.next_batch) != self.next_batch {
            self.wake_links();
        }
    }

    pub(super) fn wake_links(&mut self) {
        let busy = self.links.iter_mut().filter(|link| !link.listed.is_empty());
        self.books.wakes.extend(busy.filter_map(|link| Some(link.waiting.take()?.0)));
    }

    pub(super) fn drop_empty_partitions(&mut self, id: LinkId) {
        self.links[id.0].listed.retain(|&key| {
            let partition = &mut self.topics[key];
            partition.is_listed = !partition.queue.is_empty();
            partition.is_listed
        });
    }

    fn readiness(&mut self, id: LinkId, key: Key, now: Instant) -> Readiness {
        let (plan, partition) = (&self.plan, &mut self.topics[key]);
        let is_safe = self.links[id.0].version >= REMEMBERS_FIVE_FROM
            && partition.sequence.is_known_to_leader(now);
        let may_pipeline = if plan.is_idempotent { is_safe } else { plan.may_overtake };
        let Some(at) = partition.next_to_send(id, may_pipeline) else {
            return Readiness::Blocked(None);
        };
        if let Some(until) = partition.retry_at.filter(|until| now < *until) {
            return Readiness::Blocked(Some(until));
        }
        if plan.is_idempotent && !partition.can_number(at, &mut self.identities) {
            if self.identities.fresh.is_none() {
                self.wake_supervisor();
            }
            return Readiness::Blocked(None);
        }
        let batch = &partition.queue[at];
        let due = batch.started + plan.settings.linger;
        match batch.stage {
            Stage::Open if now < due && batch.id >= self.hurry_before => {
                Readiness::Lingering(at, due)
            }
            Stage::Open => Readiness::Overdue(at),
            _ => Readiness::Closed(at),
        }
    }

    /// Takes one batch from each partition that has one, as far as the request has room. A batch that
    /// is merely full leaves the others to fill up too.
    fn load(&mut self, id: LinkId, takes_all: bool, shipment: &mut Shipment, now: Instant) -> bool {
        let mut flights = self.links[id.0].spare_requests.pop().unwrap_or_default();
        let mut room = self.plan.settings.max_request_bytes;
        shipment.begin(&self.plan, self.links[id.0].version);
        for place in 0..self.links[id.0].listed.len() {
            let key = self.links[id.0].listed[place];
            let at = match self.readiness(id, key, now) {
                Readiness::Closed(at) | Readiness::Overdue(at) => at,
                Readiness::Lingering(at, _) if takes_all => at,
                _ => continue,
            };
            let topic = &mut self.topics[key.topic];
            let partition = &mut topic.partitions[key.partition];
            let Some(left) = room.checked_sub(partition.queue[at].len()) else {
                // This one goes first next time.
                self.links[id.0].listed.rotate_left(place);
                break;
            };
            room = left;
            if partition.queue[at].stage == Stage::Open {
                // A sender that waits for memory may now need less.
                self.books.changed = true;
                topic.usual_len = partition.queue[at].len();
            }
            partition.number(at);
            partition.take_off(at, id);
            let (batch, leader_epoch) = (&mut partition.queue[at], partition.leader_epoch);
            self.books.retries += u64::from(batch.is_repeat);
            flights.push(Flight {
                key,
                batch: batch.id,
                leader: id,
                leader_epoch,
                is_answered: false,
            });
            shipment.add(key, &topic.name, partition.id, batch);
        }
        if flights.is_empty() {
            return false;
        }
        flights.sort_unstable_by_key(|flight| flight.key);
        self.books.batches += flights.len() as u64;
        self.books.requests += 1;
        self.links[id.0].requests.push_back(flights);
        true
    }
}

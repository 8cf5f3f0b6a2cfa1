//! What the client may and may not do, judged from the logs and from what brokers have told it.

mod cursor;
mod events;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use klamm_chunk::Generation;
use klamm_fetch::machine::Fetcher;
use klamm_fetch::{Error, Offset, Start, Stop};

use self::cursor::Cursor;
use super::cluster::{Cluster, Partition, Slot};
use super::setup::Setup;

/// Backoffs allow a few dozen requests a second that bring nothing. A loop makes about 500.
const MAX_IDLE_REQUESTS_A_SECOND: usize = 150;

pub(super) struct Oracle {
    /// All requests and attempts to connect so far.
    pub(super) requests: usize,
    setup: Setup,
    cursors: BTreeMap<Slot, Cursor>,
    ever_assigned: BTreeSet<Slot>,
    /// For each wholly assigned topic, the index from which partitions are new.
    followed: BTreeMap<usize, usize>,
    /// The offset that each run has reached, which is all that holds once replies are mangled.
    reached: BTreeMap<Generation, Offset>,
    lenient: bool,
    last_chunk_at: Instant,
    idle_requests: usize,
    idle_since: Instant,
}

impl Oracle {
    pub(super) fn new(setup: &Setup, now: Instant) -> Self {
        Self {
            requests: 0,
            setup: setup.clone(),
            cursors: BTreeMap::new(),
            ever_assigned: BTreeSet::new(),
            followed: BTreeMap::new(),
            reached: BTreeMap::new(),
            lenient: false,
            last_chunk_at: now,
            idle_requests: 0,
            idle_since: now,
        }
    }

    /// The client is being lied to, so the logs no longer say what it should do.
    pub(super) fn lose_faith(&mut self) {
        self.lenient = true;
    }

    pub(super) fn is_lenient(&self) -> bool {
        self.lenient
    }

    pub(super) fn cursor(&self, slot: Slot) -> Option<&Cursor> {
        self.cursors.get(&slot)
    }

    pub(super) fn expect_ok(&self, result: Result<(), Error>) {
        assert!(self.lenient || result.is_ok(), "{result:?}");
    }

    pub(super) fn assign(&mut self, slot: Slot, start: Start, stop: Stop, cluster: &Cluster) {
        let partition = &cluster.partitions[slot];
        let cursor = self.cursors.entry(slot).or_default();
        cursor.set_stop(stop, partition);
        cursor.seek(start, partition);
        self.ever_assigned.insert(slot);
    }

    pub(super) fn follow(&mut self, topic: usize, from: Option<usize>) {
        self.followed.remove(&topic);
        self.followed.extend(from.map(|from| (topic, from)));
    }

    pub(super) fn unassign(&mut self, slot: Slot, cluster: &Cluster) {
        self.cursors.remove(&slot);
        let topic = cluster.partitions[slot].topic;
        if cluster.slots_of(topic).all(|slot| !self.cursors.contains_key(&slot)) {
            self.follow(topic, None);
        }
    }

    pub(super) fn seek(&mut self, slot: Slot, start: Start, cluster: &Cluster) {
        self.cursors.entry(slot).and_modify(|it| it.seek(start, &cluster.partitions[slot]));
    }

    pub(super) fn set_paused(&mut self, slot: Slot, paused: bool) {
        self.cursors.entry(slot).and_modify(|cursor| cursor.paused = paused);
    }

    pub(super) fn set_stream(&mut self, slot: Slot, has_stream: bool) {
        self.cursors.entry(slot).and_modify(|cursor| cursor.has_stream = has_stream);
    }

    /// Takes in the partitions that the client has started by itself. Returns whether there are any.
    pub(super) fn see_added_partitions(&mut self, fetcher: &Fetcher, cluster: &Cluster) -> bool {
        let before = self.cursors.len();
        for slot in 0..cluster.partitions.len() {
            let partition = &cluster.partitions[slot];
            if self.cursors.contains_key(&slot) || fetcher.status(&partition.name).is_none() {
                continue;
            }
            assert!(self.lenient || self.is_new(partition), "{} is not wanted", partition.name);
            self.follow(partition.topic, Some(partition.name.partition().0 as usize + 1));
            self.assign(slot, Start::Beginning, Stop::Never, cluster);
        }
        self.cursors.len() > before
    }

    /// Checks each start that has just been looked up.
    pub(super) fn see_lookups(&mut self, fetcher: &Fetcher, cluster: &Cluster) {
        let looking = self.cursors.iter_mut().filter(|(_, cursor)| cursor.is_looking());
        for (slot, cursor) in looking.filter(|_| !self.lenient) {
            let partition = &cluster.partitions[*slot];
            if let Some(position) = fetcher.status(&partition.name).and_then(|it| it.position) {
                cursor.locate(position.0, partition);
            }
        }
    }

    /// Something has happened that gives the client cause for requests.
    pub(super) fn see_activity(&mut self) {
        self.idle_requests = 0;
    }

    pub(super) fn count_request(&mut self, now: Instant) {
        if now >= self.idle_since + Duration::from_secs(1) {
            (self.idle_since, self.idle_requests) = (now, 0);
        }
        self.requests += 1;
        self.idle_requests += 1;
        assert!(self.lenient || self.idle_requests <= MAX_IDLE_REQUESTS_A_SECOND, "a loop spins");
    }

    /// `fetched` are the partitions that the request makes a broker read.
    pub(super) fn check_request(&self, fetched: &[Slot], throttled: bool, cluster: &Cluster) {
        if self.lenient {
            return;
        }
        assert!(!throttled, "a request in spite of a throttle");
        for slot in fetched {
            let (cursor, partition) = (self.cursor(*slot), &cluster.partitions[*slot]);
            let wanted = cursor.is_some_and(|cursor| !cursor.paused && !cursor.finished);
            assert!(wanted, "a fetch of {}, which is {cursor:?}", partition.name);
            let fair = partition.told.passed_over <= 3 * self.cursors.len() + 3;
            assert!(fair, "{} starves", partition.name);
        }
    }

    /// `stream` is the reader's partition, unless it is the client's own.
    pub(super) fn check_done(&self, stream: Option<Slot>) {
        let mut own = self.cursors.iter().filter(|(slot, _)| stream.is_none_or(|it| it == **slot));
        assert!(self.lenient || own.all(|(_, cursor)| cursor.finished), "done too soon");
    }

    pub(super) fn check_followed(&self, cluster: &Cluster) {
        for (slot, partition) in cluster.partitions.iter().enumerate() {
            let missed = self.is_new(partition) && !self.ever_assigned.contains(&slot);
            assert!(!missed, "{} is new, but is not read", partition.name);
        }
    }

    /// Whether the application has had all that it is owed of the partition.
    pub(super) fn is_settled(&self, slot: Slot, cluster: &Cluster) -> bool {
        self.cursors[&slot].is_settled(&cluster.partitions[slot])
    }

    fn is_new(&self, partition: &Partition) -> bool {
        let index = partition.name.partition().0 as usize;
        self.followed.get(&partition.topic).is_some_and(|from| index >= *from)
    }
}

//! A model of a Kafka cluster, which answers at once and leaves all timing to its caller.

mod entry;
mod fetch;
mod history;
mod log;
mod metadata;
mod offsets;
mod session;
mod trick;

use std::collections::BTreeSet;

use klamm_cluster::Address;
use klamm_fetch::TopicPartition;
use klamm_protocol::metadata::MetadataResponse;
use klamm_protocol::{
    ApiVersion, BrokerId, ErrorCode, LeaderEpoch, PartitionId, Request, Uuid, encode_response,
};
use klamm_records::Compressor;

pub(super) use self::entry::{Entry, Flaw};
pub(super) use self::fetch::Fetch;
pub(super) use self::log::Log;
use self::session::Session;
pub(super) use self::trick::Trick;
use self::trick::Tricks;
use super::setup::Setup;
use crate::dice::Dice;

pub(super) const TOPICS: [&str; 3] = ["a", "b", "c"];

/// A place in [`Cluster::partitions`].
pub(super) type Slot = usize;

pub(super) struct Cluster {
    pub(super) brokers: Vec<Broker>,
    pub(super) topics: Vec<Topic>,
    pub(super) partitions: Vec<Partition>,
    pub(super) tricks: Tricks,
    setup: Setup,
    /// The cluster as it has been, for brokers that are out of date.
    views: Vec<MetadataResponse>,
    /// Whether any metadata has lacked epochs, so that the client may not know one.
    hid_epochs: bool,
    compressor: Compressor,
    serial: i32,
    dice: Dice,
}

pub(super) struct Broker {
    pub(super) up: bool,
    /// Connections from before the last stop are dead.
    pub(super) stops: u32,
    port: u16,
    sessions: Vec<Session>,
}

#[derive(Default)]
pub(super) struct Topic {
    pub(super) deletions: u8,
    deleted: bool,
}

pub(super) struct Partition {
    pub(super) name: TopicPartition,
    pub(super) topic: usize,
    /// Every log that it has had, the present one last.
    pub(super) logs: Vec<Log>,
    pub(super) told: Told,
    pub(super) leader: Option<usize>,
    /// The replica in the client's rack.
    follower: Option<usize>,
    /// Where the follower is stuck, if it is.
    follower_end: Option<i64>,
}

/// What brokers have told the client of a partition, which is what justifies its moves.
#[derive(Default)]
pub(super) struct Told {
    /// Each ListOffsets answer: the timestamp asked for, and the offset.
    pub(super) lookups: Vec<(i64, Option<i64>)>,
    /// The offsets that a leader called out of range.
    pub(super) out_of_range: Vec<i64>,
    /// Each end of the log that a fetch has met, or its own offset where that lay past the end.
    pub(super) ends: BTreeSet<i64>,
    /// Whether it was read when the client had no way to notice a truncation.
    pub(super) unfenced: bool,
    /// The replies in a row that had no room for its records.
    pub(super) passed_over: usize,
}

/// A reply as it leaves the broker.
pub(super) struct Reply {
    pub(super) frame: Vec<u8>,
    /// Whether it stands for one that is over the client's limit.
    pub(super) oversize: bool,
    /// How long the client must now keep quiet.
    pub(super) throttle_ms: i32,
}

impl Cluster {
    pub(super) fn new(setup: &Setup, dice: &mut Dice) -> Self {
        let broker = |id| Broker { up: true, stops: 0, port: 9000 + id, sessions: Vec::new() };
        let mut cluster = Self {
            brokers: (0..=dice.below(3) as u16).map(broker).collect(),
            topics: (0..=dice.below(TOPICS.len())).map(|_| Topic::default()).collect(),
            partitions: Vec::new(),
            tricks: Tricks::default(),
            setup: setup.clone(),
            views: Vec::new(),
            hid_epochs: false,
            compressor: Compressor::new(),
            serial: 0,
            dice: dice.fork(),
        };
        for topic in 0..cluster.topics.len() {
            (0..=dice.below(2)).for_each(|_| _ = cluster.add_partition(topic));
        }
        cluster.views.push(cluster.view());
        cluster
    }

    /// The broker that accepts connections at `address`.
    pub(super) fn listener(&self, address: &Address) -> Option<usize> {
        self.brokers.iter().position(|broker| broker.up && broker.port == address.port())
    }

    pub(super) fn slot(&self, topic: &str, index: PartitionId) -> Option<Slot> {
        let is_it = |it: &Partition| it.name.partition() == index && it.name.topic() == topic;
        self.partitions.iter().position(is_it)
    }

    pub(super) fn slots_of(&self, topic: usize) -> impl Iterator<Item = Slot> {
        (0..self.partitions.len()).filter(move |slot| self.partitions[*slot].topic == topic)
    }

    fn add_partition(&mut self, topic: usize) -> Slot {
        let name = TopicPartition::new(TOPICS[topic], self.slots_of(topic).count() as i32);
        let (logs, told) = (vec![Log::new(self.topics[topic].deletions)], Told::default());
        let (leader, follower, follower_end) = (None, None, None);
        self.partitions.push(Partition { name, topic, logs, told, leader, follower, follower_end });
        self.elect(self.partitions.len() - 1);
        self.partitions.len() - 1
    }

    fn topic_id(&self, topic: usize) -> Uuid {
        let mut id = [0xa5; 16];
        id[..2].copy_from_slice(&[topic as u8, self.topics[topic].deletions]);
        Uuid(id)
    }

    /// The checks that come before any read. Only a fetch may go to a follower.
    fn admit(
        &self,
        slot: Option<Slot>,
        broker: usize,
        epoch: LeaderEpoch,
        follower_will_do: bool,
    ) -> Result<Slot, ErrorCode> {
        let exists = |slot: &Slot| !self.topics[self.partitions[*slot].topic].deleted;
        let slot = slot.filter(exists).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)?;
        let partition = &self.partitions[slot];
        let serves = partition.leader == Some(broker)
            || follower_will_do && partition.follower == Some(broker);
        match epoch.known() {
            Some(epoch) if epoch < partition.log().epoch() => Err(ErrorCode::FENCED_LEADER_EPOCH),
            Some(epoch) if epoch > partition.log().epoch() => Err(ErrorCode::UNKNOWN_LEADER_EPOCH),
            _ if !serves => Err(ErrorCode::NOT_LEADER_OR_FOLLOWER),
            _ => self.tricks.error_for(slot).map_or(Ok(slot), Err),
        }
    }
}

impl Partition {
    pub(super) fn log(&self) -> &Log {
        &self.logs[self.logs.len() - 1]
    }

    fn log_mut(&mut self) -> &mut Log {
        self.logs.last_mut().expect("a partition starts with a log")
    }
}

impl Reply {
    fn new<R: Request>(version: ApiVersion, response: &R::Response<'_>, throttle_ms: i32) -> Self {
        let mut frame = Vec::new();
        encode_response::<R>(&mut frame, version, 1, response).unwrap();
        frame.drain(..4);
        let throttle_ms = if R::throttles_on_client(version) { throttle_ms } else { 0 };
        Self { frame, oversize: false, throttle_ms }
    }
}

fn broker_id(broker: Option<usize>) -> BrokerId {
    broker.map_or(BrokerId::NONE, |broker| BrokerId(broker as i32))
}

//! What the brokers know and how they answer. Bytes and the time come in as arguments: nothing in
//! here touches a socket or reads a clock.

mod api;
mod configs;
mod journal;
mod log;
mod placement;
mod script;
mod sessions;
mod topics;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

pub(crate) use api::{HeldRequest, Incoming, Outcome, Waiting, WaitingFetch};
use klamm_protocol::metadata::MetadataResponse;
use klamm_protocol::{ApiKey, BrokerId, ErrorCode, LeaderEpoch, Uuid, VersionRange};
use klamm_records::Magic;
pub(crate) use script::{Delivery, Effect, Gate, Trigger};

use self::configs::Configs;
use self::journal::Journal;
use self::placement::Placement;
use self::script::Script;
use self::sessions::Sessions;
use self::topics::{Partition, Topic, Topics};
use crate::coordinator::{self, Coordinator};

const HOST: &str = "127.0.0.1";

/// The whole cluster. The brokers share one copy of each log, so replicas never lag.
pub(crate) struct State {
    pub(crate) settings: Settings,
    pub(crate) brokers: Vec<Broker>,
    pub(crate) topics: Topics,
    /// The groups of all brokers. `placement` says whose each one is.
    pub(crate) groups: Coordinator,
    pub(crate) placement: Placement,
    pub(crate) script: Script,
    pub(crate) journal: Journal,
    /// How many have been given out.
    producer_ids: i64,
}

/// What is fixed when the cluster starts. `ClusterBuilder` explains each.
#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) versions: BTreeMap<ApiKey, VersionRange>,
    pub(crate) replicated: bool,
    pub(crate) auto_create_topics: bool,
    pub(crate) default_partitions: usize,
    pub(crate) session_slots: usize,
    pub(crate) request_log: usize,
    pub(crate) initial_rebalance_delay: Duration,
    pub(crate) session_timeouts: Option<RangeInclusive<Duration>>,
}

impl Settings {
    /// Record batches came with Fetch v4.
    pub(crate) fn newest_magic(&self) -> Magic {
        if self.reaches(ApiKey::FETCH, 4) { Magic::V2 } else { Magic::V1 }
    }

    /// What changed without a version of its own goes by the nearest release that has one.
    fn for_groups(&self) -> coordinator::Settings {
        let mut session_timeouts = coordinator::Settings::default().session_timeouts;
        if !self.reaches(ApiKey::JOIN_GROUP, 5) {
            session_timeouts = *session_timeouts.start()..=Duration::from_secs(5 * 60);
        }
        coordinator::Settings {
            initial_rebalance_delay: self.initial_rebalance_delay,
            session_timeouts: self.session_timeouts.clone().unwrap_or(session_timeouts),
            refuses_heartbeats_before_sync: !self.reaches(ApiKey::HEARTBEAT, 4),
        }
    }

    /// Whether the brokers are new enough to have a version.
    fn reaches(&self, api: ApiKey, version: i16) -> bool {
        self.versions.get(&api).is_some_and(|versions| versions.max >= version)
    }
}

pub(crate) struct Broker {
    pub(crate) id: BrokerId,
    rack: Option<String>,
    port: u16,
    running: bool,
    pub(crate) configs: Configs,
    pub(crate) sessions: Sessions,
    pub(crate) frozen_metadata: Option<MetadataResponse>,
}

impl Broker {
    pub(crate) fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.port).into()
    }
}

impl State {
    pub(crate) fn new(settings: Settings, racks: Vec<Option<String>>) -> Self {
        let broker = |(id, rack)| Broker {
            id: BrokerId(id),
            rack,
            port: 0,
            running: false,
            configs: Configs::default(),
            sessions: Sessions::new(BrokerId(id), settings.session_slots),
            frozen_metadata: None,
        };
        Self {
            groups: Coordinator::new(settings.for_groups()),
            placement: Placement::new(racks.len()),
            brokers: (1..).zip(racks).map(broker).collect(),
            topics: Topics::default(),
            script: Script::default(),
            journal: Journal::new(settings.request_log),
            producer_ids: 0,
            settings,
        }
    }

    #[track_caller]
    pub(crate) fn broker(&self, id: BrokerId) -> &Broker {
        &self.brokers[self.broker_index(id)]
    }

    #[track_caller]
    pub(crate) fn broker_mut(&mut self, id: BrokerId) -> &mut Broker {
        let index = self.broker_index(id);
        &mut self.brokers[index]
    }

    pub(crate) fn start_broker(&mut self, id: BrokerId, port: u16, now: Instant) {
        let broker = self.broker_mut(id);
        (broker.port, broker.running) = (port, true);
        for partition in self.topics.partitions_mut().filter(|partition| partition.leader == id) {
            partition.elect(id);
        }
        for group in self.groups_of(id) {
            self.groups.load(&group, now);
        }
    }

    pub(crate) fn stop_broker(&mut self, id: BrokerId) {
        let broker = self.broker_mut(id);
        broker.running = false;
        broker.sessions.clear();
        for group in self.groups_of(id) {
            self.groups.unload(&group);
        }
    }

    #[track_caller]
    pub(crate) fn create_topic(&mut self, name: &str, partitions: usize) -> Uuid {
        let id = self.topics.create(name);
        self.add_partitions(name, partitions);
        id
    }

    #[track_caller]
    pub(crate) fn delete_topic(&mut self, name: &str) -> Topic {
        let topic = self.topics.remove(name);
        self.groups.forget_topic(name);
        topic
    }

    #[track_caller]
    pub(crate) fn add_partitions(&mut self, name: &str, count: usize) {
        let partitions = &mut self.topics.topic_mut(name).partitions;
        let leaders = self.brokers.iter().cycle().skip(partitions.len()).take(count);
        partitions.extend(leaders.map(|leader| Partition::new(leader.id)));
    }

    #[track_caller]
    fn broker_index(&self, id: BrokerId) -> usize {
        match self.brokers.iter().position(|broker| broker.id == id) {
            Some(index) => index,
            None => panic!("there is no broker {id}: the ids are 1 to {}", self.brokers.len()),
        }
    }

    /// The partition's leader, unless that is down.
    fn live_leader(&self, partition: &Partition) -> Option<&Broker> {
        Some(self.broker(partition.leader)).filter(|leader| leader.running)
    }

    /// Whether `broker` may serve a client that believes in `epoch`, checked in Kafka's order.
    fn check_leader(
        &self,
        partition: &Partition,
        broker: BrokerId,
        epoch: LeaderEpoch,
        followers_may_serve: bool,
    ) -> Result<(), ErrorCode> {
        let leads = partition.leader == broker;
        let current = partition.log.epochs().current();
        match epoch.known() {
            _ if !leads && !self.settings.replicated => Err(ErrorCode::NOT_LEADER_OR_FOLLOWER),
            Some(epoch) if epoch < current => Err(ErrorCode::FENCED_LEADER_EPOCH),
            Some(epoch) if epoch > current => Err(ErrorCode::UNKNOWN_LEADER_EPOCH),
            _ if !leads && !followers_may_serve => Err(ErrorCode::NOT_LEADER_OR_FOLLOWER),
            _ => Ok(()),
        }
    }
}

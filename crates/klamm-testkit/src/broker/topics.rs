//! Topics and their partitions.

use std::collections::BTreeMap;
use std::sync::Arc;

use klamm_protocol::{BrokerId, ErrorCode, LeaderEpoch, PartitionId, Uuid};

use super::configs::Configs;
use super::log::Log;

#[derive(Default)]
pub(crate) struct Topics {
    by_name: BTreeMap<Arc<str>, Topic>,
    created: u128,
}

pub(crate) struct Topic {
    pub(crate) name: Arc<str>,
    pub(crate) id: Uuid,
    pub(crate) configs: Configs,
    pub(crate) partitions: Vec<Partition>,
}

pub(crate) struct Partition {
    pub(crate) leader: BrokerId,
    pub(crate) log: Log,
}

/// Look-ups for requests, which may name anything.
impl Topics {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Topic> {
        self.by_name.values()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Topic> {
        self.by_name.get(name)
    }

    pub(super) fn get_by_id(&self, id: Uuid) -> Option<&Topic> {
        self.iter().find(|topic| topic.id == id)
    }

    pub(crate) fn partition(&self, name: &str, id: PartitionId) -> Result<&Partition, ErrorCode> {
        self.get(name).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)?.partition(id)
    }
}

/// Changes for the test, which panic if it names the wrong thing.
impl Topics {
    #[track_caller]
    pub(super) fn create(&mut self, name: &str) -> Uuid {
        assert!(self.get(name).is_none(), "the topic {name} exists already");
        self.created += 1;
        // An odd factor gives ids that look random but never repeat, and are the same in each run.
        let id = self.created.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        let topic = Topic {
            name: name.into(),
            id: Uuid(id.to_be_bytes()),
            configs: Configs::default(),
            partitions: Vec::new(),
        };
        self.by_name.entry(Arc::clone(&topic.name)).or_insert(topic).id
    }

    #[track_caller]
    pub(super) fn remove(&mut self, name: &str) -> Topic {
        let Some(topic) = self.by_name.remove(name) else { panic!("there is no topic {name}") };
        topic
    }

    #[track_caller]
    pub(crate) fn topic_mut(&mut self, name: &str) -> &mut Topic {
        let Some(topic) = self.by_name.get_mut(name) else { panic!("there is no topic {name}") };
        topic
    }

    #[track_caller]
    pub(crate) fn partition_mut(&mut self, name: &str, id: PartitionId) -> &mut Partition {
        let topic = self.topic_mut(name);
        assert!(topic.partition(id).is_ok(), "the topic {name} has no partition {id}");
        &mut topic.partitions[id.0 as usize]
    }

    pub(super) fn partitions_mut(&mut self) -> impl Iterator<Item = &mut Partition> {
        self.by_name.values_mut().flat_map(|topic| &mut topic.partitions)
    }
}

impl Topic {
    pub(super) fn partition(&self, id: PartitionId) -> Result<&Partition, ErrorCode> {
        let partition = usize::try_from(id.0).ok().and_then(|index| self.partitions.get(index));
        partition.ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)
    }
}

impl Partition {
    pub(super) fn new(leader: BrokerId) -> Self {
        Self { leader, log: Log::default() }
    }

    pub(crate) fn elect(&mut self, leader: BrokerId) -> LeaderEpoch {
        self.leader = leader;
        self.log.begin_epoch()
    }
}

//! Which broker coordinates which group.

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_protocol::BrokerId;

use super::State;

pub(crate) struct Placement {
    brokers: usize,
    moved: BTreeMap<String, BrokerId>,
}

impl Placement {
    pub(super) fn new(brokers: usize) -> Self {
        Self { brokers, moved: BTreeMap::new() }
    }

    /// Groups are spread by name, so that a client cannot get by with the broker that it knows.
    pub(crate) fn coordinator(&self, group: &str) -> BrokerId {
        let hash = group.bytes().map(usize::from).sum::<usize>();
        self.moved.get(group).copied().unwrap_or(BrokerId((hash % self.brokers) as i32 + 1))
    }
}

impl State {
    #[track_caller]
    pub(crate) fn move_coordinator(&mut self, group: &str, broker: BrokerId, now: Instant) {
        let is_running = self.broker(broker).running;
        if self.placement.coordinator(group) == broker {
            return;
        }
        self.placement.moved.insert(group.to_owned(), broker);
        self.groups.unload(group);
        if is_running {
            self.groups.load(group, now);
        }
    }

    pub(super) fn groups_of(&self, broker: BrokerId) -> Vec<String> {
        let ids = self.groups.group_ids().filter(|id| self.placement.coordinator(id) == broker);
        ids.map(str::to_owned).collect()
    }
}

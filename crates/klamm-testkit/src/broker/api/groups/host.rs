//! One broker, as the coordinator sees it during one request.

use klamm_protocol::{ErrorCode, PartitionId, Uuid};

use crate::broker::State;
use crate::broker::api::Call;
use crate::broker::placement::Placement;
use crate::broker::topics::Topics;
use crate::coordinator::{Context, Coordinator, Host};

pub(super) fn coordinate<T>(
    state: &mut State,
    call: &Call,
    act: impl FnOnce(&mut Coordinator, Context<'_>) -> T,
) -> T {
    let host = BrokerHost { call, topics: &state.topics, placement: &state.placement };
    act(&mut state.groups, Context { now: call.now, version: call.version, host: &host })
}

struct BrokerHost<'a> {
    call: &'a Call,
    topics: &'a Topics,
    placement: &'a Placement,
}

impl Host for BrokerHost<'_> {
    fn admit(&self, group: &str) -> Result<(), ErrorCode> {
        match self.call.effect.error() {
            Some(code) => Err(code),
            None if self.placement.coordinator(group) == self.call.broker => Ok(()),
            None => Err(ErrorCode::NOT_COORDINATOR),
        }
    }

    fn admit_partition(&self, topic: &str, partition: PartitionId) -> Result<(), ErrorCode> {
        self.call.effect.check(topic, partition)
    }

    fn has_partition(&self, topic: &str, partition: PartitionId) -> bool {
        self.topics.partition(topic, partition).is_ok()
    }

    fn topic_name(&self, id: Uuid) -> Option<&str> {
        self.topics.get_by_id(id).map(|topic| &*topic.name)
    }

    fn topic_id(&self, name: &str) -> Option<Uuid> {
        self.topics.get(name).map(|topic| topic.id)
    }
}

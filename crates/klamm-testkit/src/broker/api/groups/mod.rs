//! Hands the requests about groups to the coordinator, which makes every decision.

mod held;
mod host;

pub(crate) use held::HeldRequest;
pub(super) use held::{join, sync};
use klamm_protocol::describe_groups::{DescribeGroupsRequest, DescribeGroupsResponse};
use klamm_protocol::heartbeat::{HeartbeatRequest, HeartbeatResponse};
use klamm_protocol::leave_group::{LeaveGroupRequest, LeaveGroupResponse};
use klamm_protocol::list_groups::{ListGroupsRequest, ListGroupsResponse};
use klamm_protocol::offset_commit::{OffsetCommitRequest, OffsetCommitResponse};
use klamm_protocol::offset_fetch::{OffsetFetchRequest, OffsetFetchResponse};
use klamm_protocol::{PartitionId, Uuid};

use self::host::coordinate;
use super::{Api, Call};
use crate::broker::State;
use crate::broker::topics::Topics;

impl Api for HeartbeatRequest {
    fn answer(&self, state: &mut State, call: &Call) -> HeartbeatResponse {
        coordinate(state, call, |groups, context| groups.heartbeat(self, context))
            .throttle_time_ms(call.effect.throttle_time_ms())
    }
}

impl Api for LeaveGroupRequest {
    fn answer(&self, state: &mut State, call: &Call) -> LeaveGroupResponse {
        coordinate(state, call, |groups, context| groups.leave(self, context))
            .throttle_time_ms(call.effect.throttle_time_ms())
    }
}

impl Api for OffsetCommitRequest {
    fn concerns(&self, topics: &Topics, topic: &str, partition: PartitionId) -> bool {
        let named = self.topics.iter().filter(|t| means(topics, &t.name, t.topic_id, topic));
        named.flat_map(|topic| &topic.partitions).any(|wanted| wanted.partition_index == partition)
    }

    fn answer(&self, state: &mut State, call: &Call) -> OffsetCommitResponse {
        coordinate(state, call, |groups, context| groups.commit(self, context))
            .throttle_time_ms(call.effect.throttle_time_ms())
    }
}

impl Api for OffsetFetchRequest {
    fn concerns(&self, topics: &Topics, topic: &str, partition: PartitionId) -> bool {
        let in_older_form = self.topics.as_ref().is_none_or(|wanted| {
            wanted.iter().any(|t| t.name == topic && t.partition_indexes.contains(&partition))
        });
        let in_a_group = self.groups.iter().any(|group| {
            let Some(wanted) = &group.topics else { return true };
            let mut named = wanted.iter().filter(|t| means(topics, &t.name, t.topic_id, topic));
            named.any(|topic| topic.partition_indexes.contains(&partition))
        });
        in_older_form || in_a_group
    }

    fn answer(&self, state: &mut State, call: &Call) -> OffsetFetchResponse {
        coordinate(state, call, |groups, context| groups.fetch_offsets(self, context))
            .throttle_time_ms(call.effect.throttle_time_ms())
    }
}

impl Api for DescribeGroupsRequest {
    fn answer(&self, state: &mut State, call: &Call) -> DescribeGroupsResponse {
        coordinate(state, call, |groups, context| groups.describe(self, context))
            .throttle_time_ms(call.effect.throttle_time_ms())
    }
}

impl Api for ListGroupsRequest {
    fn answer(&self, state: &mut State, call: &Call) -> ListGroupsResponse {
        coordinate(state, call, |groups, context| groups.list(self, context))
            .error_code(call.effect.error().unwrap_or_default())
            .throttle_time_ms(call.effect.throttle_time_ms())
    }
}

/// Whether a request's name or id stands for `topic`.
fn means(topics: &Topics, name: &str, id: Uuid, topic: &str) -> bool {
    name == topic || topics.get(topic).is_some_and(|topic| topic.id == id)
}

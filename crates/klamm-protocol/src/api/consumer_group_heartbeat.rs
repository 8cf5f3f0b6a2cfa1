//! ConsumerGroupHeartbeat: joins, stays in and leaves a group whose broker assigns (KIP-848).
//!
//! After the first heartbeat, `None` or -1 in a field says that it has not changed.

use crate::codec::{ReadResult, Reader, Wire, WriteResult, Writer, impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, PartitionId, Request, Uuid, VersionRange};

impl Request for ConsumerGroupHeartbeatRequest {
    const KEY: ApiKey = ApiKey::CONSUMER_GROUP_HEARTBEAT;
    const VERSIONS: VersionRange = VersionRange::new(0, 1);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(0);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(0);
    type Response<'r> = ConsumerGroupHeartbeatResponse;
}

impl_message!(ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse);

schema! {
    /// The member's state.
    pub struct ConsumerGroupHeartbeatRequest {
        /// The group.
        group_id: String [0..],
        /// The member. From v1 the client makes the id up; in v0 an empty one asks for one.
        member_id: String [0..],
        /// The member's epoch, or 0 to join, -1 to leave, and -2 for a static member to step out.
        member_epoch: i32 [0..],
        /// The name of a static member.
        instance_id: Option<String> [0..],
        /// The member's rack.
        rack_id: Option<String> [0..],
        /// How long the member may take to give up a partition.
        rebalance_timeout_ms: i32 [0..] = -1,
        /// The topics that it subscribes to by name.
        subscribed_topic_names: Option<Vec<String>> [0..],
        /// An RE2/J pattern for further topics. An empty one removes the pattern.
        subscribed_topic_regex: Option<String> [1..],
        /// The broker's assignor that the member would like.
        server_assignor: Option<String> [0..],
        /// All that the member owns. To join, this has to be empty and not `None`.
        topic_partitions: Option<Vec<TopicPartitions>> [0..],
    }

    /// Some partitions of one topic.
    pub struct TopicPartitions {
        /// The topic.
        topic_id: Uuid [0..],
        /// The partitions.
        partitions: Vec<PartitionId> [0..],
    }

    /// The state that the member is to reach.
    pub struct ConsumerGroupHeartbeatResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [0..],
        /// Why the heartbeat failed.
        error_code: ErrorCode [0..],
        /// The error in words.
        error_message: Option<String> [0..],
        /// The member.
        member_id: Option<String> [0..],
        /// The epoch to send from now on.
        member_epoch: i32 [0..],
        /// When to send the next heartbeat.
        heartbeat_interval_ms: i32 [0..],
        /// What the member is to own, or `None` if that has not changed.
        assignment: Option<Assignment> [0..],
    }

    /// All that a member is to own.
    pub struct Assignment {
        /// The partitions.
        topic_partitions: Vec<TopicPartitions> [0..],
    }
}

// A struct has no length that could say null, so a byte before it does (KIP-893).
impl Wire<'_> for Option<Assignment> {
    fn read(reader: &mut Reader<'_>) -> ReadResult<Self> {
        let is_present = i8::read(reader)? >= 0;
        is_present.then(|| Assignment::read(reader)).transpose()
    }

    fn write(&self, writer: &mut Writer<'_>) -> WriteResult {
        let Some(assignment) = self else { return (-1_i8).write(writer) };
        1_i8.write(writer)?;
        assignment.write(writer)
    }
}

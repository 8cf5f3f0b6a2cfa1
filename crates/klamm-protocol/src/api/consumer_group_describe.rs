//! ConsumerGroupDescribe: shows the state and the members of KIP-848 groups.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, PartitionId, Request, Uuid, VersionRange};

impl Request for ConsumerGroupDescribeRequest {
    const KEY: ApiKey = ApiKey::CONSUMER_GROUP_DESCRIBE;
    const VERSIONS: VersionRange = VersionRange::new(0, 1);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(0);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(0);
    type Response<'r> = ConsumerGroupDescribeResponse;
}

impl_message!(ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse);

schema! {
    /// Asks a coordinator about its groups.
    pub struct ConsumerGroupDescribeRequest {
        /// The groups.
        group_ids: Vec<String> [0..],
        /// Whether to say what the client may do with each.
        include_authorized_operations: bool [0..],
    }

    /// The groups.
    pub struct ConsumerGroupDescribeResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [0..],
        /// One answer for each group.
        groups: Vec<DescribedGroup> [0..],
    }

    /// One group.
    pub struct DescribedGroup {
        /// Why it cannot be described. A classic group is [`ErrorCode::GROUP_ID_NOT_FOUND`].
        error_code: ErrorCode [0..],
        /// The error in words.
        error_message: Option<String> [0..],
        /// The group.
        group_id: String [0..],
        /// `Empty`, `Assigning`, `Reconciling`, `Stable` or `Dead`.
        group_state: String [0..],
        /// The epoch, which rises when the members or their topics change.
        group_epoch: i32 [0..],
        /// The group epoch that the target assignment was made for.
        assignment_epoch: i32 [0..],
        /// The broker's assignor in use.
        assignor_name: String [0..],
        /// The members.
        members: Vec<Member> [0..],
        /// A bit for each operation that the client may do, if that was asked.
        authorized_operations: i32 [0..] = i32::MIN,
    }

    /// One member.
    pub struct Member {
        /// The member.
        member_id: String [0..],
        /// Its name, if it is static.
        instance_id: Option<String> [0..],
        /// Its rack.
        rack_id: Option<String> [0..],
        /// The epoch that it has reached.
        member_epoch: i32 [0..],
        /// The client id of its heartbeats.
        client_id: String [0..],
        /// The address that they come from.
        client_host: String [0..],
        /// The topics that it subscribes to by name.
        subscribed_topic_names: Vec<String> [0..],
        /// The pattern that it subscribes to.
        subscribed_topic_regex: Option<String> [0..],
        /// What it has now.
        assignment: Assignment [0..],
        /// What it is to have.
        target_assignment: Assignment [0..],
        /// 0 if it speaks the classic protocol, 1 if it speaks KIP-848, and -1 if that is unknown.
        member_type: i8 [1..] = -1,
    }

    /// A member's partitions.
    pub struct Assignment {
        /// The partitions.
        topic_partitions: Vec<TopicPartitions> [0..],
    }

    /// Some partitions of one topic.
    pub struct TopicPartitions {
        /// The topic's id.
        topic_id: Uuid [0..],
        /// The topic's name.
        topic_name: String [0..],
        /// The partitions.
        partitions: Vec<PartitionId> [0..],
    }
}

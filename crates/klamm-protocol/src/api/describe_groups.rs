//! DescribeGroups: shows the state and the members of classic groups.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for DescribeGroupsRequest {
    const KEY: ApiKey = ApiKey::DESCRIBE_GROUPS;
    const VERSIONS: VersionRange = VersionRange::new(0, 6);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(5);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = DescribeGroupsResponse;
}

impl_message!(DescribeGroupsRequest, DescribeGroupsResponse);

schema! {
    /// Asks a coordinator about its groups.
    pub struct DescribeGroupsRequest {
        /// The groups.
        groups: Vec<String> [0..],
        /// Whether to say what the client may do with each.
        include_authorized_operations: bool [3..],
    }

    /// The groups.
    pub struct DescribeGroupsResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// One answer for each group.
        groups: Vec<DescribedGroup> [0..],
    }

    /// One group.
    pub struct DescribedGroup {
        /// Why it cannot be described. Before v6 an unknown group is `Dead`, without an error.
        error_code: ErrorCode [0..],
        /// The error in words.
        error_message: Option<String> [6..],
        /// The group.
        group_id: String [0..],
        /// `Empty`, `PreparingRebalance`, `CompletingRebalance`, `Stable` or `Dead`.
        group_state: String [0..],
        /// The kind of group, which is `consumer` for consumers.
        protocol_type: String [0..],
        /// The protocol that won the vote, while the group is stable.
        protocol_data: String [0..],
        /// The members.
        members: Vec<DescribedGroupMember> [0..],
        /// A bit for each operation that the client may do, if that was asked.
        authorized_operations: i32 [3..] = i32::MIN,
    }

    /// One member.
    pub struct DescribedGroupMember {
        /// The member.
        member_id: String [0..],
        /// Its name, if it is static.
        group_instance_id: Option<String> [4..],
        /// The client id that it joined with.
        client_id: String [0..],
        /// The address that it joined from.
        client_host: String [0..],
        /// For a consumer its encoded subscription, while the group is stable.
        member_metadata: Vec<u8> [0..],
        /// For a consumer its encoded assignment, while the group is stable.
        member_assignment: Vec<u8> [0..],
    }
}

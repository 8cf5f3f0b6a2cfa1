//! ListGroups: names the groups that one broker coordinates. A full list takes every broker.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for ListGroupsRequest {
    const KEY: ApiKey = ApiKey::LIST_GROUPS;
    const VERSIONS: VersionRange = VersionRange::new(0, 5);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(3);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = ListGroupsResponse;
}

impl_message!(ListGroupsRequest, ListGroupsResponse);

schema! {
    /// Asks a broker for its groups.
    pub struct ListGroupsRequest {
        /// The states to list, or none for all.
        states_filter: Vec<String> [4..],
        /// The types to list, or none for all.
        types_filter: Vec<String> [5..],
    }

    /// The broker's groups.
    pub struct ListGroupsResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// Why they cannot be listed.
        error_code: ErrorCode [0..],
        /// The groups.
        groups: Vec<ListedGroup> [0..],
    }

    /// One group.
    pub struct ListedGroup {
        /// The group.
        group_id: String [0..],
        /// `consumer` for consumers, and empty for a group that only stores offsets.
        protocol_type: String [0..],
        /// Its state, such as `Stable`.
        group_state: String [4..],
        /// Its type, such as `classic`, or `consumer` for KIP-848.
        group_type: String [5..],
    }
}

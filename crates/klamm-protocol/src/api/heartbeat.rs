//! Heartbeat: keeps a member in a classic group, and tells it of a rebalance.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for HeartbeatRequest {
    const KEY: ApiKey = ApiKey::HEARTBEAT;
    const VERSIONS: VersionRange = VersionRange::new(0, 4);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(4);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = HeartbeatResponse;
}

impl_message!(HeartbeatRequest, HeartbeatResponse);

schema! {
    /// Renews the member's session.
    pub struct HeartbeatRequest {
        /// The group.
        group_id: String [0..],
        /// The generation that the member joined.
        generation_id: i32 [0..],
        /// The member.
        member_id: String [0..],
        /// Its name, if it is static.
        group_instance_id: Option<String> [3..],
    }

    /// Whether the member can carry on.
    pub struct HeartbeatResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// Why not. [`ErrorCode::REBALANCE_IN_PROGRESS`] is the call to rejoin.
        error_code: ErrorCode [0..],
    }
}

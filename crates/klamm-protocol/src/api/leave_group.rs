//! LeaveGroup: takes members out of a classic group before their sessions run out.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for LeaveGroupRequest {
    const KEY: ApiKey = ApiKey::LEAVE_GROUP;
    const VERSIONS: VersionRange = VersionRange::new(0, 5);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(4);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = LeaveGroupResponse;
}

impl_message!(LeaveGroupRequest, LeaveGroupResponse);

schema! {
    /// Names the members that leave.
    pub struct LeaveGroupRequest {
        /// The group.
        group_id: String [0..],
        /// The member.
        member_id: String [0..=2],
        /// The members.
        members: Vec<MemberIdentity> [3..],
    }

    /// One member that leaves.
    pub struct MemberIdentity {
        /// The member. It may be empty if the instance id says who is meant.
        member_id: String [3..],
        /// Its name, if it is static.
        group_instance_id: Option<String> [3..],
        /// Why it leaves, for the broker's log.
        reason: Option<String> [5..],
    }

    /// Who has left.
    pub struct LeaveGroupResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// Why the whole request failed. Up to v2 the member's own error is here too.
        error_code: ErrorCode [0..],
        /// The results.
        members: Vec<MemberResponse> [3..],
    }

    /// The result for one member.
    pub struct MemberResponse {
        /// The member.
        member_id: String [3..],
        /// Its name, if it is static.
        group_instance_id: Option<String> [3..] = Some(String::new()),
        /// Why it could not leave.
        error_code: ErrorCode [3..],
    }
}

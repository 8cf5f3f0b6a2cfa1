//! SyncGroup: carries the leader's assignments to the members of a classic group.
//!
//! The coordinator holds the other members' responses until the leader's request arrives.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for SyncGroupRequest {
    const KEY: ApiKey = ApiKey::SYNC_GROUP;
    const VERSIONS: VersionRange = VersionRange::new(0, 5);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(4);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = SyncGroupResponse;
}

impl_message!(SyncGroupRequest, SyncGroupResponse);

schema! {
    /// Asks for the member's assignment. The leader also hands in everyone's.
    pub struct SyncGroupRequest {
        /// The group.
        group_id: String [0..],
        /// The generation that the member joined.
        generation_id: i32 [0..],
        /// The member.
        member_id: String [0..],
        /// Its name, if it is static.
        group_instance_id: Option<String> [3..],
        /// The kind of group, for the coordinator to compare with its own.
        protocol_type: Option<String> [5..],
        /// The protocol that won the vote, likewise.
        protocol_name: Option<String> [5..],
        /// The assignments from the leader, and none from the others.
        assignments: Vec<SyncGroupRequestAssignment> [0..],
    }

    /// What one member gets.
    pub struct SyncGroupRequestAssignment {
        /// The member.
        member_id: String [0..],
        /// For consumers, an encoded assignment.
        assignment: Vec<u8> [0..],
    }

    /// The member's assignment.
    pub struct SyncGroupResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// Why there is none.
        error_code: ErrorCode [0..],
        /// The kind of group.
        protocol_type: Option<String> [5..],
        /// The protocol that won the vote.
        protocol_name: Option<String> [5..],
        /// What the leader gave this member. It is empty if the leader left the member out.
        assignment: Vec<u8> [0..],
    }
}

//! JoinGroup: enters a classic group, or its next generation.
//!
//! The coordinator holds the response until every member has joined or the rebalance times out.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for JoinGroupRequest {
    const KEY: ApiKey = ApiKey::JOIN_GROUP;
    const VERSIONS: VersionRange = VersionRange::new(0, 9);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(6);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(3);
    type Response<'r> = JoinGroupResponse;
}

impl_message!(JoinGroupRequest, JoinGroupResponse);

schema! {
    /// Asks to be in the group's next generation.
    pub struct JoinGroupRequest {
        /// The group.
        group_id: String [0..],
        /// How long the member may go without a heartbeat.
        session_timeout_ms: i32 [0..],
        /// How long the member may take to rejoin. In v0 the session timeout serves for this too.
        rebalance_timeout_ms: i32 [1..] = -1,
        /// The id that the coordinator gave, or empty on the first join.
        member_id: String [0..],
        /// The name of a static member (KIP-345).
        group_instance_id: Option<String> [5..],
        /// The kind of group, which is `consumer` for consumers.
        protocol_type: String [0..],
        /// What the member can do, the preferred first. For consumers these are the assignors.
        protocols: Vec<JoinGroupRequestProtocol> [0..],
        /// Why the member joins, for the broker's log.
        reason: Option<String> [8..],
    }

    /// One protocol that the member offers.
    pub struct JoinGroupRequestProtocol {
        /// The protocol, such as `range`.
        name: String [0..],
        /// What the leader needs to know. For consumers, an encoded subscription.
        metadata: Vec<u8> [0..],
    }

    /// The new generation.
    pub struct JoinGroupResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [2..],
        /// Why the member is not in it.
        error_code: ErrorCode [0..],
        /// The generation.
        generation_id: i32 [0..] = -1,
        /// The kind of group.
        protocol_type: Option<String> [7..],
        /// The protocol that won the vote.
        protocol_name: Option<String> [0.., nullable 7..] = Some(String::new()),
        /// The member that assigns.
        leader: String [0..],
        /// Whether the leader is to leave the assignment as it is (KIP-814).
        skip_assignment: bool [9..],
        /// The member's id. It also comes with [`ErrorCode::MEMBER_ID_REQUIRED`].
        member_id: String [0..],
        /// All members for the leader, and none for the others.
        members: Vec<JoinGroupResponseMember> [0..],
    }

    /// One member, as the leader sees it.
    pub struct JoinGroupResponseMember {
        /// The member.
        member_id: String [0..],
        /// Its name, if it is static.
        group_instance_id: Option<String> [5..],
        /// What it sent for the protocol that won.
        metadata: Vec<u8> [0..],
    }
}

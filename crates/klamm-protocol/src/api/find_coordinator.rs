//! FindCoordinator: says which broker looks after a group or a transactional id.
//!
//! Up to v3 a request has one key and its answer is at the top level. From v4 both are lists.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, BrokerId, ErrorCode, Request, VersionRange};

impl Request for FindCoordinatorRequest {
    const KEY: ApiKey = ApiKey::FIND_COORDINATOR;
    const VERSIONS: VersionRange = VersionRange::new(0, 6);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(3);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = FindCoordinatorResponse;
}

impl_message!(FindCoordinatorRequest, FindCoordinatorResponse);

schema! {
    /// Asks any broker for coordinators.
    pub struct FindCoordinatorRequest {
        /// The group or the transactional id.
        key: String [0..=3],
        /// What the keys are: 0 for groups, 1 for transactional ids, 2 for share partitions.
        key_type: i8 [1..],
        /// The groups or the transactional ids.
        coordinator_keys: Vec<String> [4..],
    }

    /// Where the coordinators are.
    pub struct FindCoordinatorResponse {
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// Why there is no coordinator.
        error_code: ErrorCode [0..=3],
        /// The error in words.
        error_message: Option<String> [1..=3] = Some(String::new()),
        /// The coordinator.
        node_id: BrokerId [0..=3],
        /// Its host.
        host: String [0..=3],
        /// Its port.
        port: i32 [0..=3],
        /// One answer for each key.
        coordinators: Vec<Coordinator> [4..],
    }

    /// The answer for one key.
    pub struct Coordinator {
        /// The key that was asked for.
        key: String [4..],
        /// The coordinator.
        node_id: BrokerId [4..],
        /// Its host.
        host: String [4..],
        /// Its port.
        port: i32 [4..],
        /// Why there is no coordinator.
        error_code: ErrorCode [4..],
        /// The error in words.
        error_message: Option<String> [4..] = Some(String::new()),
    }
}

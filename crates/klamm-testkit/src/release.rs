//! The API versions of the Kafka releases that a cluster can pass for.

use std::collections::BTreeMap;

use klamm_protocol::{ApiKey, VersionRange};

/// A Kafka release, as a preset for the API versions that the brokers speak.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Release {
    /// Kafka 0.10.2: message sets, and no sessions, epochs, transactions or topic ids.
    V0_10_2,
    /// Kafka 3.9, the last to speak the oldest versions.
    V3_9,
    /// Kafka 4.3.
    #[default]
    V4_3,
}

impl Release {
    /// The versions of the APIs that the brokers serve.
    pub(crate) fn versions(self) -> BTreeMap<ApiKey, VersionRange> {
        let table = [
            (ApiKey::PRODUCE, [Some((0, 2)), Some((0, 11)), Some((0, 13))]),
            (ApiKey::FETCH, [Some((0, 3)), Some((0, 17)), Some((4, 18))]),
            (ApiKey::LIST_OFFSETS, [Some((0, 1)), Some((0, 9)), Some((1, 11))]),
            (ApiKey::METADATA, [Some((0, 2)), Some((0, 12)), Some((0, 13))]),
            (ApiKey::API_VERSIONS, [Some((0, 0)), Some((0, 4)), Some((0, 4))]),
            (ApiKey::OFFSET_FOR_LEADER_EPOCH, [None, Some((0, 4)), Some((2, 4))]),
            (ApiKey::OFFSET_COMMIT, [Some((0, 2)), Some((0, 9)), Some((2, 10))]),
            (ApiKey::OFFSET_FETCH, [Some((0, 2)), Some((0, 9)), Some((1, 10))]),
            (ApiKey::FIND_COORDINATOR, [Some((0, 0)), Some((0, 6)), Some((0, 6))]),
            (ApiKey::JOIN_GROUP, [Some((0, 1)), Some((0, 9)), Some((0, 9))]),
            (ApiKey::HEARTBEAT, [Some((0, 0)), Some((0, 4)), Some((0, 4))]),
            (ApiKey::LEAVE_GROUP, [Some((0, 0)), Some((0, 5)), Some((0, 5))]),
            (ApiKey::SYNC_GROUP, [Some((0, 0)), Some((0, 5)), Some((0, 5))]),
            (ApiKey::DESCRIBE_GROUPS, [Some((0, 0)), Some((0, 5)), Some((0, 6))]),
            (ApiKey::LIST_GROUPS, [Some((0, 0)), Some((0, 5)), Some((0, 5))]),
            (ApiKey::INIT_PRODUCER_ID, [None, Some((0, 5)), Some((0, 5))]),
            (ApiKey::DESCRIBE_CONFIGS, [None, Some((0, 4)), Some((1, 4))]),
        ];
        let column = |(api, releases): (ApiKey, [Option<_>; 3])| {
            releases[self as usize].map(|(min, max)| (api, VersionRange::new(min, max)))
        };
        table.into_iter().filter_map(column).collect()
    }
}

//! What stays the same throughout one run.

use std::time::Duration;

use klamm_fetch::{IsolationLevel, ResetPolicy, Settings};
use klamm_protocol::api_versions::{ApiVersionsResponse, SupportedApi};
use klamm_protocol::{ApiKey, ApiVersion};

use crate::dice::Dice;

/// A batch that inflates to more is refused.
pub(super) const MAX_INFLATED_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub(super) struct Setup {
    pub(super) release: Release,
    pub(super) fetch: Settings,
    pub(super) metadata_max_age: Duration,
    /// Whether batches are large enough to fill the budget.
    pub(super) heavy: bool,
    /// Whether some batches cannot be read.
    pub(super) flawed: bool,
    pub(super) grants_sessions: bool,
}

/// The newest version of each API that the brokers speak.
#[derive(Debug, Clone, Copy)]
pub(super) struct Release {
    pub(super) fetch: ApiVersion,
    pub(super) metadata: ApiVersion,
    list_offsets: ApiVersion,
    epochs: Option<ApiVersion>,
}

const RELEASES: [Release; 8] = [
    Release::new(18, 13, 11, Some(4)), // 4.3
    Release::new(17, 12, 9, Some(4)),  // 3.9
    Release::new(13, 12, 7, Some(4)),  // 3.1
    Release::new(11, 9, 5, Some(3)),   // 2.4
    Release::new(7, 5, 2, Some(0)),    // 1.1
    Release::new(3, 2, 1, None),       // 0.10.2
    // Other makers' brokers mix versions as they like.
    Release::new(16, 9, 7, Some(4)),
    Release::new(12, 12, 7, None),
];

impl Setup {
    pub(super) fn new(dice: &mut Dice) -> Self {
        // The newest get the most turns, since they have the most to get wrong.
        let release = RELEASES[dice.below(RELEASES.len() + 4) % RELEASES.len()];
        let heavy = dice.one_in(7);
        let mut fetch = Settings::default();
        fetch.memory = 1 << 20;
        fetch.max_inflated_bytes = MAX_INFLATED_BYTES;
        fetch.isolation_level =
            dice.pick(&[IsolationLevel::ReadUncommitted, IsolationLevel::ReadCommitted]);
        fetch.reset_policy = dice.pick(&[
            ResetPolicy::Earliest,
            ResetPolicy::Latest,
            ResetPolicy::ByDuration(Duration::from_secs(1)),
            ResetPolicy::Fail,
        ]);
        fetch.fetch_min_bytes = dice.pick(&[1, 1, 1, 100]);
        fetch.fetch_max_wait = dice.millis(&[500, 500, 200, 2000]);
        if !heavy {
            fetch.fetch_max_bytes = dice.pick(&[None, Some(1000), Some(300), Some(1)]);
            fetch.partition_max_bytes = dice.pick(&[None, Some(400), Some(150)]);
        }
        fetch.rack = dice.one_in(2).then(|| "near".to_owned());
        let metadata_max_age = dice.millis(&[300_000, 300_000, 3000]);
        let (flawed, grants_sessions) = (dice.one_in(3), !dice.one_in(4));
        Self { release, fetch, metadata_max_age, heavy, flawed, grants_sessions }
    }

    pub(super) fn reads_committed(&self) -> bool {
        self.fetch.isolation_level == IsolationLevel::ReadCommitted
    }
}

impl Release {
    const fn new(fetch: i16, metadata: i16, list_offsets: i16, epochs: Option<i16>) -> Self {
        Self { fetch, metadata, list_offsets, epochs }
    }

    pub(super) fn has_magic_2(self) -> bool {
        self.fetch >= 4
    }

    /// Whether a client has the means to notice a truncated log.
    pub(super) fn shows_truncation(self) -> bool {
        self.metadata >= 9 && self.epochs >= Some(3)
    }

    /// Whether a client has the means never to mistake a new topic for an old one.
    pub(super) fn shows_recreation(self) -> bool {
        self.metadata >= 10 && self.fetch >= 13
    }

    pub(super) fn versions(self) -> ApiVersionsResponse {
        let newest = [
            (ApiKey::FETCH, Some(self.fetch)),
            (ApiKey::LIST_OFFSETS, Some(self.list_offsets)),
            (ApiKey::OFFSET_FOR_LEADER_EPOCH, self.epochs),
        ];
        let api = |(key, max): (_, Option<_>)| {
            Some(SupportedApi::default().api_key(key).max_version(max?))
        };
        ApiVersionsResponse::default().api_keys(newest.into_iter().filter_map(api).collect())
    }
}

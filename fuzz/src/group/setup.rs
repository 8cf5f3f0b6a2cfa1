//! What stays the same throughout one run.

use std::time::Duration;

use klamm_group::Assignor::{CooperativeSticky, Range, RoundRobin};
use klamm_group::{Assignor, GroupProtocol, Settings};
use klamm_protocol::api_versions::{ApiVersionsResponse, SupportedApi};
use klamm_protocol::{ApiKey, ApiVersion};

use crate::dice::Dice;

pub(super) const GROUP: &str = "billing";
pub(super) const SESSION: Duration = Duration::from_secs(6);
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const LONGEST_POLL_INTERVAL: Duration = Duration::from_secs(20);

/// The lists that the members of one group pick from. Each group's have an assignor in common.
const OFFERS: [&[&[Assignor]]; 6] = [
    &[&[CooperativeSticky]],
    &[&[Range]],
    &[&[CooperativeSticky]],
    &[&[RoundRobin]],
    &[&[Range, RoundRobin], &[RoundRobin, Range], &[RoundRobin]],
    &[&[Range, CooperativeSticky], &[CooperativeSticky]],
];

const APIS: [ApiKey; 6] = [
    ApiKey::JOIN_GROUP,
    ApiKey::SYNC_GROUP,
    ApiKey::HEARTBEAT,
    ApiKey::LEAVE_GROUP,
    ApiKey::OFFSET_COMMIT,
    ApiKey::OFFSET_FETCH,
];

#[derive(Debug, Clone)]
pub(super) struct Setup {
    /// Whether all that happens should leave every record delivered exactly once.
    pub(super) is_gentle: bool,
    pub(super) protocol: GroupProtocol,
    pub(super) release: Release,
    pub(super) has_static_members: bool,
    pub(super) beat: Duration,
    offers: &'static [&'static [Assignor]],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Release {
    V0_10_2,
    V2_4,
    V4_0,
    V4_3,
}

impl Setup {
    pub(super) fn new(dice: &mut Dice) -> Self {
        use Release::{V0_10_2, V2_4, V4_0, V4_3};
        let (protocol, release) = match dice.one_in(3) {
            true => (GroupProtocol::Consumer, dice.pick(&[V4_3, V4_0])),
            false => (GroupProtocol::Classic, dice.pick(&[V4_3, V4_3, V2_4, V0_10_2])),
        };
        Self {
            is_gentle: dice.one_in(3),
            protocol,
            release,
            has_static_members: dice.one_in(3) && release > V0_10_2,
            beat: dice.millis(&[1500, 1000]),
            offers: dice.pick(&OFFERS),
        }
    }

    pub(super) fn is_classic(&self) -> bool {
        self.protocol == GroupProtocol::Classic
    }

    pub(super) fn member(&self, instance_id: Option<String>, dice: &mut Dice) -> Settings {
        let mut settings = Settings::new(GROUP);
        settings.protocol = self.protocol;
        settings.assignors = dice.pick(self.offers).to_vec();
        settings.instance_id = instance_id;
        settings.session_timeout = SESSION;
        settings.heartbeat_interval = self.beat;
        settings.max_poll_interval = match self.is_gentle {
            true => LONGEST_POLL_INTERVAL,
            false => dice.pick(&[LONGEST_POLL_INTERVAL, SESSION * 3 / 2, SESSION * 2 / 3]),
        };
        settings.auto_commit = !dice.one_in(6);
        settings.commit_interval = dice.millis(&[5000, 1000]);
        settings.revoke_timeout = dice.millis(&[5000, 30_000]);
        settings.commit_stall_timeout = Duration::from_secs(5);
        settings
    }
}

impl Release {
    pub(super) fn metadata(self) -> ApiVersion {
        [2, 9, 13, 13][self as usize]
    }

    pub(super) fn versions(self) -> ApiVersionsResponse {
        let newest = match self {
            Self::V0_10_2 => [1, 0, 0, 0, 2, 2],
            Self::V2_4 => [6, 4, 4, 4, 8, 6],
            Self::V4_0 => [9, 5, 4, 5, 9, 9],
            Self::V4_3 => [9, 5, 4, 5, 10, 10],
        };
        let modern = (self >= Self::V4_0).then_some((ApiKey::CONSUMER_GROUP_HEARTBEAT, 1));
        let apis = APIS.into_iter().zip(newest).chain(modern);
        let api = |(key, max)| SupportedApi::default().api_key(key).max_version(max);
        ApiVersionsResponse::default().api_keys(apis.map(api).collect())
    }
}

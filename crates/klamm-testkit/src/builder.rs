//! The settings of a cluster.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use klamm_protocol::{ApiKey, ApiVersion, VersionRange};

use crate::broker::{Settings, State};
use crate::{Cluster, Release};

/// Sets up a [`Cluster`]. The default is one Kafka 4.3 broker on a free port.
#[derive(Debug, Clone)]
#[must_use]
pub struct ClusterBuilder {
    racks: Vec<Option<String>>,
    port: u16,
    release: Release,
    overrides: BTreeMap<ApiKey, Option<VersionRange>>,
    settings: Settings,
}

impl Default for ClusterBuilder {
    fn default() -> Self {
        Self {
            racks: vec![None],
            port: 0,
            release: Release::default(),
            overrides: BTreeMap::new(),
            settings: Settings {
                versions: BTreeMap::new(),
                replicated: false,
                auto_create_topics: true,
                default_partitions: 1,
                session_slots: 1000,
                request_log: 256,
                initial_rebalance_delay: Duration::ZERO,
                session_timeouts: None,
            },
        }
    }
}

impl ClusterBuilder {
    /// The number of brokers. Their ids count from 1.
    ///
    /// # Panics
    /// If `count` is 0.
    #[track_caller]
    pub fn brokers(mut self, count: usize) -> Self {
        assert!(count > 0, "a cluster needs a broker");
        self.racks.resize(count, None);
        self
    }

    /// Puts the brokers in racks, in order of id, and adds brokers if there are too few.
    ///
    /// It also makes the cluster [`replicated`](Self::replicated), so that a leader sends a
    /// consumer to the follower in its rack.
    pub fn racks(mut self, racks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let count = self.racks.len();
        self.racks = racks.into_iter().map(|rack| Some(rack.into())).collect();
        self.racks.resize(self.racks.len().max(count), None);
        self.replicated(true)
    }

    /// Whether every broker has an up-to-date replica of every partition. By default only the
    /// leader has one.
    ///
    /// As in Kafka, a follower serves any consumer from Fetch v11. So after a leader has moved, the
    /// old one answers `FENCED_LEADER_EPOCH` if this is set, and `NOT_LEADER_OR_FOLLOWER` if not.
    pub fn replicated(mut self, replicated: bool) -> Self {
        self.settings.replicated = replicated;
        self
    }

    /// The first broker's port on 127.0.0.1. The others follow it. With 0, each takes a free one.
    pub fn port(mut self, port: u16) -> Self {
        self.port = port;
        self
    }

    /// The release whose API versions the brokers speak.
    pub fn release(mut self, release: Release) -> Self {
        self.release = release;
        self
    }

    /// Overrides the release's versions of one API.
    ///
    /// Any range is advertised as given. A request that the testkit has no code for closes the
    /// connection.
    pub fn api_versions(mut self, api: ApiKey, min: ApiVersion, max: ApiVersion) -> Self {
        self.overrides.insert(api, Some(VersionRange::new(min, max)));
        self
    }

    /// Takes an API away, so that asking for it closes the connection.
    pub fn without_api(mut self, api: ApiKey) -> Self {
        self.overrides.insert(api, None);
        self
    }

    /// Whether a Metadata request can create a topic. As in Kafka, it can by default, and a request
    /// below v4 has no way to forbid it.
    pub fn auto_create_topics(mut self, enabled: bool) -> Self {
        self.settings.auto_create_topics = enabled;
        self
    }

    /// How many partitions a topic gets that a Metadata request creates. The default is 1.
    ///
    /// # Panics
    /// If `count` is 0.
    #[track_caller]
    pub fn default_partitions(mut self, count: usize) -> Self {
        assert!(count > 0, "a topic needs a partition");
        self.settings.default_partitions = count;
        self
    }

    /// How many fetch sessions each broker grants. The default is 1,000, as in Kafka.
    pub fn session_slots(mut self, slots: usize) -> Self {
        self.settings.session_slots = slots;
        self
    }

    /// How long an empty group waits for more members before its first generation. The wait starts
    /// again if any came. The default is not to wait, where Kafka's is 3 s.
    pub fn initial_rebalance_delay(mut self, delay: Duration) -> Self {
        self.settings.initial_rebalance_delay = delay;
        self
    }

    /// The shortest and the longest session timeout that a member may ask for. The defaults are
    /// Kafka's: 6 s and 30 min, or 5 min in 0.10.2.
    pub fn session_timeouts(mut self, min: Duration, max: Duration) -> Self {
        self.settings.session_timeouts = Some(min..=max);
        self
    }

    /// How many of the latest requests of each API [`Cluster::requests`] keeps. The default is 256.
    pub fn request_log(mut self, len: usize) -> Self {
        self.settings.request_log = len;
        self
    }

    /// Starts the brokers. They accept connections by the time that this returns.
    pub fn start(self) -> io::Result<Cluster> {
        let port = self.port;
        Cluster::launch(self.into_state(), port)
    }

    pub(crate) fn into_state(mut self) -> State {
        self.settings.versions = self.release.versions();
        for (api, versions) in self.overrides {
            match versions {
                Some(versions) => self.settings.versions.insert(api, versions),
                None => self.settings.versions.remove(&api),
            };
        }
        State::new(self.settings, self.racks)
    }
}

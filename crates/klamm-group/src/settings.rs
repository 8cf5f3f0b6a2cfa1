//! How to take part in a group.

use std::time::Duration;

use crate::{Assignor, Error, ErrorKind};

/// How to take part in a group. Each field names the property that sets it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The group's name (`group.id`).
    pub group_id: String,
    /// Who assigns the partitions (`group.protocol`).
    pub protocol: GroupProtocol,
    /// What a classic member offers, in order of preference (`partition.assignment.strategy`). As in
    /// Java, the default is range and then cooperative-sticky.
    ///
    /// A member keeps its partitions through a rebalance only if all of these are cooperative.
    pub assignors: Vec<Assignor>,
    /// The broker's assignor to ask for under KIP-848 (`group.remote.assignor`).
    pub remote_assignor: Option<String>,
    /// Makes the member static (`group.instance.id`): it gets its partitions back, without a
    /// rebalance, if it restarts within its session.
    pub instance_id: Option<String>,
    /// The member's rack, for assignors that use it (`client.rack`).
    pub rack: Option<String>,
    /// How long the member may go unheard (`session.timeout.ms`). The default is 45 s.
    ///
    /// After this long without an answered heartbeat it counts its partitions as lost. Under KIP-848
    /// the broker has its own limit, and this one should be no longer.
    pub session_timeout: Duration,
    /// How often a classic member sends a heartbeat (`heartbeat.interval.ms`). The default is 3 s. It
    /// is cut to a third of the session and poll timeouts.
    pub heartbeat_interval: Duration,
    /// How long the application may go without polling before the member leaves the group
    /// (`max.poll.interval.ms`). The default is 5 minutes.
    pub max_poll_interval: Duration,
    /// Whether marks are committed in the background, before a revocation and on closing
    /// (`enable.auto.commit`). By default they are.
    pub auto_commit: bool,
    /// How often that happens in the background (`auto.commit.interval.ms`). The default is 5 s.
    pub commit_interval: Duration,
    /// How long a revocation waits for outstanding marks (`revoke.timeout.ms`). The default is 30 s.
    pub revoke_timeout: Duration,
    /// How long an unmarked record may hold a commit back before it is reported
    /// (`commit.stall.timeout.ms`). The default is 60 s.
    pub commit_stall_timeout: Duration,
}

/// The protocol that a member speaks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GroupProtocol {
    /// One of the members assigns. Every broker speaks it.
    #[default]
    Classic,
    /// The broker assigns (KIP-848). It needs Kafka 4.0.
    Consumer,
}

impl Settings {
    /// The defaults, for this group.
    pub fn new(group_id: impl Into<String>) -> Self {
        Self {
            group_id: group_id.into(),
            protocol: GroupProtocol::Classic,
            assignors: vec![Assignor::Range, Assignor::CooperativeSticky],
            remote_assignor: None,
            instance_id: None,
            rack: None,
            session_timeout: Duration::from_secs(45),
            heartbeat_interval: Duration::from_secs(3),
            max_poll_interval: Duration::from_secs(300),
            auto_commit: true,
            commit_interval: Duration::from_secs(5),
            revoke_timeout: Duration::from_secs(30),
            commit_stall_timeout: Duration::from_secs(60),
        }
    }

    /// Says what is wrong with the settings, if anything.
    pub fn check(&self) -> Result<(), Error> {
        let too_short = |timeout| timeout < Duration::from_millis(100);
        let fault = match self {
            Self { group_id, .. } if group_id.is_empty() => "group.id is empty",
            Self { instance_id: Some(id), .. } if id.is_empty() => "group.instance.id is empty",
            Self { protocol: GroupProtocol::Classic, assignors, .. } if assignors.is_empty() => {
                "partition.assignment.strategy names no assignor"
            }
            Self { protocol: GroupProtocol::Classic, remote_assignor: Some(_), .. } => {
                "group.remote.assignor needs group.protocol=consumer"
            }
            _ if too_short(self.session_timeout) => "session.timeout.ms is under 100",
            _ if too_short(self.max_poll_interval) => "max.poll.interval.ms is under 100",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Settings, fault))
    }

    /// How long after a heartbeat the coordinator is sure to have kept the member: it drops one that
    /// is silent for the session, or that misses a rebalance.
    pub(crate) fn lease(&self) -> Duration {
        self.session_timeout.min(self.max_poll_interval)
    }

    pub(crate) fn heartbeat_period(&self) -> Duration {
        self.heartbeat_interval.min(self.lease() / 3).max(Duration::from_millis(1))
    }
}

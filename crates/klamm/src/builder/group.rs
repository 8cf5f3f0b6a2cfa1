//! The builder's methods for groups and commits.

use std::time::Duration;

use super::ConsumerBuilder;
use crate::{Assignor, GroupProtocol, Stop, Subscription};

/// Groups and commits.
impl ConsumerBuilder {
    /// The group to subscribe in, and to keep offsets under (`group.id`).
    pub fn group(mut self, group: impl Into<String>) -> Self {
        self.group_id = Some(group.into());
        self
    }

    /// Forgets a group that the properties named, so that nothing is committed in it.
    pub fn without_group(mut self) -> Self {
        self.group_id = None;
        self
    }

    /// The group, if one is set.
    pub fn group_id(&self) -> Option<&str> {
        self.group_id.as_deref()
    }

    /// Adds topics or patterns whose partitions the group shares out among its members.
    pub fn subscribe(mut self, topics: impl IntoIterator<Item = impl Into<Subscription>>) -> Self {
        self.subscriptions.extend(topics.into_iter().map(Into::into));
        self
    }

    /// Where each partition that the group assigns stops. By default none does.
    pub fn stop_subscribed_at(mut self, stop: Stop) -> Self {
        self.subscribed_stop = stop;
        self
    }

    /// Who assigns the partitions (`group.protocol`). As in Java, by default one of the members does.
    pub fn group_protocol(mut self, protocol: GroupProtocol) -> Self {
        self.group.protocol = protocol;
        self
    }

    /// What a classic member offers, in order of preference (`partition.assignment.strategy`). As in
    /// Java, the default is range and then cooperative-sticky.
    ///
    /// Partitions keep flowing through a rebalance only if all of these are cooperative.
    pub fn assignors(mut self, assignors: impl IntoIterator<Item = Assignor>) -> Self {
        self.group.assignors = assignors.into_iter().collect();
        self
    }

    /// The broker's assignor to ask for under KIP-848 (`group.remote.assignor`).
    pub fn remote_assignor(mut self, name: impl Into<String>) -> Self {
        self.group.remote_assignor = Some(name.into());
        self
    }

    /// Makes the member static (`group.instance.id`): if it restarts within its session, it gets its
    /// partitions back without a rebalance. It needs Kafka 2.3.
    pub fn instance_id(mut self, id: impl Into<String>) -> Self {
        self.group.instance_id = Some(id.into());
        self
    }

    /// How long the member may go unheard before it loses its partitions (`session.timeout.ms`). The
    /// default is 45 s. Under KIP-848, keep it at or below the broker's own limit.
    pub fn session_timeout(mut self, timeout: Duration) -> Self {
        self.group.session_timeout = timeout;
        self
    }

    /// How often a classic member sends a heartbeat, and so how soon it hears of a rebalance
    /// (`heartbeat.interval.ms`). The default is 3 s.
    pub fn heartbeat_interval(mut self, interval: Duration) -> Self {
        self.group.heartbeat_interval = interval;
        self
    }

    /// How long the application may go without polling before the member leaves the group
    /// (`max.poll.interval.ms`). The default is 5 minutes.
    pub fn max_poll_interval(mut self, interval: Duration) -> Self {
        self.group.max_poll_interval = interval;
        self
    }

    /// Whether marks are committed in the background, before a revocation and on closing
    /// (`enable.auto.commit`). By default they are. If not, only explicit commits are made.
    pub fn auto_commit(mut self, enabled: bool) -> Self {
        self.group.auto_commit = enabled;
        self
    }

    /// How often marks are committed in the background (`auto.commit.interval.ms`). The default is 5 s.
    pub fn commit_interval(mut self, interval: Duration) -> Self {
        self.group.commit_interval = interval;
        self
    }

    /// How long a revocation waits for outstanding marks (`revoke.timeout.ms`). The default is 30 s.
    pub fn revoke_timeout(mut self, timeout: Duration) -> Self {
        self.group.revoke_timeout = timeout;
        self
    }

    /// How long an unmarked record may hold a commit back before it is reported
    /// (`commit.stall.timeout.ms`). The default is 60 s.
    pub fn commit_stall_timeout(mut self, timeout: Duration) -> Self {
        self.group.commit_stall_timeout = timeout;
        self
    }
}

//! Watching and disturbing consumer groups.

use std::time::Instant;

use klamm_protocol::{BrokerId, Offset, PartitionId};

use crate::{Cluster, GroupView, LoggedCommit, Until};

/// Groups. One comes into being with its first JoinGroup or commit, and is never deleted.
impl Cluster {
    /// A group as it is now, or `None` if there is no such group.
    pub fn group(&self, group: &str) -> Option<GroupView> {
        self.shared.lock().groups.view(group)
    }

    /// The condition that a group exists and passes a test, which must not call the cluster.
    ///
    /// A state that the group only passes through can be missed. To stop it there,
    /// [`hold`](crate::FaultBuilder::hold) a reply.
    pub fn until_group(
        &self,
        group: &str,
        mut test: impl FnMut(&GroupView) -> bool + Send + 'static,
    ) -> Until {
        let (what, group) = (format!("the group {group} to match"), group.to_owned());
        Until::new(&self.shared, what, move |state| {
            state.groups.view(&group).is_some_and(|view| test(&view))
        })
    }

    /// Makes the members join again, which they learn from their next heartbeats. It does nothing
    /// to a group that is empty or is already waiting for them.
    ///
    /// # Panics
    /// If there is no such group.
    #[track_caller]
    pub fn rebalance(&self, group: &str) {
        let exists = self.shared.lock_to_report().groups.rebalance(group, Instant::now());
        assert!(exists, "there is no group {group}");
    }

    /// Removes a member as if its session had run out, and rebalances the rest.
    ///
    /// # Panics
    /// If the group has no such member.
    #[track_caller]
    pub fn expire_member(&self, group: &str, member_id: &str) {
        let now = Instant::now();
        let existed = self.shared.lock_to_report().groups.expire_member(group, member_id, now);
        assert!(existed, "the group {group} has no member {member_id}");
    }

    /// The broker that coordinates a group, whether or not the group exists yet or the broker runs.
    pub fn coordinator(&self, group: &str) -> BrokerId {
        self.shared.lock().placement.coordinator(group)
    }

    /// Makes a broker a group's coordinator. The old one answers `NOT_COORDINATOR` from now on, to
    /// the requests that it holds too.
    ///
    /// As in Kafka, the new one has the offsets, and the group as it was when last stable or empty.
    /// A rebalance that was under way is forgotten, and every session starts afresh.
    #[track_caller]
    pub fn move_coordinator(&self, group: &str, broker: impl Into<BrokerId>) {
        self.shared.lock_to_report().move_coordinator(group, broker.into(), Instant::now());
    }
}

/// Committed offsets.
impl Cluster {
    /// A group's offset in a partition, or `None` if it has none or either does not exist.
    pub fn committed(
        &self,
        group: &str,
        topic: &str,
        partition: impl Into<PartitionId>,
    ) -> Option<Offset> {
        self.shared.lock().groups.committed(group, topic, partition.into())
    }

    /// Every commit that was accepted from a client, oldest first, one entry for each partition.
    pub fn commit_history(&self, group: &str) -> Vec<LoggedCommit> {
        self.shared.lock().groups.commit_history(group).to_vec()
    }

    /// Sets a group's offset, with no epoch or metadata, even if the group has members. It does not
    /// show in the [`commit_history`](Self::commit_history).
    #[track_caller]
    pub fn set_committed(
        &self,
        group: &str,
        topic: &str,
        partition: impl Into<PartitionId>,
        offset: impl Into<Offset>,
    ) {
        let (mut state, partition) = (self.shared.lock_to_report(), partition.into());
        state.topics.partition_mut(topic, partition);
        state.groups.set_committed(group, topic, partition, offset.into());
    }

    /// The condition that a group's [`committed`](Self::committed) offset is exactly `offset`.
    pub fn until_committed(
        &self,
        group: &str,
        topic: &str,
        partition: impl Into<PartitionId>,
        offset: impl Into<Offset>,
    ) -> Until {
        let (partition, offset) = (partition.into(), offset.into());
        let what = format!("the group {group} to commit {offset} in {topic}-{partition}");
        let (group, topic) = (group.to_owned(), topic.to_owned());
        Until::new(&self.shared, what, move |state| {
            state.groups.committed(&group, &topic, partition) == Some(offset)
        })
    }
}

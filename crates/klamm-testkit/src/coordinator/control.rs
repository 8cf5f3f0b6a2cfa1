//! What a test can see and do that no request can.

use std::time::Instant;

use klamm_protocol::consumer_protocol::{ConsumerProtocolAssignment, ConsumerProtocolSubscription};
use klamm_protocol::{Offset, PartitionId};

use super::Coordinator;
use super::commit::Committed;
use super::member::Member;
use crate::{GroupView, LoggedCommit, MemberView};

impl Coordinator {
    /// The ids of all groups, in order.
    pub fn group_ids(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str)
    }

    /// A group as the last call left it.
    pub fn view(&self, group: &str) -> Option<GroupView> {
        let group = self.groups.get(group)?;
        let roster = &group.roster;
        let protocol = roster.protocol.as_deref();
        Some(GroupView {
            state: group.phase.state(),
            generation: roster.generation,
            assignor: roster.protocol.clone(),
            leader: roster.leader.clone(),
            members: roster.members.iter().map(|member| member.view(protocol)).collect(),
        })
    }

    /// The offset that an OffsetFetch would find.
    pub fn committed(&self, group: &str, topic: &str, partition: PartitionId) -> Option<Offset> {
        Some(self.groups.get(group)?.committed(topic, partition)?.offset)
    }

    /// Every commit that a client has made, oldest first.
    pub fn commit_history(&self, group: &str) -> &[LoggedCommit] {
        self.groups.get(group).map_or(&[], |group| &group.history)
    }

    /// Stores an offset whatever state the group is in, and leaves it out of the history.
    pub fn set_committed(
        &mut self,
        group: &str,
        topic: &str,
        partition: PartitionId,
        offset: Offset,
    ) {
        self.create_if_missing(group).set_committed(topic, partition, Committed::bare(offset));
    }

    /// Drops every group's offsets in a topic, as Kafka does when the topic is deleted.
    pub fn forget_topic(&mut self, topic: &str) {
        for group in self.groups.values_mut() {
            group.offsets.remove(topic);
        }
    }

    /// Makes the members join again. Returns whether there is such a group.
    pub fn rebalance(&mut self, group: &str, now: Instant) -> bool {
        let Some((group, mut turn)) = self.group(group, now) else { return false };
        group.rebalance(&mut turn);
        true
    }

    /// Removes a member as the end of its session does. Returns whether there was such a member.
    pub fn expire_member(&mut self, group: &str, member_id: &str, now: Instant) -> bool {
        let Some((group, mut turn)) = self.group(group, now) else { return false };
        let Ok(index) = group.roster.identify(member_id, None) else { return false };
        group.remove(index, turn.outbox);
        group.rebalance(&mut turn);
        true
    }

    /// Takes a group from its broker. It goes back to when it was last stable or empty, its clocks
    /// stop, and held and new requests get `NOT_COORDINATOR`. Offsets are kept.
    pub fn unload(&mut self, group: &str) {
        if let Some(group) = self.groups.get_mut(group) {
            group.unload(&mut self.outbox);
        }
    }

    /// Hands an [unloaded](Self::unload) group to a broker. Every session starts afresh.
    pub fn load(&mut self, group: &str, now: Instant) {
        if let Some(group) = self.groups.get_mut(group) {
            group.load(now);
        }
    }
}

impl Member {
    fn view(&self, protocol: Option<&str>) -> MemberView {
        let favourite = self.terms.protocols.first().map(|offer| offer.metadata.as_slice());
        let metadata = protocol.and_then(|name| self.metadata(name)).or(favourite);
        let subscription = ConsumerProtocolSubscription::from_bytes(metadata.unwrap_or_default());
        let assignment = ConsumerProtocolAssignment::from_bytes(&self.assignment);
        let mut assigned = Vec::new();
        for topic in assignment.unwrap_or_default().assigned_partitions {
            assigned.extend(topic.partitions.iter().map(|&id| (topic.topic.clone(), id)));
        }
        assigned.sort();
        MemberView {
            id: self.id.clone(),
            instance_id: self.instance_id.clone(),
            client_id: self.client_id.clone(),
            subscribed: subscription.unwrap_or_default().topics,
            assigned,
            is_waiting: self.is_waiting(),
        }
    }
}

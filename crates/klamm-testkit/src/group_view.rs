//! What a test can learn about a group.

use klamm_protocol::{LeaderEpoch, Offset, PartitionId};

/// A group at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupView {
    /// How far a rebalance has got.
    pub state: GroupState,
    /// How many times the members have finished joining. Becoming empty counts too.
    pub generation: i32,
    /// The assignor that won this generation's vote.
    pub assignor: Option<String>,
    /// The id of the member that assigns.
    pub leader: Option<String>,
    /// The members, oldest first.
    pub members: Vec<MemberView>,
}

impl GroupView {
    /// Whether the group is stable with exactly `members` members.
    pub fn is_stable_with(&self, members: usize) -> bool {
        self.state == GroupState::Stable && self.members.len() == members
    }
}

/// The states of a classic group, under Kafka's names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GroupState {
    /// It has no members, but may have offsets.
    Empty,
    /// It waits for the members to join.
    PreparingRebalance,
    /// It waits for the leader's assignments.
    CompletingRebalance,
    /// Every member has an assignment, though it may not have asked for it yet.
    Stable,
}

impl GroupState {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Empty => "Empty",
            Self::PreparingRebalance => "PreparingRebalance",
            Self::CompletingRebalance => "CompletingRebalance",
            Self::Stable => "Stable",
        }
    }
}

/// One member of a group. Bytes that are not in the consumer protocol show as empty lists.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberView {
    /// The member id: its instance id or client id, and a number that rises with each new member.
    pub id: String,
    /// Its name, if it is static.
    pub instance_id: Option<String>,
    /// The client id that it joined with.
    pub client_id: String,
    /// The topics of its latest JoinGroup.
    pub subscribed: Vec<String>,
    /// What the leader gave it in this generation, sorted.
    pub assigned: Vec<(String, PartitionId)>,
    /// Whether the coordinator is holding a JoinGroup or SyncGroup of its.
    pub is_waiting: bool,
}

/// One partition of an OffsetCommit that was accepted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoggedCommit {
    /// The member, or an empty string for a commit without membership.
    pub member_id: String,
    /// The generation that it gave, or -1.
    pub generation: i32,
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: PartitionId,
    /// The next offset to read.
    pub offset: Offset,
    /// The leader epoch, or [`LeaderEpoch::NONE`].
    pub epoch: LeaderEpoch,
    /// The metadata. As in Kafka, null is stored as an empty string.
    pub metadata: String,
}

//! The leader's duties: assigning every member's topics, and watching them afterwards.

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_chunk::TopicPartition;
use klamm_cluster::Metadata;
use klamm_protocol::ErrorCode;
use klamm_protocol::consumer_protocol::{
    self, ConsumerProtocolAssignment, ConsumerProtocolSubscription,
};
use klamm_protocol::join_group::{JoinGroupResponse, JoinGroupResponseMember};
use klamm_protocol::sync_group::SyncGroupRequestAssignment;

use super::join::{listed, unlisted};
use super::{Classic, Phase};
use crate::machine::Core;
use crate::machine::topics::{Stamp, fault};
use crate::{Assignor, Subscriber};

/// The members of a generation that has no assignment yet.
#[derive(Debug)]
pub(super) struct Roster {
    members: Vec<Subscriber>,
    /// Whether the group keeps its assignment, since only a static leader has restarted.
    is_assigned: bool,
    metadata: Stamp,
}

/// What the assignment rests on. The coordinator does not watch that.
#[derive(Debug)]
pub(super) struct Leadership {
    partition_counts: BTreeMap<String, usize>,
    metadata: Stamp,
    /// Since when some partitions are nobody's, until their old owners rejoin.
    withholding_since: Option<Instant>,
}

impl Classic {
    pub(super) fn take_lead(&self, response: JoinGroupResponse, core: &mut Core) -> Roster {
        let members: Vec<_> = response.members.into_iter().map(subscriber).collect();
        core.topics.watched = members.iter().flat_map(|member| &member.topics).cloned().collect();
        Roster { members, is_assigned: response.skip_assignment, metadata: core.topics.demand() }
    }

    pub(super) fn step_down(&mut self, core: &mut Core) {
        self.leadership = None;
        core.topics.watched.clear();
    }

    pub(super) fn assign(&mut self, core: &mut Core) {
        let Phase::Assigning(roster) = &self.phase else { return };
        let metadata = core.topics.since(roster.metadata);
        // None comes if every member has unsubscribed, as one may that still has a commit to make.
        if metadata.is_none() && !core.topics.watched.is_empty() {
            return;
        }
        let Some(assignor) = self.protocol.as_deref().and_then(Assignor::from_name) else {
            return self.expel(ErrorCode::INCONSISTENT_GROUP_PROTOCOL, core);
        };
        let counted =
            |name: &String| (name.clone(), metadata.and_then(|it| count(it, name)).unwrap_or(0));
        let partition_counts: BTreeMap<_, _> = core.topics.watched.iter().map(counted).collect();
        let shares =
            (!roster.is_assigned).then(|| assignor.assign(&roster.members, &partition_counts));
        let given = shares.as_ref().map(|shares| shares.iter().map(Vec::len).sum());
        let withholds = given.is_some_and(|given: usize| given < partition_counts.values().sum());
        let withholding_since = withholds.then(|| core.clock.now());
        let assignments = roster.members.iter().zip(shares.unwrap_or_default());
        let assignments = assignments.map(|(member, share)| assignment(member, &share)).collect();
        self.leadership =
            Some(Leadership { partition_counts, metadata: roster.metadata, withholding_since });
        (self.phase, core.changed) = (Phase::Syncing(assignments), true);
    }
}

impl Leadership {
    pub(super) fn calls_for_rebalance(&self, core: &mut Core) -> bool {
        // An old owner that is static and restarts just then never asks for the second round.
        let session = core.settings.session_timeout;
        self.withholding_since.is_some_and(|since| core.clock.elapsed(since, session))
            || core.topics.since(self.metadata).is_some_and(|metadata| {
                let differs =
                    |(name, was): (&String, _)| count(metadata, name).is_some_and(|it| it != was);
                self.partition_counts.iter().map(|(name, was)| (name, *was)).any(differs)
            })
    }
}

/// How many partitions a topic has, unless a passing fault hides that.
fn count(metadata: &Metadata, name: &str) -> Option<usize> {
    match fault(metadata, name) {
        None => metadata.topic(name).map(|topic| topic.partitions.len()),
        Some(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION) => Some(0),
        Some(code) => (!code.is_retriable()).then_some(0),
    }
}

/// One member's nonsense must not stop the others from being served.
pub fn subscriber(member: JoinGroupResponseMember) -> Subscriber {
    let id = member.member_id;
    let wish = ConsumerProtocolSubscription::from_bytes(&member.metadata).unwrap_or_else(|error| {
        tracing::warn!(
            "member {id} gets no partitions, since its subscription is unreadable: {error}"
        );
        ConsumerProtocolSubscription::default()
    });
    // Before the field existed, every client ended its user data with the generation.
    let in_user_data = wish.user_data.as_deref().and_then(|data| data.last_chunk()).copied();
    let generation =
        Some(wish.generation_id).filter(|it| *it >= 0).or(in_user_data.map(i32::from_be_bytes));
    let mut subscriber = Subscriber::new(id, wish.topics);
    subscriber.instance_id = member.group_instance_id;
    subscriber.owned = unlisted(wish.owned_partitions).collect();
    subscriber.generation = generation.filter(|it| *it >= 0);
    subscriber
}

/// Even an empty share is encoded, since Java fails on zero bytes.
fn assignment(member: &Subscriber, share: &[TopicPartition]) -> SyncGroupRequestAssignment {
    let assignment = ConsumerProtocolAssignment::default().assigned_partitions(listed(share));
    let bytes = assignment.to_bytes(consumer_protocol::VERSIONS.max);
    let bytes = bytes.expect("the names came out of strings of the same kind");
    SyncGroupRequestAssignment::default().member_id(member.member_id.clone()).assignment(bytes)
}

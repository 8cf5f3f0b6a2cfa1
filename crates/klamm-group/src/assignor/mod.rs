//! How the leader of a classic group shares out the partitions. Knows nothing of the wire.

mod group;
mod range;
mod round_robin;
mod sticky;

use std::collections::BTreeMap;
use std::fmt;

use klamm_chunk::TopicPartition;

use group::Group;

/// A way to share partitions among the members of a classic group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Assignor {
    /// Gives each subscriber of a topic one run of its partitions, as Java does without racks.
    ///
    /// Topics with equal counts and subscribers are split alike, which suits joins. The same
    /// members get the odd partitions of every topic, so many small topics load them unevenly.
    Range,
    /// Deals all partitions out in turn, skipping members that do not want them, as Java does.
    RoundRobin,
    /// Balances the members as well as their subscriptions allow, with the fewest moves that do.
    ///
    /// A partition that has to move goes to nobody until its owner has let go of it, so moving
    /// takes a second rebalance, but never a third. If several members claim a partition, the one
    /// with the highest generation is its owner. On a tie it goes to nobody in this round.
    CooperativeSticky,
}

impl Assignor {
    const ALL: [Self; 3] = [Self::Range, Self::RoundRobin, Self::CooperativeSticky];

    /// The name that members agree on in JoinGroup.
    pub fn name(self) -> &'static str {
        match self {
            Self::Range => "range",
            Self::RoundRobin => "roundrobin",
            Self::CooperativeSticky => "cooperative-sticky",
        }
    }

    /// The assignor with exactly this [name](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|assignor| assignor.name() == name)
    }

    /// Whether members go on reading their partitions during a rebalance (KIP-429).
    pub fn is_cooperative(self) -> bool {
        self == Self::CooperativeSticky
    }

    /// Returns a sorted list of partitions for each of `members`, in their order.
    ///
    /// What a member gets does not depend on that order. A topic that `partition_counts` lacks has
    /// no partitions. Duplicates, and claims to partitions that do not exist, are ignored.
    ///
    /// ```
    /// use std::collections::BTreeMap;
    ///
    /// use klamm_group::{Assignor, Subscriber};
    ///
    /// let members = [Subscriber::new("b", ["orders"]), Subscriber::new("a", ["orders"])];
    /// let shares = Assignor::Range.assign(&members, &BTreeMap::from([("orders".into(), 3)]));
    /// assert_eq!(format!("{shares:?}"), "[[orders-2], [orders-0, orders-1]]");
    /// ```
    pub fn assign(
        self,
        members: &[Subscriber],
        partition_counts: &BTreeMap<String, usize>,
    ) -> Vec<Vec<TopicPartition>> {
        let group = Group::new(members, partition_counts);
        group.publish(match self {
            Self::Range => range::assign(&group),
            Self::RoundRobin => round_robin::assign(&group),
            Self::CooperativeSticky => sticky::assign(&group),
        })
    }
}

impl fmt::Display for Assignor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What one member told the leader when it joined.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subscriber {
    /// The id that the coordinator gave it.
    pub member_id: String,
    /// Its name, if it is a static member.
    pub instance_id: Option<String>,
    /// The topics that it wants.
    pub topics: Vec<String>,
    /// The partitions that it says it is still reading.
    pub owned: Vec<TopicPartition>,
    /// The generation in which it got those. Any generation outranks none.
    pub generation: Option<i32>,
}

impl Subscriber {
    /// A dynamic member that owns nothing.
    pub fn new(
        member_id: impl Into<String>,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            member_id: member_id.into(),
            instance_id: None,
            topics: topics.into_iter().map(Into::into).collect(),
            owned: Vec::new(),
            generation: None,
        }
    }
}

//! Divides the partitions among the cohorts: for the best balance, and then for the fewest moves.
//!
//! Partitions flow to members through this network, and pay for not staying where they are:
//!
//! ```text
//!                          ┌──── as many as it owns, free ────┐
//! source ─ its count ─→ topic ─ at 1 each ─→ cohort ────→ member ─ a quota ─→ sink
//! ```
//!
//! The quota is the mean load rounded down, and then one more. If everyone reaches the first and
//! everything fits in the second, loads differ by at most one and the flow is the answer. If not,
//! the partitions that are left over can reach some members, and the others are short. No balanced
//! assignment gives the former a topic that the latter want, so each side is solved on its own.

use std::collections::BTreeMap;

use super::claims::Claims;
use super::flow::{Network, SINK, SOURCE, UNLIMITED};
use crate::assignor::group::{Cohort, Group, Partition};

/// Returns the partitions of each cohort.
pub(super) fn among_cohorts(group: &Group<'_>, claims: &Claims) -> Vec<Vec<Partition>> {
    let holdings = holdings(group, claims);
    let mut pools = vec![Vec::new(); group.cohorts.len()];
    let mut tiers = Vec::from_iter(Tier::whole(group));
    while let Some(tier) = tiers.pop() {
        let mut plan = Plan::new(group, tier, &holdings);
        if plan.fill_evenly() {
            plan.hand_out(claims, &mut pools);
        } else {
            tiers.extend(plan.cut());
        }
    }
    pools
}

/// For each member, how many partitions it owns of each topic that it still wants.
fn holdings(group: &Group<'_>, claims: &Claims) -> Vec<BTreeMap<usize, usize>> {
    let mut holdings = vec![BTreeMap::new(); group.members.len()];
    for topic in 0..group.topics.len() {
        for owner in group.partitions(topic).filter_map(|partition| claims.owner(partition)) {
            if group.cohorts[group.cohort_of[owner]].topics.binary_search(&topic).is_ok() {
                *holdings[owner].entry(topic).or_default() += 1;
            }
        }
    }
    holdings
}

/// Some cohorts, of which there is at least one, and the topics that they alone will read.
struct Tier {
    cohorts: Vec<usize>,
    topics: Vec<usize>,
}

impl Tier {
    fn whole(group: &Group<'_>) -> Option<Self> {
        let mut is_wanted = vec![false; group.topics.len()];
        for &topic in group.cohorts.iter().flat_map(|cohort| &cohort.topics) {
            is_wanted[topic] = true;
        }
        let topics = (0..group.topics.len()).filter(|&topic| is_wanted[topic]).collect();
        let cohorts: Vec<_> = (0..group.cohorts.len()).collect();
        (!cohorts.is_empty()).then_some(Self { cohorts, topics })
    }
}

/// The flow of one tier.
struct Plan<'a> {
    group: &'a Group<'a>,
    tier: Tier,
    network: Network,
}

impl<'a> Plan<'a> {
    fn new(group: &'a Group<'a>, tier: Tier, holdings: &[BTreeMap<usize, usize>]) -> Self {
        let nodes = Nodes::of(group);
        let mut network = Network::new(nodes.len);
        let mut in_tier = vec![false; group.topics.len()];
        for &topic in &tier.topics {
            in_tier[topic] = true;
            network.connect(SOURCE, nodes.topics + topic, group.topics[topic].count, 0);
        }
        for &cohort in &tier.cohorts {
            let Cohort { topics, members } = &group.cohorts[cohort];
            for &topic in topics.iter().filter(|&&topic| in_tier[topic]) {
                network.connect(nodes.topics + topic, nodes.cohorts + cohort, UNLIMITED, 1);
            }
            for &member in members {
                network.connect(nodes.cohorts + cohort, nodes.members + member, UNLIMITED, 0);
                for (&topic, &owned) in
                    holdings[member].iter().filter(|&(&topic, _)| in_tier[topic])
                {
                    network.connect(nodes.topics + topic, nodes.members + member, owned, 0);
                }
            }
        }
        Self { group, tier, network }
    }

    /// Returns whether the tier's loads can be within one of each other.
    fn fill_evenly(&mut self) -> bool {
        let Self { group, tier, network } = self;
        let nodes = Nodes::of(group);
        let members: Vec<_> =
            tier.cohorts.iter().flat_map(|&cohort| &group.cohorts[cohort].members).collect();
        let total: usize = tier.topics.iter().map(|&topic| group.topics[topic].count).sum();
        let mut offer = |quota| {
            for &member in &members {
                network.connect(nodes.members + member, SINK, quota, 0);
            }
            network.fill()
        };
        let odd = total % members.len();
        offer(total / members.len()) == total - odd && offer(1) == odd
    }

    /// Parts the cohorts that leftovers can reach, with their topics, from the rest.
    fn cut(self) -> [Tier; 2] {
        let nodes = Nodes::of(self.group);
        let part = |items: Vec<usize>, first_node: usize| -> (Vec<_>, Vec<_>) {
            items.into_iter().partition(|item| self.network.is_reached(first_node + item))
        };
        let cohorts = part(self.tier.cohorts, nodes.cohorts);
        let topics = part(self.tier.topics, nodes.topics);
        [
            Tier { cohorts: cohorts.0, topics: topics.0 },
            Tier { cohorts: cohorts.1, topics: topics.1 },
        ]
    }

    /// Turns the flow's counts into partitions.
    fn hand_out(self, claims: &Claims, pools: &mut [Vec<Partition>]) {
        let nodes = Nodes::of(self.group);
        for &topic in &self.tier.topics {
            let mut due: BTreeMap<_, _> = self.network.outflows(nodes.topics + topic).collect();
            let mut moving = Vec::new();
            for partition in self.group.partitions(topic) {
                if let Some(owner) = claims.owner(partition)
                    && let Some(staying @ 1..) = due.get_mut(&(nodes.members + owner))
                {
                    *staying -= 1;
                    pools[self.group.cohort_of[owner]].push(partition);
                } else {
                    moving.push(partition);
                }
            }
            for (node, &count) in due.range(nodes.cohorts..nodes.members) {
                pools[node - nodes.cohorts].extend(moving.drain(moving.len() - count..));
            }
        }
    }
}

/// The first node of each kind. Every tier uses the same numbers.
struct Nodes {
    topics: usize,
    cohorts: usize,
    members: usize,
    len: usize,
}

impl Nodes {
    fn of(group: &Group<'_>) -> Self {
        let topics = SINK + 1;
        let cohorts = topics + group.topics.len();
        let members = cohorts + group.cohorts.len();
        Self { topics, cohorts, members, len: members + group.members.len() }
    }
}

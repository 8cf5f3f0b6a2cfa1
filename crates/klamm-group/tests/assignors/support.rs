//! Short ways to write groups, and what the rules say about them.

use std::collections::BTreeMap;

use klamm_chunk::TopicPartition;
use klamm_group::{Assignor, Subscriber};

pub(crate) const ASSIGNORS: [Assignor; 3] =
    [Assignor::Range, Assignor::RoundRobin, Assignor::CooperativeSticky];

pub(crate) type Shares = Vec<Vec<TopicPartition>>;

#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub(crate) counts: BTreeMap<String, usize>,
    pub(crate) members: Vec<Subscriber>,
}

impl Group {
    pub(crate) fn new(counts: &[(&str, usize)], members: impl Into<Vec<Subscriber>>) -> Self {
        let counts = counts.iter().map(|&(topic, count)| (topic.to_owned(), count)).collect();
        Self { counts, members: members.into() }
    }

    pub(crate) fn assign(&self, assignor: Assignor) -> Shares {
        assignor.assign(&self.members, &self.counts)
    }

    /// Runs one cooperative rebalance, after which the members own what they were given.
    pub(crate) fn rebalance(&mut self) -> Shares {
        let shares = self.assign(Assignor::CooperativeSticky);
        for (member, share) in self.members.iter_mut().zip(&shares) {
            member.owned.clone_from(share);
            member.generation = Some(100);
        }
        shares
    }

    /// Where two cooperative rebalances lead.
    pub(crate) fn settled(&self) -> Shares {
        let mut group = self.clone();
        group.rebalance();
        group.rebalance()
    }

    pub(crate) fn subscribers(&self, topic: &str) -> Vec<usize> {
        let wants = |&member: &usize| self.members[member].topics.iter().any(|name| name == topic);
        (0..self.members.len()).filter(wants).collect()
    }

    /// The partitions that someone subscribes to, sorted.
    pub(crate) fn wanted(&self) -> Vec<TopicPartition> {
        let topics = self.counts.iter().filter(|(topic, _)| !self.subscribers(topic).is_empty());
        topics
            .flat_map(|(topic, &count)| {
                (0..count as i32).map(|index| TopicPartition::new(topic.as_str(), index))
            })
            .collect()
    }

    /// The members that claim `partition` with the highest generation.
    pub(crate) fn claimants(&self, partition: &TopicPartition) -> Vec<usize> {
        let generation = |member: usize| self.members[member].generation.unwrap_or(-1);
        let mut all: Vec<_> = (0..self.members.len()).collect();
        all.retain(|&member| self.members[member].owned.contains(partition));
        let highest = all.iter().map(|&member| generation(member)).max();
        all.retain(|&member| Some(generation(member)) == highest);
        all
    }
}

/// A member that wants `topics`, as in `"t0 t1"`.
pub(crate) fn member(id: &str, topics: &str) -> Subscriber {
    Subscriber::new(id, topics.split_whitespace())
}

/// A member that also owns partitions, as in `"t0-0 t1-2"`.
pub(crate) fn owner(id: &str, topics: &str, owned: &str, generation: i32) -> Subscriber {
    let parse = |name: &str| {
        let (topic, index) = name.split_once('-').unwrap();
        TopicPartition::new(topic, index.parse::<i32>().unwrap())
    };
    let mut member = member(id, topics);
    member.owned = owned.split_whitespace().map(parse).collect();
    member.generation = Some(generation);
    member
}

/// Each share as in `"t0-0 t1-2"`.
pub(crate) fn show(shares: &Shares) -> Vec<String> {
    let names = |share: &Vec<_>| share.iter().map(ToString::to_string).collect::<Vec<_>>();
    shares.iter().map(|share| names(share).join(" ")).collect()
}

pub(crate) fn count_of(topic: &str, share: &[TopicPartition]) -> usize {
    share.iter().filter(|partition| partition.topic() == topic).count()
}

/// The greatest less the least.
pub(crate) fn gap(numbers: impl Iterator<Item = usize> + Clone) -> usize {
    numbers.clone().max().unwrap_or(0) - numbers.min().unwrap_or(0)
}

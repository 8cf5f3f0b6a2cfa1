//! Who owns each partition, going by what the members say.

use crate::assignor::group::{Group, Partition};

pub(super) struct Claims {
    /// By topic and index.
    best: Vec<Vec<Option<Claim>>>,
}

#[derive(Clone, Copy)]
struct Claim {
    generation: Option<i32>,
    /// `None` if several members claim the partition in this generation.
    owner: Option<usize>,
}

impl Claims {
    /// A claim counts even if its member no longer wants the topic: it may still be reading.
    pub(super) fn settle(group: &Group<'_>) -> Self {
        let mut best: Vec<Vec<Option<Claim>>> =
            group.topics.iter().map(|topic| vec![None; topic.count]).collect();
        for (member, subscriber) in group.members.iter().enumerate() {
            // The wire's -1 says that there is none.
            let generation = subscriber.generation.filter(|&generation| generation >= 0);
            for partition in subscriber.owned.iter().filter_map(|owned| group.find(owned)) {
                match &mut best[partition.topic][partition.index] {
                    Some(rival) if rival.generation > generation => {}
                    Some(rival) if rival.generation == generation => {
                        rival.owner = rival.owner.filter(|&owner| owner == member);
                    }
                    slot => *slot = Some(Claim { generation, owner: Some(member) }),
                }
            }
        }
        Self { best }
    }

    pub(super) fn owner(&self, partition: Partition) -> Option<usize> {
        self.best[partition.topic][partition.index]?.owner
    }

    /// Whether `member` can have the partition without waiting for anyone to let go of it.
    pub(super) fn is_open_to(&self, partition: Partition, member: usize) -> bool {
        self.best[partition.topic][partition.index].is_none_or(|claim| claim.owner == Some(member))
    }
}

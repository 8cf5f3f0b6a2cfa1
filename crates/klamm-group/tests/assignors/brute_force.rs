//! The best that any assignment can do, found without the assignor's methods.

use std::collections::BTreeMap;

use crate::support::{Group, Shares};

/// Lower is better, and balance comes first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Score {
    /// From the heaviest down.
    loads: Vec<usize>,
    /// The partitions that are not with their owner.
    moves: usize,
}

impl Score {
    fn new(mut loads: Vec<usize>, moves: usize) -> Self {
        loads.sort_by(|a, b| b.cmp(a));
        Self { loads, moves }
    }

    pub(crate) fn of(group: &Group, shares: &Shares) -> Self {
        let mut moves = 0;
        for (member, share) in shares.iter().enumerate() {
            moves += share.iter().filter(|p| is_move(&group.claimants(p), member)).count();
        }
        Self::new(shares.iter().map(Vec::len).collect(), moves)
    }

    /// Tries each partition on each subscriber. Of the ways to reach the same loads, only the one
    /// with the fewest moves is followed further.
    pub(crate) fn best(group: &Group) -> Self {
        let mut reached = BTreeMap::from([(vec![0; group.members.len()], 0)]);
        for partition in group.wanted() {
            let claimants = group.claimants(&partition);
            let mut next = BTreeMap::new();
            for member in group.subscribers(partition.topic()) {
                for (loads, moves) in &reached {
                    let mut loads = loads.clone();
                    loads[member] += 1;
                    let moves = moves + usize::from(is_move(&claimants, member));
                    let fewest = next.entry(loads).or_insert(moves);
                    *fewest = moves.min(*fewest);
                }
            }
            reached = next;
        }
        reached.into_iter().map(|(loads, moves)| Self::new(loads, moves)).min().unwrap()
    }
}

fn is_move(claimants: &[usize], to: usize) -> bool {
    matches!(claimants, &[owner] if owner != to)
}

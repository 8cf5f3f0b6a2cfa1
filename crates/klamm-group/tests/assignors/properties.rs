//! What holds for every group.

use std::collections::BTreeSet;

use klamm_group::Assignor;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::brute_force::Score;
use crate::groups::{alike, large, small};
use crate::support::{ASSIGNORS, Group, Shares, count_of, gap};

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_wanted_partition_goes_to_one_subscriber(group in large()) {
        let eager = [Assignor::Range, Assignor::RoundRobin].map(|assignor| group.assign(assignor));
        for shares in eager.into_iter().chain([group.settled()]) {
            prop_assert_eq!(shares.len(), group.members.len());
            for (member, share) in shares.iter().enumerate() {
                prop_assert!(share.is_sorted());
                prop_assert!(share.iter().all(|p| group.subscribers(p.topic()).contains(&member)));
            }
            let mut all = shares.concat();
            all.sort();
            prop_assert_eq!(all, group.wanted());
        }
    }

    #[test]
    fn the_order_of_the_members_does_not_matter(
        (group, order) in large().prop_flat_map(|group| {
            let order = Just(Vec::from_iter(0..group.members.len())).prop_shuffle();
            (Just(group), order)
        }),
    ) {
        let members = order.iter().map(|&place| group.members[place].clone()).collect();
        let shuffled = Group { members, ..group.clone() };
        for assignor in ASSIGNORS {
            let shares = group.assign(assignor);
            let expected: Shares = order.iter().map(|&place| shares[place].clone()).collect();
            prop_assert_eq!(shuffled.assign(assignor), expected);
        }
    }

    #[test]
    fn range_splits_each_topic_into_even_runs(group in large()) {
        let shares = group.assign(Assignor::Range);
        for topic in group.counts.keys() {
            let subscribers = group.subscribers(topic);
            prop_assert!(gap(subscribers.iter().map(|&m| count_of(topic, &shares[m]))) <= 1);
        }
        for pair in shares.iter().flat_map(|share| share.windows(2)) {
            if pair[0].topic() == pair[1].topic() {
                prop_assert_eq!(pair[0].partition().0 + 1, pair[1].partition().0);
            }
        }
    }

    #[test]
    fn round_robin_splits_each_topic_evenly(group in large()) {
        let shares = group.assign(Assignor::RoundRobin);
        for topic in group.counts.keys() {
            let subscribers = group.subscribers(topic);
            prop_assert!(gap(subscribers.iter().map(|&m| count_of(topic, &shares[m]))) <= 1);
        }
    }

    #[test]
    fn round_robin_and_sticky_load_like_members_alike(group in alike()) {
        for shares in [group.assign(Assignor::RoundRobin), group.settled()] {
            prop_assert!(gap(shares.iter().map(Vec::len)) <= 1);
        }
    }

    #[test]
    fn sticky_spreads_each_topic_over_a_new_group(mut group in alike()) {
        group.members.iter_mut().for_each(|member| member.owned.clear());
        let shares = group.rebalance();
        for topic in group.counts.keys() {
            prop_assert!(gap(shares.iter().map(|share| count_of(topic, share))) <= 1);
        }
    }

    #[test]
    fn sticky_holds_back_just_what_another_member_claims(group in large()) {
        let shares = group.assign(Assignor::CooperativeSticky);
        for partition in group.wanted() {
            let mut takers: Vec<_> = (0..shares.len()).collect();
            takers.retain(|&member| shares[member].contains(&partition));
            match group.claimants(&partition)[..] {
                [] => prop_assert_eq!(takers.len(), 1, "{}", partition),
                [owner] => prop_assert!(takers.is_empty() || takers == [owner], "{}", partition),
                _ => prop_assert!(takers.is_empty(), "{}", partition),
            }
        }
    }

    #[test]
    fn sticky_revokes_only_in_the_first_round(mut group in large()) {
        let (first, second) = (group.rebalance(), group.rebalance());
        for (before, after) in first.iter().zip(&second) {
            prop_assert!(before.iter().all(|partition| after.contains(partition)));
        }
        prop_assert_eq!(group.rebalance(), second);
    }

    #[test]
    fn sticky_leaves_no_chain_of_moves_that_would_even_the_loads(group in large()) {
        let shares = group.settled();
        for (start, share) in shares.iter().enumerate() {
            for end in reachable(&group, &shares, start) {
                prop_assert!(share.len() < shares[end].len() + 2, "from {} to {}", start, end);
            }
        }
    }

    #[test]
    fn sticky_moves_no_more_than_the_best_balance_needs(group in small()) {
        prop_assert_eq!(Score::of(&group, &group.settled()), Score::best(&group));
    }

    #[test]
    fn sticky_revokes_nothing_to_give_it_back(group in large()) {
        let first = group.assign(Assignor::CooperativeSticky);
        for (member, share) in group.settled().iter().enumerate() {
            for partition in share.iter().filter(|p| group.claimants(p) == [member]) {
                prop_assert!(first[member].contains(partition), "{}", partition);
            }
        }
    }
}

/// The members that `start` could pass load to, directly or through others.
fn reachable(group: &Group, shares: &Shares, start: usize) -> BTreeSet<usize> {
    let mut seen = BTreeSet::from([start]);
    let mut pending = vec![start];
    while let Some(member) = pending.pop() {
        let topics: BTreeSet<_> = shares[member].iter().map(|p| p.topic()).collect();
        let takers = topics.into_iter().flat_map(|topic| group.subscribers(topic));
        pending.extend(takers.filter(|&taker| seen.insert(taker)));
    }
    seen
}

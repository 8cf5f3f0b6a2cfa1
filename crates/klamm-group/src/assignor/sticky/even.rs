//! Shares partitions among members that subscribe alike.
//!
//! Balance and the fewest moves fix only how many partitions each member keeps and takes. The
//! choice of which goes to spreading each topic, since topics differ in traffic.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::claims::Claims;
use crate::assignor::group::{Partition, Shares};

/// The indexes of some partitions, by topic.
type Hand = BTreeMap<usize, Vec<usize>>;

/// Returns a share of `pool` for each of `members`, which are sorted.
pub(super) fn share(members: &[usize], mut pool: Vec<Partition>, claims: &Claims) -> Shares {
    pool.sort_unstable();
    let mut hands = vec![Hand::new(); members.len()];
    let mut loose = Hand::new();
    for &partition in &pool {
        let seat = claims.owner(partition).and_then(|owner| members.binary_search(&owner).ok());
        let hand = seat.map_or(&mut loose, |seat| &mut hands[seat]);
        hand.entry(partition.topic).or_default().push(partition.index);
    }

    let quotas = quotas(&hands, pool.len());
    for (hand, &quota) in hands.iter_mut().zip(&quotas) {
        shed(hand, quota, &mut loose);
    }
    deal(loose, &hands, &quotas)
}

fn size(hand: &Hand) -> usize {
    hand.values().map(Vec::len).sum()
}

/// The odd partitions go to the members that own the most, where each can save a move.
fn quotas(hands: &[Hand], total: usize) -> Vec<usize> {
    let mut seats: Vec<_> = (0..hands.len()).collect();
    seats.sort_by_cached_key(|&seat| Reverse(size(&hands[seat])));
    let mut quotas = vec![total / hands.len(); hands.len()];
    for &seat in &seats[..total % hands.len()] {
        quotas[seat] += 1;
    }
    quotas
}

/// Gives up what exceeds `quota`, from the topics that the hand has most of. Among those it picks
/// the one with the fewest loose partitions, or a newcomer would get the same topic from everyone.
fn shed(hand: &mut Hand, quota: usize, loose: &mut Hand) {
    let excess = size(hand).saturating_sub(quota);
    let mut topics: BinaryHeap<_> = hand
        .iter_mut()
        .map(|(&topic, held)| {
            (held.len(), Reverse(loose.get(&topic).map_or(0, Vec::len)), topic, held)
        })
        .collect();
    for _ in 0..excess {
        let Some((len, Reverse(loose_len), topic, held)) = topics.pop() else { break };
        loose.entry(topic).or_default().extend(held.pop());
        topics.push((len - 1, Reverse(loose_len + 1), topic, held));
    }
}

/// Fills the hands up to their quotas. Each partition goes to the member that has the fewest of its
/// topic, and among those to the one with the most room.
fn deal(loose: Hand, hands: &[Hand], quotas: &[usize]) -> Shares {
    let mut shares = vec![Vec::new(); hands.len()];
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for (seat, hand) in hands.iter().enumerate() {
        for (&topic, held) in hand {
            shares[seat].extend(held.iter().map(|&index| Partition { topic, index }));
            holders.entry(topic).or_default().push((seat, held.len()));
        }
    }

    let room = |shares: &Shares, seat: usize| Reverse(quotas[seat] - shares[seat].len());
    // The members with room, as (partitions of the topic at hand, room, seat).
    let mut queue: BTreeSet<_> = (0..hands.len())
        .filter(|&seat| shares[seat].len() < quotas[seat])
        .map(|seat| (0, room(&shares, seat), seat))
        .collect();
    for (topic, indexes) in loose {
        for (seat, held) in holders.remove(&topic).unwrap_or_default() {
            if queue.remove(&(0, room(&shares, seat), seat)) {
                queue.insert((held, room(&shares, seat), seat));
            }
        }
        for index in indexes {
            let (held, _, seat) = queue.pop_first().expect("the quotas add up to the pool");
            shares[seat].push(Partition { topic, index });
            if shares[seat].len() < quotas[seat] {
                queue.insert((held + 1, room(&shares, seat), seat));
            }
        }
        // Resetting only those that have some keeps many small topics cheap.
        while let Some(&(held @ 1.., room, seat)) = queue.last() {
            queue.remove(&(held, room, seat));
            queue.insert((0, room, seat));
        }
    }
    shares
}

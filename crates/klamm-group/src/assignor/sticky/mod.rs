//! The `cooperative-sticky` assignor (KIP-429).
//!
//! 1. [`claims`] settles who owns what now.
//! 2. [`split`] divides the partitions among the cohorts, the sets of members that subscribe alike.
//! 3. [`even`] shares each cohort's partitions among its members.
//! 4. A partition that is to change hands is held back, so that it never has two readers.
//!
//! Two rounds are enough because the moves are the fewest possible. In the second, each member owns
//! a part of its share of a balanced assignment, so the fewest is none.

mod claims;
mod even;
mod flow;
mod split;

use super::group::{Group, Shares};
use claims::Claims;

pub(super) fn assign(group: &Group<'_>) -> Shares {
    let claims = Claims::settle(group);
    let mut shares = vec![Vec::new(); group.members.len()];
    for (cohort, pool) in group.cohorts.iter().zip(split::among_cohorts(group, &claims)) {
        let targets = even::share(&cohort.members, pool, &claims);
        for (&member, mut target) in cohort.members.iter().zip(targets) {
            target.retain(|&partition| claims.is_open_to(partition, member));
            shares[member] = target;
        }
    }
    shares
}

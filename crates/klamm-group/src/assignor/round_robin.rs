//! The `roundrobin` assignor.

use super::group::{Group, Shares};

pub(super) fn assign(group: &Group<'_>) -> Shares {
    let mut shares = vec![Vec::new(); group.members.len()];
    // The turn carries over from one topic to the next.
    let mut turn = 0;
    for (topic, subscribers) in group.subscribers().iter().enumerate() {
        let passed = subscribers.partition_point(|&member| member < turn);
        let takers = subscribers.iter().cycle().skip(passed);
        for (partition, &member) in group.partitions(topic).zip(takers) {
            shares[member].push(partition);
            turn = member + 1;
        }
    }
    shares
}

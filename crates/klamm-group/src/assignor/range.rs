//! The `range` assignor.

use super::group::{Group, Shares};

pub(super) fn assign(group: &Group<'_>) -> Shares {
    let mut shares = vec![Vec::new(); group.members.len()];
    for (topic, subscribers) in group.subscribers().iter().enumerate() {
        let count = group.topics[topic].count;
        let mut partitions = group.partitions(topic);
        for (place, &member) in subscribers.iter().enumerate().take(count) {
            let len = count / subscribers.len() + usize::from(place < count % subscribers.len());
            shares[member].extend(partitions.by_ref().take(len));
        }
    }
    shares
}

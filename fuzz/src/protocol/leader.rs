//! What a leader makes of other members' subscriptions, with their claims and user data.

use std::collections::{BTreeMap, BTreeSet};

use klamm_group::Assignor;
use klamm_group::machine::subscriber;
use klamm_protocol::join_group::JoinGroupResponseMember;

use crate::input::sections;

const PARTITIONS: usize = 5;

/// Whatever they say, no partition gets two owners, or one that does not want its topic.
pub(super) fn check(data: &[u8]) {
    let member = |(id, metadata): (usize, &[u8])| {
        let member = JoinGroupResponseMember::default().member_id(id.to_string());
        subscriber(member.metadata(metadata.to_vec()))
    };
    let members: Vec<_> = sections(data).into_iter().take(8).enumerate().map(member).collect();
    let topics = members.iter().flat_map(|member| &member.topics).take(16);
    let counts: BTreeMap<_, _> = topics.map(|topic| (topic.clone(), PARTITIONS)).collect();
    for assignor in [Assignor::Range, Assignor::RoundRobin, Assignor::CooperativeSticky] {
        let mut given = BTreeSet::new();
        for (member, share) in members.iter().zip(assignor.assign(&members, &counts)) {
            for partition in share {
                assert!(member.topics.iter().any(|topic| topic == partition.topic()));
                assert!((0..PARTITIONS as i32).contains(&partition.partition().0));
                assert!(given.insert(partition));
            }
        }
        assert!(assignor.is_cooperative() || given.len() == counts.len() * PARTITIONS);
    }
}

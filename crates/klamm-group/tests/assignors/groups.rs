//! Random groups, with all the faults that another client's subscription can have.

use klamm_chunk::TopicPartition;
use klamm_group::Subscriber;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::support::Group;

/// Few enough partitions to try every assignment.
pub(crate) fn small() -> impl Strategy<Value = Group> {
    group(5, 4, 4)
}

pub(crate) fn large() -> impl Strategy<Value = Group> {
    group(12, 8, 14)
}

/// Members that all want every topic.
pub(crate) fn alike() -> impl Strategy<Value = Group> {
    large().prop_map(|mut group| {
        for member in &mut group.members {
            member.topics.extend(group.counts.keys().cloned());
        }
        group
    })
}

fn group(members: usize, topics: usize, partitions: usize) -> impl Strategy<Value = Group> {
    // Each partition is claimed by one member or none, besides the stray claims of `member`.
    let topic = vec(0..=members, 0..=partitions);
    (vec(topic, topics), vec(member(topics, partitions), 0..=members)).prop_map(
        |(topics, members)| {
            let mut group = Group::new(&[], members);
            for (topic, owners) in topics.iter().enumerate() {
                group.counts.insert(name(topic), owners.len());
                for (index, &owner) in (0..).zip(owners) {
                    if let Some(member) = group.members.get_mut(owner) {
                        member.owned.push(TopicPartition::new(name(topic), index));
                    }
                }
            }
            for (place, member) in group.members.iter_mut().enumerate() {
                member.member_id += &place.to_string();
            }
            group
        },
    )
}

fn member(topics: usize, partitions: usize) -> impl Strategy<Value = Subscriber> {
    // The last topic does not exist.
    let topic = (0..=topics).prop_map(name);
    let stray = (topic.clone(), -1..=partitions as i32)
        .prop_map(|(topic, index)| TopicPartition::new(topic, index));
    let ids = (0..10_u8, option::weighted(0.3, 0..10_u8));
    (ids, vec(topic, 0..=5), vec(stray, 0..4), option::of(-1..3)).prop_map(
        |((id, instance), topics, owned, generation)| {
            let mut member = Subscriber::new(format!("m{id}"), topics);
            member.instance_id = instance.map(|instance| format!("i{instance}"));
            member.owned = owned;
            member.generation = generation;
            member
        },
    )
}

fn name(topic: usize) -> String {
    format!("t{topic}")
}

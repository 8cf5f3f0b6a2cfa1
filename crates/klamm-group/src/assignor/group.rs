//! The input, cleaned up and numbered so that the assignors need not handle names.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use klamm_chunk::TopicPartition;

use super::Subscriber;

/// Members are numbered in Java's order, and topics in the order of their names.
pub(super) struct Group<'a> {
    pub(super) members: Vec<&'a Subscriber>,
    /// The topics that have partitions, wanted or not.
    pub(super) topics: Vec<Topic>,
    pub(super) cohorts: Vec<Cohort>,
    /// The cohort of each member.
    pub(super) cohort_of: Vec<usize>,
    /// Where each member stands in the caller's list.
    places: Vec<usize>,
    topic_numbers: HashMap<&'a str, usize>,
}

pub(super) struct Topic {
    name: Arc<str>,
    pub(super) count: usize,
}

/// All the members with one subscription. Both lists are sorted and free of duplicates.
pub(super) struct Cohort {
    pub(super) topics: Vec<usize>,
    pub(super) members: Vec<usize>,
}

/// A partition that exists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Partition {
    pub(super) topic: usize,
    pub(super) index: usize,
}

/// The partitions of each member, in any order.
pub(super) type Shares = Vec<Vec<Partition>>;

impl<'a> Group<'a> {
    pub(super) fn new(members: &'a [Subscriber], counts: &'a BTreeMap<String, usize>) -> Self {
        let mut places: Vec<_> = (0..members.len()).collect();
        places.sort_by_cached_key(|&place| rank(&members[place]));
        let members: Vec<_> = places.iter().map(|&place| &members[place]).collect();

        let mut topics = Vec::new();
        let mut topic_numbers = HashMap::new();
        for (name, &count) in counts.iter().filter(|&(_, &count)| count > 0) {
            topic_numbers.insert(name.as_str(), topics.len());
            // A partition's index is an `i32`.
            topics.push(Topic { name: name.as_str().into(), count: count.min(i32::MAX as usize) });
        }

        let cohorts = cohorts(&members, &topic_numbers);
        let mut cohort_of = vec![0; members.len()];
        for (number, cohort) in cohorts.iter().enumerate() {
            cohort.members.iter().for_each(|&member| cohort_of[member] = number);
        }
        Self { members, topics, cohorts, cohort_of, places, topic_numbers }
    }

    pub(super) fn find(&self, partition: &TopicPartition) -> Option<Partition> {
        let topic = *self.topic_numbers.get(partition.topic())?;
        let index = usize::try_from(partition.partition().0).ok()?;
        (index < self.topics[topic].count).then_some(Partition { topic, index })
    }

    pub(super) fn partitions(&self, topic: usize) -> impl Iterator<Item = Partition> {
        (0..self.topics[topic].count).map(move |index| Partition { topic, index })
    }

    /// The members that want each topic, in order.
    pub(super) fn subscribers(&self) -> Vec<Vec<usize>> {
        let mut subscribers = vec![Vec::new(); self.topics.len()];
        for cohort in &self.cohorts {
            for &topic in &cohort.topics {
                subscribers[topic].extend_from_slice(&cohort.members);
            }
        }
        subscribers.iter_mut().for_each(|members| members.sort());
        subscribers
    }

    /// Goes back to names, and to the caller's order of members.
    pub(super) fn publish(&self, shares: Shares) -> Vec<Vec<TopicPartition>> {
        let name = |Partition { topic, index }| {
            TopicPartition::new(Arc::clone(&self.topics[topic].name), index as i32)
        };
        let mut published = vec![Vec::new(); self.members.len()];
        for (mut share, &place) in shares.into_iter().zip(&self.places) {
            share.sort_unstable();
            published[place] = share.into_iter().map(name).collect();
        }
        published
    }
}

/// Static members come first, by a name that outlives a restart.
fn rank(member: &Subscriber) -> impl Ord {
    // Java compares strings by their UTF-16 units.
    let units = |id: &str| id.encode_utf16().collect::<Vec<_>>();
    let Subscriber { member_id, instance_id, topics, owned, generation } = member;
    let java = (instance_id.is_none(), instance_id.as_deref().map(units), units(member_id));
    // Even a repeated id must not let the caller's order show.
    (java, generation, topics, owned)
}

fn cohorts(members: &[&Subscriber], topic_numbers: &HashMap<&str, usize>) -> Vec<Cohort> {
    let mut cohorts = BTreeMap::<_, Vec<_>>::new();
    let mut next = 0;
    // Most groups repeat one list, and comparing it costs far less than looking its names up.
    for run in members.chunk_by(|a, b| a.topics == b.topics) {
        let known = run[0].topics.iter().filter_map(|name| topic_numbers.get(name.as_str()));
        let mut topics: Vec<_> = known.copied().collect();
        topics.sort_unstable();
        topics.dedup();
        cohorts.entry(topics).or_default().extend(next..next + run.len());
        next += run.len();
    }
    cohorts.into_iter().map(|(topics, members)| Cohort { topics, members }).collect()
}

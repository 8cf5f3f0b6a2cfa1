//! Topics and partitions as the flags name them, and as an archive has them.

use anyhow::{Result, bail, ensure};
use klamm::{Assignment, Consumer, Subscription, TopicPartition};

use crate::exit;

/// How many names a message lists.
const MOST_NAMES: usize = 8;

#[derive(Debug)]
pub(super) struct Wanted {
    /// Names and patterns. None means all that the archive has.
    pub(super) topics: Vec<String>,
    /// None means all.
    pub(super) partitions: Vec<i32>,
}

impl Wanted {
    pub(super) fn named(&self) -> impl Iterator<Item = &String> {
        self.topics.iter().filter(|topic| !is_pattern(topic))
    }

    pub(super) fn subscriptions(&self) -> impl Iterator<Item = Subscription> {
        // The library matches whole names, and kcat their starts.
        self.topics.iter().map(|topic| match is_pattern(topic) {
            true => Subscription::pattern(format!("(?:{topic}).*")),
            false => topic.as_str().into(),
        })
    }

    pub(super) fn assignments(&self) -> Vec<Assignment> {
        let of_topic = |topic: &String| match &self.partitions[..] {
            [] => vec![Assignment::topic(topic)],
            some => some.iter().map(|&index| Assignment::partition(topic, index)).collect(),
        };
        self.topics.iter().flat_map(of_topic).collect()
    }

    /// Everything in the archive that `-p` lets through.
    pub(super) async fn all_archived(&self, consumer: &Consumer) -> Result<Vec<TopicPartition>> {
        let mut found = consumer.archived_partitions(None).await?;
        ensure!(!found.is_empty(), "the archive holds no partition");
        let has = |index: &&i32| found.iter().any(|it| it.partition().0 == **index);
        if let Some(index) = self.partitions.iter().find(|index| !has(index)) {
            bail!("the archive has no partition {index}; it has {}", some_of(&found));
        }
        found
            .retain(|it| self.partitions.is_empty() || self.partitions.contains(&it.partition().0));
        Ok(found)
    }

    /// Words for the first named topic that the archive lacks, unless it has nothing at all.
    pub(super) async fn first_unarchived(&self, consumer: &Consumer) -> Result<Option<String>> {
        for topic in self.named() {
            if consumer.archived_partitions(Some(topic)).await?.is_empty() {
                let all = consumer.archived_partitions(None).await?;
                return Ok(alternatives(topic, &topics_of(&all)));
            }
        }
        Ok(None)
    }
}

pub(super) fn is_pattern(topic: &str) -> bool {
    topic.starts_with('^')
}

/// The partitions are sorted.
pub(super) fn topics_of(partitions: &[TopicPartition]) -> Vec<&str> {
    let mut topics: Vec<_> = partitions.iter().map(TopicPartition::topic).collect();
    topics.dedup();
    topics
}

fn alternatives(topic: &str, topics: &[&str]) -> Option<String> {
    (!topics.is_empty()).then(|| match exit::nearest(topic, topics.iter().copied()) {
        Some(near) => format!("the archive has no topic {topic}; did you mean {near}?"),
        None => format!("the archive has no topic {topic}; it has {}", some_of(topics)),
    })
}

fn some_of(names: &[impl ToString]) -> String {
    let shown: Vec<_> = names.iter().take(MOST_NAMES).map(ToString::to_string).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

//! The topics that are being written to, and the choice of a partition.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Instant;

use klamm_protocol::{ErrorCode, Uuid};

use super::Round;
use super::partition::Partition;

#[derive(Debug, Default)]
pub(super) struct Topics {
    list: Vec<Topic>,
    by_name: HashMap<Arc<str>, usize>,
    /// The places of forgotten topics.
    vacant: Vec<usize>,
    /// The one that was looked up last, which spares most records the hashing.
    last: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Topic {
    pub(super) name: Arc<str>,
    pub(super) id: Option<Uuid>,
    /// It never shrinks, as a partition that has gone may still have batches.
    pub(super) partitions: Vec<Partition>,
    /// How many partitions it has now, or 0 until that is known.
    pub(super) count: u32,
    /// Why the last answer did not describe it, and since when none has.
    pub(super) problem: Option<(ErrorCode, Instant)>,
    pub(super) is_wanted: bool,
    pub(super) asked: Round,
    pub(super) answered: Round,
    pub(super) stale_at: Instant,
    pub(super) used_at: Instant,
    /// The length of its last batch, by which the next one's buffer is sized.
    pub(super) usual_len: usize,
    pub(super) sticky: Option<Sticky>,
}

/// Where records without a key go for now.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sticky {
    pub(super) partition: usize,
    pub(super) bytes: usize,
}

/// A partition's place in [`Topics`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) topic: usize,
    pub(super) partition: usize,
}

impl Topics {
    #[inline]
    pub(super) fn find(&mut self, name: &str) -> Option<usize> {
        if self.last.is_none_or(|last| *self.list[last].name != *name) {
            self.last = Some(*self.by_name.get(name)?);
        }
        self.last
    }

    pub(super) fn add(&mut self, name: &str, now: Instant) -> usize {
        let topic = Topic::new(name, now);
        let index = self.vacant.pop().unwrap_or(self.list.len());
        self.by_name.insert(topic.name.clone(), index);
        match self.list.get_mut(index) {
            Some(vacant) => *vacant = topic,
            None => self.list.push(topic),
        }
        index
    }

    /// Returns whether any topic was forgotten.
    pub(super) fn forget(&mut self, is_idle: impl Fn(&Topic) -> bool) -> bool {
        let before = self.vacant.len();
        self.vacant
            .extend(self.by_name.extract_if(|_, at| is_idle(&self.list[*at])).map(|it| it.1));
        // The map's order is random, and a seeded run must repeat itself.
        self.vacant[before..].sort_unstable();
        for &index in &self.vacant[before..] {
            self.list[index] = Topic::new("", self.list[index].used_at);
            self.last = None;
        }
        self.vacant.len() > before
    }

    /// A forgotten topic is among them, with no partitions.
    pub(super) fn all(&mut self) -> &mut [Topic] {
        &mut self.list
    }

    pub(super) fn partitions(&self) -> impl Iterator<Item = &Partition> {
        self.list.iter().flat_map(|topic| &topic.partitions)
    }

    /// The first partition at or after `key`.
    pub(super) fn seek(&self, key: Key) -> Option<Key> {
        let mut partition = key.partition;
        for (topic, it) in self.list.iter().enumerate().skip(key.topic) {
            if partition < it.partitions.len() {
                return Some(Key { topic, partition });
            }
            partition = 0;
        }
        None
    }

    pub(super) fn after(&self, key: Key) -> Option<Key> {
        self.seek(Key { partition: key.partition + 1, ..key })
    }
}

impl Topic {
    fn new(name: &str, now: Instant) -> Self {
        Self {
            name: name.into(),
            id: None,
            partitions: Vec::new(),
            count: 0,
            problem: None,
            is_wanted: false,
            asked: Round::default(),
            answered: Round::default(),
            stale_at: now,
            used_at: now,
            usual_len: 0,
            sticky: None,
        }
    }

    /// The better of two random partitions, so that a slow broker gets less (KIP-794) at a cost that
    /// does not grow with the topic.
    pub(super) fn draw(&self, random: &mut fastrand::Rng) -> usize {
        let partitions = &self.partitions[..self.count as usize];
        let mut draw = || {
            let start = random.usize(..partitions.len());
            let mut onwards = (start..partitions.len()).chain(0..start);
            onwards.find(|&at| partitions[at].leader.is_some()).unwrap_or(start)
        };
        std::cmp::min_by_key(draw(), draw(), |&at| partitions[at].queue.len())
    }
}

impl Index<usize> for Topics {
    type Output = Topic;

    #[inline]
    fn index(&self, index: usize) -> &Topic {
        &self.list[index]
    }
}

impl IndexMut<usize> for Topics {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Topic {
        &mut self.list[index]
    }
}

impl Index<Key> for Topics {
    type Output = Partition;

    #[inline]
    fn index(&self, key: Key) -> &Partition {
        &self.list[key.topic].partitions[key.partition]
    }
}

impl IndexMut<Key> for Topics {
    #[inline]
    fn index_mut(&mut self, key: Key) -> &mut Partition {
        &mut self.list[key.topic].partitions[key.partition]
    }
}

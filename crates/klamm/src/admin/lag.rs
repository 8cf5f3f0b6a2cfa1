//! A group's commits and owners, set against the ends of its partitions.

use std::collections::BTreeMap;

use super::{Admin, OffsetRange};
use crate::{Committed, Error, GroupDescription, MemberDescription, Offset, TopicPartition};

/// How far a group is behind.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupLag {
    /// The group's name.
    pub group: String,
    /// Its state and members. A group of another kind, such as Kafka Streams', shows only offsets.
    pub description: Option<GroupDescription>,
    /// Each partition that has a commit or an owner, sorted.
    pub partitions: Vec<PartitionLag>,
}

/// How far a group is behind in one partition.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionLag {
    /// The partition.
    pub partition: TopicPartition,
    /// The next offset that the group is to read, if it has committed one.
    pub committed: Option<Offset>,
    /// Where the partition begins and ends, or why that is not known.
    pub offsets: Result<OffsetRange, Error>,
    /// Its owner's place among the description's members.
    owner: Option<usize>,
}

/// What the coordinator says of a group.
struct Standing {
    group: String,
    description: Option<GroupDescription>,
    /// Each partition's commit and owner.
    partitions: BTreeMap<TopicPartition, (Option<Offset>, Option<usize>)>,
}

impl GroupLag {
    /// The sum of the lags that are known.
    pub fn total(&self) -> u64 {
        self.partitions.iter().filter_map(PartitionLag::lag).fold(0, u64::saturating_add)
    }

    /// The member that holds one of this group's [`partitions`](Self::partitions), if any does.
    pub fn owner(&self, partition: &PartitionLag) -> Option<&MemberDescription> {
        self.description.as_ref()?.members.get(partition.owner?)
    }
}

impl PartitionLag {
    /// The offsets from the commit to the end, if both are known. A commit past the end gives 0.
    pub fn lag(&self) -> Option<u64> {
        let end = self.offsets.as_ref().ok()?.end;
        Some(end.0.saturating_sub(self.committed?.0).try_into().unwrap_or(0))
    }
}

impl Admin {
    /// How far a group is behind, or `None` if there is no such group.
    pub async fn lag(&self, group: &str) -> Result<Option<GroupLag>, Error> {
        self.lags([group], |_| true).await.pop().expect("there is an answer for each group")
    }

    /// As [`lag`](Self::lag) for each group in turn, over the topics that are `wanted`. The leaders
    /// are asked once for them all, and after the commits are read.
    pub async fn lags(
        &self,
        groups: impl IntoIterator<Item = impl AsRef<str>>,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<Result<Option<GroupLag>, Error>> {
        let mut standings = Vec::new();
        for group in groups {
            standings.push(self.standing(group.as_ref()).await);
        }
        let mut partitions = Vec::new();
        for standing in standings.iter_mut().flatten().flatten() {
            standing.partitions.retain(|name, _| wanted(name.topic()));
            partitions.extend(standing.partitions.keys().cloned());
        }
        let offsets = self.offsets(partitions).await;
        standings.into_iter().map(|it| Ok(it?.map(|it| it.against(&offsets)))).collect()
    }

    async fn standing(&self, group: &str) -> Result<Option<Standing>, Error> {
        let description = self.describe_group(group).await?;
        let committed = self.committed(group).await?;
        let exists = description.is_some() || !committed.is_empty();
        Ok(exists.then(|| Standing::new(group, description, committed)))
    }
}

impl Standing {
    fn new(
        group: &str,
        description: Option<GroupDescription>,
        committed: BTreeMap<TopicPartition, Committed>,
    ) -> Self {
        let commits = committed.into_iter().map(|(name, it)| (name, (Some(it.offset()), None)));
        let mut partitions: BTreeMap<_, _> = commits.collect();
        for (index, member) in description.iter().flat_map(|it| &it.members).enumerate() {
            for name in &member.partitions {
                partitions.entry(name.clone()).or_default().1 = Some(index);
            }
        }
        Self { group: group.to_owned(), description, partitions }
    }

    fn against(self, offsets: &BTreeMap<TopicPartition, Result<OffsetRange, Error>>) -> GroupLag {
        let partitions = self.partitions.into_iter().map(|(partition, (committed, owner))| {
            PartitionLag { offsets: offsets[&partition].clone(), partition, committed, owner }
        });
        GroupLag {
            group: self.group,
            description: self.description,
            partitions: partitions.collect(),
        }
    }
}

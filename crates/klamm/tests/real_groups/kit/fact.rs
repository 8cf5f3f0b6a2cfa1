//! One thing that a member did, and the line that tells of it from another process.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use klamm::{PartitionId, TopicPartition};

pub(crate) type Partitions = BTreeSet<TopicPartition>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Fact {
    Assigned(Partitions),
    /// It reads no more of these, and has yet to hand them over.
    Revoking(Partitions),
    Lost(Partitions),
    /// The tests write the numbers from 0 as values, each once.
    Read {
        partition: TopicPartition,
        offset: i64,
        number: u64,
    },
    /// It is about to close, or has been killed.
    Ended,
    Failed(String),
}

impl Fact {
    /// The reverse of `Display`. Other lines, such as a client's log, give `None`.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        let mut words = rest.split_whitespace();
        Some(match verb {
            "assigned" => Self::Assigned(words.map(partition).collect::<Option<_>>()?),
            "revoking" => Self::Revoking(words.map(partition).collect::<Option<_>>()?),
            "lost" => Self::Lost(words.map(partition).collect::<Option<_>>()?),
            "read" => Self::Read {
                partition: partition(words.next()?)?,
                offset: words.next()?.parse().ok()?,
                number: words.next()?.parse().ok()?,
            },
            "ended" => Self::Ended,
            "failed" => Self::Failed(rest.to_owned()),
            _ => return None,
        })
    }

    pub(crate) fn concerns(&self, name: &TopicPartition) -> bool {
        match self {
            Self::Assigned(names) | Self::Revoking(names) | Self::Lost(names) => {
                names.contains(name)
            }
            Self::Read { partition, .. } => partition == name,
            Self::Ended | Self::Failed(_) => true,
        }
    }
}

impl Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, names) = match self {
            Self::Assigned(names) => ("assigned", names),
            Self::Revoking(names) => ("revoking", names),
            Self::Lost(names) => ("lost", names),
            Self::Read { partition, offset, number } => {
                return write!(f, "read {} {offset} {number}", word(partition));
            }
            Self::Ended => return f.write_str("ended"),
            Self::Failed(why) => return write!(f, "failed {why}"),
        };
        f.write_str(verb)?;
        names.iter().try_for_each(|name| write!(f, " {}", word(name)))
    }
}

fn partition(word: &str) -> Option<TopicPartition> {
    let (topic, index) = word.rsplit_once('-')?;
    Some(TopicPartition::new(topic, PartitionId(index.parse().ok()?)))
}

fn word(name: &TopicPartition) -> String {
    format!("{}-{}", name.topic(), name.partition().0)
}

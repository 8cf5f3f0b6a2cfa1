//! The forms of `-t`: `TOPIC`, `TOPIC:PARTITION` and `TOPIC:PARTITION:TIME`.

use std::str::FromStr;

use klamm::PartitionId;

use crate::args::parse_time;

const TIMES: &str = "expected a time with its zone such as 2024-05-01T12:00:00Z, an age such as 15m, \
    or milliseconds since 1970";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Query {
    pub(super) topic: String,
    /// `None` is every partition.
    pub(super) partition: Option<PartitionId>,
    pub(super) moment: Option<Moment>,
}

/// A place in a log to find the offset of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Moment {
    First,
    Millis(i64),
    End,
}

impl Query {
    /// One query for each of `partitions`, unless there are none or it names its own.
    pub(super) fn narrow(self, partitions: &[i32]) -> Vec<Self> {
        if self.partition.is_some() || partitions.is_empty() {
            return vec![self];
        }
        let one = |id: &i32| Self { partition: Some(PartitionId(*id)), ..self.clone() };
        partitions.iter().map(one).collect()
    }
}

impl FromStr for Query {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A time has colons of its own.
        let mut parts = text.splitn(3, ':');
        let topic = parts.next().filter(|it| !it.is_empty()).ok_or("the topic's name is empty")?;
        let partition = parts.next().map(|number| match number.parse() {
            Ok(number @ 0..) => Ok(PartitionId(number)),
            _ => Err("the partition must be a number from 0 on"),
        });
        let (partition, moment) = (partition.transpose()?, parts.next().map(str::parse));
        Ok(Self { topic: topic.to_owned(), partition, moment: moment.transpose()? })
    }
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<i64>() {
            Ok(-1) => Ok(Self::End),
            Ok(-2) => Ok(Self::First),
            Ok(..0) => {
                Err("of the negative times, only -1 for the end and -2 for the first are known")
            }
            _ => parse_time(text).map(Self::Millis).map_err(|_| TIMES),
        }
    }
}

//! From the queries to one answer for each partition and time.

use std::collections::{BTreeMap, BTreeSet};

use klamm::{Admin, Error, Offset, OffsetRange, TimedOffset, TopicPartition};

use super::query::{Moment, Query};

type Question = (TopicPartition, Option<Moment>);

#[derive(Debug)]
pub(super) struct Row {
    pub(super) partition: TopicPartition,
    pub(super) moment: Option<Moment>,
    pub(super) answer: Result<Answer, Error>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Answer {
    pub(super) range: OffsetRange,
    /// The offset at the row's moment. A time after the last record has none.
    pub(super) offset: Option<Offset>,
    /// The time of the record that was found by time.
    pub(super) timestamp: Option<i64>,
}

/// `existing` is sorted.
pub(super) fn expand(
    queries: &[Query],
    at: Option<Moment>,
    existing: &[TopicPartition],
) -> BTreeSet<Question> {
    let mut questions = BTreeSet::new();
    for Query { topic, partition, moment } in queries {
        let from = &existing[existing.partition_point(|it| it.topic() < &**topic)..];
        let partitions = match partition {
            Some(id) => vec![TopicPartition::new(&**topic, *id)],
            None => from.iter().take_while(|it| it.topic() == topic).cloned().collect(),
        };
        questions.extend(partitions.into_iter().map(|it| (it, moment.or(at))));
    }
    questions
}

pub(super) async fn look_up(admin: &Admin, questions: &BTreeSet<Question>) -> Vec<Row> {
    let ranges = admin.offsets(questions.iter().map(|it| it.0.clone())).await;
    let mut by_time = BTreeMap::<_, Vec<_>>::new();
    for (partition, moment) in questions {
        // One that has failed would only be waited for again.
        if let (Some(Moment::Millis(millis)), Ok(_)) = (moment, &ranges[partition]) {
            by_time.entry(*millis).or_default().push(partition.clone());
        }
    }
    let mut found = BTreeMap::new();
    for (millis, partitions) in by_time {
        found.insert(millis, admin.offsets_at(partitions, millis).await);
    }
    let answer = |partition: &TopicPartition, moment| {
        let range = ranges[partition].clone()?;
        let (offset, timestamp) = match moment {
            None => (None, None),
            Some(Moment::First) => (Some(range.first), None),
            Some(Moment::End) => (Some(range.end), None),
            Some(Moment::Millis(millis)) => {
                let record = found[&millis][partition].clone()?;
                record.map(|TimedOffset { offset, timestamp, .. }| (offset, timestamp)).unzip()
            }
        };
        Ok(Answer { range, offset, timestamp })
    };
    let row = |(partition, moment): &Question| Row {
        partition: partition.clone(),
        moment: *moment,
        answer: answer(partition, *moment),
    };
    questions.iter().map(row).collect()
}

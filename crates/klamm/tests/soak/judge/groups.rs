//! A group against the log.

use std::collections::BTreeMap;

use klamm::TopicPartition;

use super::{Verdict, find, none_of};
use crate::history::{Group, Log, Span, Step, Writes};

pub(super) fn reads_only_the_log(group: &Group, log: &Log, writes: &Writes) -> Verdict {
    none_of(group.reads().filter(|record| find(log, record).is_none()).map(|record| {
        let kind = if writes.aborted.contains(&record.number) { "aborted" } else { "invented" };
        format!("read the {kind} {record}")
    }))
}

/// A member reads a partition only while it has it, and then neither skips nor goes back.
pub(super) fn reads_in_order(group: &Group, log: &Log) -> Verdict {
    for (member, steps) in &group.members {
        // For each partition that it has, the place of the next record, once that is known.
        let mut owned = BTreeMap::new();
        for step in steps {
            match *step {
                Step::Assigned(partition) => _ = owned.insert(partition, None),
                Step::Revoking(partition) | Step::Lost(partition) => _ = owned.remove(&partition),
                Step::Done(_) => {}
                Step::Read(record) => {
                    let Some(next) = owned.get_mut(&record.partition) else {
                        return Err(format!("{member} read {record}, which it was not assigned"));
                    };
                    let Some(index) = find(log, &record) else { continue };
                    if next.replace(index + 1).is_some_and(|next| next != index) {
                        return Err(format!("{member} read {record} out of order"));
                    }
                }
            }
        }
    }
    Ok(())
}

pub(super) fn reads_the_whole_log(group: &Group, log: &Log) -> Verdict {
    let missed = log.iter().flatten().zip(deliveries(group, log)).filter(|&(_, count)| count == 0);
    none_of(missed.map(|(record, _)| format!("never read {record}")))
}

/// A commit that ran ahead of the marks would lose the work that a killed member had in hand.
pub(super) fn finishes_the_whole_log(group: &Group, log: &Log) -> Verdict {
    let mut done = log.each_ref().map(|records| vec![false; records.len()]);
    for step in group.steps() {
        let Step::Done(Span { partition, first, last }) = *step else { continue };
        let place = |offset| log[partition].partition_point(|it| it.offset < offset);
        done[partition][place(first)..place(last + 1)].fill(true);
    }
    let missed = log.iter().flatten().zip(done.into_iter().flatten()).filter(|it| !it.1);
    none_of(missed.map(|(record, _)| format!("never finished {record}")))
}

/// How often each record of the log was read, one partition after the other.
pub(super) fn deliveries(group: &Group, log: &Log) -> impl Iterator<Item = u32> {
    let mut counts = log.each_ref().map(|records| vec![0; records.len()]);
    for record in group.reads() {
        if let Some(index) = find(log, record) {
            counts[record.partition][index] += 1;
        }
    }
    counts.into_iter().flatten()
}

pub(crate) fn commits_reach_the_end(commits: &[(TopicPartition, i64)], log: &Log) -> Verdict {
    none_of(log.iter().filter_map(|records| {
        let last = records.last()?;
        let commit = commits.iter().rfind(|(it, _)| it.partition().0 as usize == last.partition);
        let is_short = commit.is_none_or(|(_, offset)| *offset <= last.offset);
        is_short.then(|| format!("never committed {last}"))
    }))
}

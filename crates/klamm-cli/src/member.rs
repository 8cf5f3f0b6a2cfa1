//! What the commands do as a member of a group, apart from reading.

use std::collections::BTreeSet;

use klamm::{Control, Error, ErrorKind, Event, Start, TopicPartition};

use crate::log;

/// Applies `-o` to the first assignment. What comes later has been read on from there, by this
/// member or another, and moving it would repeat or skip records.
#[derive(Debug)]
pub(crate) struct FirstStart {
    start: Option<Start>,
    /// The partitions still to move, once the first assignment has come.
    owed: Option<BTreeSet<TopicPartition>>,
    moved: BTreeSet<TopicPartition>,
}

impl FirstStart {
    pub(crate) fn new(start: Option<Start>) -> Self {
        Self { start, owed: None, moved: BTreeSet::new() }
    }

    pub(crate) fn handle(&mut self, event: &Event, control: &Control) -> Result<(), Error> {
        match (event, self.start, &mut self.owed) {
            (Event::Assigned { partitions, .. }, Some(start), owed) => {
                let owed = owed.get_or_insert_with(|| partitions.iter().cloned().collect());
                for partition in partitions {
                    if owed.contains(partition) && seek(control, partition, start)? {
                        self.moved.extend(owed.take(partition));
                    }
                }
            }
            // A start that was still being looked up has not been committed.
            (Event::Revoking { partitions, .. }, _, Some(owed)) => {
                for partition in partitions {
                    let moved = self.moved.take(partition);
                    owed.extend(moved.filter(|it| control.position(it).is_none()));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Returns `false` if the group has already taken the partition back.
pub(crate) fn seek(
    control: &Control,
    partition: &TopicPartition,
    start: Start,
) -> Result<bool, Error> {
    match control.seek(partition, start) {
        Err(error) if error.kind() == ErrorKind::NotAssigned => Ok(false),
        sought => sought.map(|()| true),
    }
}

/// Says what a rebalance has changed. The library warns of partitions that are lost.
pub(crate) fn announce(event: &Event) {
    let (change, partitions) = match event {
        Event::Assigned { partitions, .. } => ("assigned", partitions),
        Event::Revoked { partitions, .. } => ("revoked", partitions),
        _ => return,
    };
    let names: Vec<_> = partitions.iter().map(ToString::to_string).collect();
    log::news("rebalance", format_args!("{change} {}", names.join(", ")));
}

//! The log against what the writers say.

use std::collections::BTreeMap;

use super::{Verdict, find, none_of};
use crate::PARTITIONS;
use crate::history::{Log, NUMBERS_PER_WRITER, Record, Writes};

pub(super) fn has_what_was_acknowledged(log: &Log, writes: &Writes) -> Verdict {
    let lost = writes.acked.iter().filter(|record| find(log, record).is_none());
    none_of(lost.map(|record| format!("lost the acknowledged {record}")))?;
    let mut lost = writes.unplaced.clone();
    log.iter().flatten().for_each(|record| _ = lost.remove(&record.number));
    none_of(lost.iter().map(|number| format!("lost the acknowledged {number}")))
}

pub(super) fn has_only_what_was_written(log: &Log, writes: &Writes) -> Verdict {
    none_of(log.iter().flatten().filter_map(|record| {
        let Record { partition, number, .. } = record;
        let is_sent = writes.sent.iter().any(|numbers| numbers.contains(number));
        // The writers deal their numbers out in turn.
        if !is_sent || number % PARTITIONS as u64 != *partition as u64 {
            Some(format!("has the invented {record}"))
        } else if writes.aborted.contains(number) {
            Some(format!("has the aborted {record}"))
        } else if writes.unwritten.contains(number) {
            Some(format!("has {record}, whose error said that it was not written"))
        } else {
            None
        }
    }))
}

/// This rules out a record that is there twice, too.
pub(super) fn keeps_each_writers_order(log: &Log) -> Verdict {
    let mut latest = BTreeMap::new();
    none_of(log.iter().flatten().filter_map(|record| {
        let writer = record.number / NUMBERS_PER_WRITER;
        let earlier = latest.insert((record.partition, writer), record.number)?;
        (earlier >= record.number).then(|| format!("has {record} out of order, after {earlier}"))
    }))
}

//! What a history must obey. It is all pure, and each rule gives its first breach.

mod coverage;
mod groups;
mod growth;
mod log;
mod summary;
mod tests;

pub(crate) use self::groups::commits_reach_the_end;
pub(crate) use self::summary::Summary;
use crate::history::{History, Log, Record};
use crate::kit::rules::commits_never_go_back;

type Verdict = Result<(), String>;

pub(crate) fn breaches(history: &History) -> Vec<String> {
    let History { length, writes, log, faults, .. } = history;
    let mut breaches = Vec::new();
    let mut note = |subject: &str, verdict: Verdict| {
        breaches.extend(verdict.err().map(|breach| format!("{subject}: {breach}")));
    };
    note("the log", log::has_what_was_acknowledged(log, writes));
    note("the log", log::has_only_what_was_written(log, writes));
    note("the log", log::keeps_each_writers_order(log));
    for group in &history.groups {
        note(group.name, groups::reads_only_the_log(group, log, writes));
        note(group.name, groups::reads_in_order(group, log));
        note(group.name, groups::reads_the_whole_log(group, log));
        note(group.name, groups::finishes_the_whole_log(group, log));
        note(group.name, commits_never_go_back(&group.commits));
        note(group.name, commits_reach_the_end(&group.commits, log));
        note(group.name, coverage::a_session_was_lost(group));
    }
    for survivor in &history.survivors {
        note(&survivor.name, growth::stays_flat(&survivor.samples, *length));
        note(&survivor.name, coverage::keeps_going(&survivor.samples));
        note(&survivor.name, coverage::was_paused_and_cut_off(&survivor.name, faults));
    }
    note("the run", coverage::every_fault_happened(faults));
    note("the run", coverage::transactions_ended_both_ways(writes, *length));
    note("the run", coverage::every_lasting_writer_wrote(writes));
    breaches
}

/// The place of `record` in its partition, if the log has that number at that offset.
fn find(log: &Log, record: &Record) -> Option<usize> {
    let records = log.get(record.partition)?;
    let index = records.binary_search_by_key(&record.offset, |it| it.offset).ok()?;
    (records[index] == *record).then_some(index)
}

/// Fails with the first of `breaches`.
fn none_of(mut breaches: impl Iterator<Item = String>) -> Verdict {
    breaches.next().map_or(Ok(()), Err)
}

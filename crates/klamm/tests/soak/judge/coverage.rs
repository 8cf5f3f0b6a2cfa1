//! Whether enough happened for the other rules to mean something.

use std::time::Duration;

use super::{Verdict, none_of};
use crate::chaos::{Brokers, Fault, Kind};
use crate::clients::Role;
use crate::history::{Group, NUMBERS_PER_WRITER, Sample, Writes};

/// In seconds. Faults that follow each other can keep a client from working for over a minute.
pub(super) const STALL_LIMIT: u64 = 180;

pub(super) fn targets() -> impl Iterator<Item = &'static str> {
    [Brokers::NAME].into_iter().chain(Role::all().map(Role::name))
}

pub(super) fn count(faults: &[Fault], target: &str, kind: Kind) -> usize {
    faults.iter().filter(|fault| fault.target == target && fault.kind == kind).count()
}

pub(super) fn every_fault_happened(faults: &[Fault]) -> Verdict {
    let all = targets().flat_map(|target| Kind::ALL.map(|kind| (target, kind)));
    let missing = all.filter(|&(target, kind)| count(faults, target, kind) == 0);
    none_of(missing.map(|(target, kind)| format!("had no {} for {target}", kind.name())))
}

pub(super) fn was_paused_and_cut_off(client: &str, faults: &[Fault]) -> Verdict {
    let kinds = Kind::ALL.into_iter().filter(|&kind| kind != Kind::Kill);
    let missing =
        kinds.filter(|&kind| !faults.iter().any(|it| it.victim == client && it.kind == kind));
    none_of(missing.map(|kind| format!("was spared the {}", kind.name())))
}

pub(super) fn a_session_was_lost(group: &Group) -> Verdict {
    if group.losses() == 0 { Err("no member ever lost its session".into()) } else { Ok(()) }
}

/// Each producer has its own codec. A minute's records outlast any fault.
pub(super) fn every_lasting_writer_wrote(writes: &Writes) -> Verdict {
    const A_MINUTE: u64 = 24_000;
    let lasting = writes.sent.iter().filter(|sent| sent.end - sent.start >= A_MINUTE);
    let idle = lasting.filter(|sent| !writes.acked.iter().any(|it| sent.contains(&it.number)));
    none_of(idle.map(|sent| format!("none of {sent:?} was acknowledged")))
}

/// One aborted record a second is a tenth of the usual.
pub(super) fn transactions_ended_both_ways(writes: &Writes, length: Duration) -> Verdict {
    if (writes.aborted.len() as u64) < length.as_secs() {
        Err("too few transactions were aborted".into())
    } else if committed_in_transactions(writes) == 0 {
        Err("no transaction was committed".into())
    } else {
        Ok(())
    }
}

/// Java is the writer that counts from 0.
pub(super) fn committed_in_transactions(writes: &Writes) -> usize {
    writes.acked.iter().filter(|record| record.number < NUMBERS_PER_WRITER).count()
}

pub(super) fn keeps_going(samples: &[Sample]) -> Verdict {
    match longest_stall(samples) {
        _ if samples.iter().all(|sample| sample.records == 0) => Err("made no progress".into()),
        stall if stall > STALL_LIMIT => Err(format!("made no progress for {stall} s")),
        _ => Ok(()),
    }
}

pub(super) fn longest_stall(samples: &[Sample]) -> u64 {
    let stalls = samples.chunk_by(|one, next| one.records == next.records);
    stalls.map(|stall| stall[stall.len() - 1].second - stall[0].second).max().unwrap_or(0)
}

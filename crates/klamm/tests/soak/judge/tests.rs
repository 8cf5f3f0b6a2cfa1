//! Each test spoils a sound history in one way.

use std::time::Duration;

use klamm::{PartitionId, TopicPartition};
use xtask::lab::Cut;

use super::{Summary, breaches, coverage};
use crate::TOPIC;
use crate::chaos::{Fault, Kind};
use crate::history::{Group, History, Log, Record, Sample, Span, Step, Survivor, Writes};

const ABORTED: Record = record(1, 6);
const LOG: [Record; 4] = [record(0, 0), record(3, 12), record(4, 18), record(5, 24)];
const UNWRITTEN: u64 = 30;

const fn record(offset: i64, number: u64) -> Record {
    Record { partition: 0, offset, number }
}

fn commits(offsets: &[i64]) -> Vec<(TopicPartition, i64)> {
    offsets.iter().map(|&offset| (TopicPartition::new(TOPIC, PartitionId(0)), offset)).collect()
}

/// The last record is in doubt, and the second is read again after a lost session.
fn sound() -> History {
    let mut log = Log::default();
    log[0] = LOG.into();
    let read = LOG.map(Step::Read);
    let done = |first, last| Step::Done(Span { partition: 0, first, last });
    let members = vec![
        ("a".into(), vec![Step::Assigned(0), read[0], read[1], done(0, 0), Step::Lost(0)]),
        ("b".into(), vec![Step::Assigned(0), read[1], read[2], read[3], done(3, 5)]),
    ];
    let sample =
        |second| Sample { second, records: second, memory_kib: 5000, sockets: 4, tasks: 6 };
    let faults = |target| Kind::ALL.map(|kind| Fault { target, victim: target.into(), kind });
    History {
        length: Duration::from_secs(500),
        writes: Writes {
            sent: vec![0..20, 20..40],
            acked: LOG[..2].into(),
            unplaced: [LOG[2].number].into(),
            unwritten: [UNWRITTEN].into(),
            aborted: (1000..1500).chain([ABORTED.number]).collect(),
        },
        log,
        groups: vec![Group { name: "classic", members, commits: commits(&[0, 1, 1, 6]) }],
        survivors: vec![Survivor {
            name: "classic".into(),
            samples: (0..500).map(sample).collect(),
        }],
        faults: coverage::targets().flat_map(faults).collect(),
    }
}

#[track_caller]
fn check(expected: &str, spoil: impl FnOnce(&mut History)) {
    let mut history = sound();
    spoil(&mut history);
    let breaches = breaches(&history);
    assert!(breaches.iter().any(|breach| breach.contains(expected)), "{breaches:?}");
    // It is printed before a failure too.
    _ = Summary(&history).to_string();
}

fn steps(history: &mut History, member: usize) -> &mut Vec<Step> {
    &mut history.groups[0].members[member].1
}

fn samples(history: &mut History) -> &mut Vec<Sample> {
    &mut history.survivors[0].samples
}

#[test]
fn a_sound_history_passes() {
    assert_eq!(breaches(&sound()), [""; 0]);
    let summary =
        Vec::from_iter(Summary(&sound()).to_string().split_whitespace().map(String::from));
    assert!(summary.join(" ").contains("classic 2 5 1 4 1"), "{summary:?}");
}

#[test]
fn a_lost_record_fails() {
    check("the log: lost the acknowledged 12", |it| _ = it.log[0].remove(1));
    check("the log: lost the acknowledged 12 at offset 2", |it| it.writes.acked[1].offset = 2);
    check("the log: lost the acknowledged 18", |it| _ = it.log[0].remove(2));
    check("classic: never read 0", |it| _ = steps(it, 0).remove(1));
    check("classic: never read 24", |it| _ = steps(it, 1).remove(3));
    check("classic: never finished 0", |it| _ = steps(it, 0).remove(3));
    check("classic: never finished 12", |it| _ = steps(it, 1).pop());
}

#[test]
fn an_invented_record_fails() {
    check("the log: has the invented 42", |it| it.log[0].push(record(6, 42)));
    check("the log: has the invented 25", |it| it.log[0].push(record(6, 25)));
    check("said that it was not written", |it| it.log[0].push(record(6, UNWRITTEN)));
    check("classic: read the invented 36", |it| steps(it, 1).push(Step::Read(record(6, 36))));
    check("classic: read the invented 36", |it| steps(it, 0)[2] = Step::Read(record(3, 36)));
}

#[test]
fn a_reordered_record_fails() {
    check("the log: has 18 at offset 5 of partition 0 out of order", |it| {
        (it.log[0][2].number, it.log[0][3].number) = (24, 18);
    });
    check("classic: a read 0 at offset 0 of partition 0 out of order", |it| {
        steps(it, 0).swap(1, 2)
    });
    check("classic: a read 18 at offset 4 of partition 0 out of order", |it| {
        steps(it, 0)[2] = Step::Read(LOG[2]);
    });
}

#[test]
fn a_repeat_without_a_new_assignment_fails() {
    check("the log: has 24 at offset 6", |it| it.log[0].push(record(6, 24)));
    check("classic: b read 24", |it| steps(it, 1).push(Step::Read(LOG[3])));
}

#[test]
fn reading_a_partition_that_has_gone_fails() {
    check("was not assigned", |it| steps(it, 0).push(Step::Read(LOG[2])));
    check("was not assigned", |it| steps(it, 1).insert(2, Step::Revoking(0)));
}

#[test]
fn an_aborted_record_fails() {
    check("classic: read the aborted 6", |it| steps(it, 0).insert(2, Step::Read(ABORTED)));
    check("the log: has the aborted 6", |it| it.log[0].insert(1, ABORTED));
}

#[test]
fn a_commit_that_goes_back_or_falls_short_fails() {
    check("went from 4 to 3", |it| it.groups[0].commits = commits(&[4, 3, 6]));
    check("never committed 24", |it| it.groups[0].commits = commits(&[5]));
    check("never committed 24", |it| it.groups[0].commits.clear());
}

#[test]
fn growth_fails() {
    let leak =
        |grow: fn(&mut Sample)| move |it: &mut History| samples(it).iter_mut().for_each(grow);
    check("its memory in KiB grew", leak(|it| it.memory_kib += 7 * it.second));
    check("its sockets grew", leak(|it| it.sockets += it.second / 70));
    check("its tasks grew", leak(|it| it.tasks += it.second / 70));
    check("too few samples", |it| samples(it).truncate(400));
}

#[test]
fn a_warm_up_a_spike_and_an_outage_are_not_growth() {
    let mut history = sound();
    let samples = samples(&mut history);
    samples[..100].iter_mut().for_each(|sample| sample.memory_kib = 0);
    samples[100..170].iter_mut().for_each(|sample| sample.sockets = 0);
    samples[450].tasks = 50;
    assert_eq!(breaches(&history), [""; 0]);
}

#[test]
fn a_run_that_proves_too_little_fails() {
    check("had no kill for brokers", |it| _ = it.faults.remove(0));
    check("had no reset for kip848", |it| _ = it.faults.pop());
    check("classic: was spared the black hole", |it| {
        let holes = it.faults.iter_mut().filter(|it| it.kind == Kind::Cut(Cut::BlackHole));
        holes.for_each(|fault| fault.victim = "another".into());
    });
    check("no member ever lost its session", |it| _ = steps(it, 0).pop());
    check("too few transactions were aborted", |it| it.writes.aborted.retain(|it| *it < 1400));
    check("none of 40..50000 was acknowledged", |it| it.writes.sent.push(40..50_000));
    check("no transaction was committed", |it| it.writes.acked.clear());
}

#[test]
fn no_progress_fails() {
    check("made no progress", |it| {
        samples(it).truncate(10);
        samples(it).iter_mut().for_each(|sample| sample.records = 0);
    });
    check("made no progress for 199 s", |it| {
        samples(it)[100..300].iter_mut().for_each(|sample| sample.records = 100);
    });
}

//! Reading the histories that the clients have left.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use klamm::TopicPartition;

use super::{Group, History, Log, Note, Record, Sample, Step, Survivor, Writes};
use crate::PARTITIONS;
use crate::chaos::Fault;
use crate::clients::Role;
use crate::kit::fact::{Fact, Partitions};
use crate::offsets_topic::Commits;

/// The name of Java's producer.
pub(crate) const TRANSACTIONS: &str = "transactions";

pub(crate) fn path(dir: &Path, client: &str) -> PathBuf {
    dir.join(format!("{client}.history"))
}

/// Whether a record was read in these lines, or one was acknowledged in every partition.
pub(crate) fn shows_progress(text: &str) -> bool {
    let has = |start: &str| text.lines().any(|line| line.starts_with(start));
    has("read ") || (0..PARTITIONS).all(|partition| has(&format!("acked {partition} ")))
}

pub(crate) fn read_log(path: &Path) -> Log {
    let mut log = Log::default();
    for step in read_client(path, &mut Writes::default()).0 {
        let Step::Read(record) = step else { panic!("the log has {step:?}") };
        log[record.partition].push(record);
    }
    log
}

impl History {
    pub(crate) fn read(
        dir: &Path,
        length: Duration,
        log: Log,
        mut commits: Commits,
        faults: Vec<Fault>,
    ) -> Self {
        // The next run deletes the brokers' data.
        let lines = commits.iter().flat_map(|(group, commits)| {
            commits.iter().map(move |(partition, offset)| format!("{group} {partition} {offset}\n"))
        });
        fs::write(dir.join("commits"), String::from_iter(lines)).unwrap();

        let (mut writes, mut groups, mut survivors) = (Writes::default(), Vec::new(), Vec::new());
        read_client(&path(dir, TRANSACTIONS), &mut writes);
        for role in Role::all() {
            let mut members = Vec::new();
            for name in (1..).map(|it| role.client(it)).take_while(|it| path(dir, it).exists()) {
                let (steps, samples) = read_client(&path(dir, &name), &mut writes);
                if members.is_empty() {
                    survivors.push(Survivor { name: name.clone(), samples });
                }
                members.push((name, steps));
            }
            if let Role::Member(protocol) = role {
                let commits = commits.remove(protocol.name()).unwrap_or_default();
                groups.push(Group { name: role.name(), members, commits });
            }
        }
        Self { length, writes, log, groups, survivors, faults }
    }
}

fn read_client(path: &Path, writes: &mut Writes) -> (Vec<Step>, Vec<Sample>) {
    let text = fs::read_to_string(path).unwrap();
    let (mut steps, mut samples) = (Vec::new(), Vec::new());
    // A kill can cut the last line short.
    for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
        if let Some(fact) = Fact::parse(line) {
            add_steps(&mut steps, fact);
            continue;
        }
        match Note::parse(line).unwrap_or_else(|| panic!("{path:?} has the line {line:?}")) {
            Note::Sending(numbers) => match writes.sent.last_mut() {
                Some(sent) if sent.end == numbers.start => sent.end = numbers.end,
                _ => writes.sent.push(numbers),
            },
            Note::Acked(record) => writes.acked.push(record),
            Note::Unplaced(number) => _ = writes.unplaced.insert(number),
            Note::Unwritten(number) => _ = writes.unwritten.insert(number),
            Note::Aborted(number) => _ = writes.aborted.insert(number),
            Note::Done(span) => steps.push(Step::Done(span)),
            Note::Sample(sample) => samples.push(sample),
        }
    }
    (steps, samples)
}

fn add_steps(steps: &mut Vec<Step>, fact: Fact) {
    let index = |name: &TopicPartition| name.partition().0 as usize;
    let mut each = |names: Partitions, step: fn(usize) -> Step| {
        steps.extend(names.iter().map(index).map(step));
    };
    match fact {
        Fact::Assigned(names) => each(names, Step::Assigned),
        Fact::Revoking(names) => each(names, Step::Revoking),
        Fact::Lost(names) => each(names, Step::Lost),
        Fact::Read { partition, offset, number } => {
            steps.push(Step::Read(Record { partition: index(&partition), offset, number }));
        }
        Fact::Ended | Fact::Failed(_) => panic!("no client of the soak says \"{fact}\""),
    }
}

#[test]
fn every_line_but_a_torn_one_reaches_the_judge() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "sending 0 2\nsending 2 9\nacked 1 2 3\nunplaced 4\nunwritten 5\naborted 6\n\
                done 1 2 7\nsample 1 2 3 4 5\nunwritten 8";
    fs::write(&file, text).unwrap();
    let mut writes = Writes::default();
    let (steps, samples) = read_client(file.path(), &mut writes);
    let Writes { sent, acked, unplaced, unwritten, aborted } = writes;
    assert_eq!((sent.len(), &sent[0], samples.len()), (1, &(0..9), 1));
    assert_eq!(acked, [Record { partition: 1, offset: 2, number: 3 }]);
    assert_eq!([unplaced, unwritten, aborted], [4, 5, 6].map(|number| [number].into()));
    assert_eq!(steps, [Step::Done(super::Span { partition: 1, first: 2, last: 7 })]);
}

#[test]
fn a_writer_that_leaves_out_a_partition_makes_no_progress() {
    let acked = |count| String::from_iter((0..count).map(|it| format!("acked {it} 0 0\n")));
    assert_eq!([PARTITIONS - 1, PARTITIONS].map(|it| shows_progress(&acked(it))), [false, true]);
}

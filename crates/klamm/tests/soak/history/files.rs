//! Reading the histories that the clients have left.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use klamm::TopicPartition;

use super::{Group, History, Log, Note, Record, Sample, Step, Survivor, Writes};
use crate::chaos::Fault;
use crate::clients::Role;
use crate::kit::fact::{Fact, Partitions};
use crate::offsets_topic::Commits;

/// The name of Java's producer.
pub(crate) const TRANSACTIONS: &str = "transactions";

pub(crate) fn path(dir: &Path, client: &str) -> PathBuf {
    dir.join(format!("{client}.history"))
}

pub(crate) fn is_progress(line: &str) -> bool {
    line.starts_with("read ") || line.starts_with("acked ")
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

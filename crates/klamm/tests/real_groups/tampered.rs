//! Each rule fails on a history that breaks it. These need no broker.

use klamm::{PartitionId, TopicPartition};

use crate::kit::fact::Fact;
use crate::kit::history::Name;
use crate::kit::rules::{commits_never_go_back, each_record_once};

const SOUND: [&str; 8] = [
    "a assigned t-0 t-1",
    "a read t-0 0 0",
    "a read t-1 0 1",
    "a revoking t-1",
    "b assigned t-1",
    "b read t-1 1 2",
    "a read t-0 1 3",
    "a ended",
];

fn judge(tamper: impl FnOnce(&mut Vec<&'static str>)) -> Result<(), String> {
    let mut lines = SOUND.to_vec();
    tamper(&mut lines);
    let entry = |line: &'static str| -> (Name, Fact) {
        let (member, fact) = line.split_once(' ').unwrap();
        (member, Fact::parse(fact).unwrap())
    };
    each_record_once(&Vec::from_iter(lines.into_iter().map(entry)), 4)
}

#[track_caller]
fn assert_breach(phrase: &str, tamper: impl FnOnce(&mut Vec<&'static str>)) {
    let breach = judge(tamper).unwrap_err();
    assert!(breach.contains(phrase), "{breach}");
}

#[test]
fn a_sound_history_passes_even_if_a_loss_is_heard_of_late() {
    judge(|_| {}).unwrap();
    judge(|lines| (lines[3], lines[4]) = (lines[4], "a lost t-1")).unwrap();
}

#[test]
fn two_owners_are_caught() {
    assert_breach("while a had it", |lines| lines.swap(3, 4));
    assert_breach("whose owner was None", |lines| lines.swap(2, 3));
    assert_breach("whose owner was None", |lines| lines.swap(6, 7));
    assert_breach("whose owner was Some(\"b\")", |lines| lines[5] = "a read t-1 1 2");
    assert_breach("while a had it", |lines| {
        lines.splice(3..6, ["b assigned t-1", "a read t-1 1 2", "a lost t-1"]);
    });
}

#[test]
fn lost_records_are_caught() {
    assert_breach("skipped from 0 to 1", |lines| _ = lines.remove(2));
    assert_breach("nobody read 3", |lines| _ = lines.remove(6));
    assert_breach("nobody wrote 4", |lines| lines.push("b read t-1 2 4"));
}

#[test]
fn a_repeat_is_caught() {
    assert_breach("b repeated offset 0", |lines| lines.insert(5, "b read t-1 0 1"));
}

#[test]
fn a_failed_member_is_caught() {
    assert_breach("b failed", |lines| lines.push("b failed badly"));
}

#[test]
fn a_commit_that_goes_back_is_caught() {
    let commit = |(index, offset)| (TopicPartition::new("t", PartitionId(index)), offset);
    let commits = [(0, 5), (1, 2), (0, 5), (0, 4)].map(commit);
    commits_never_go_back(&commits[..3]).unwrap();
    assert!(commits_never_go_back(&commits).unwrap_err().contains("from 5 to 4"));
}

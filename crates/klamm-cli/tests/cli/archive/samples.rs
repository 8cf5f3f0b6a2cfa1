//! What real brokers and plugins wrote, against what the Java consumer read.

use std::fs;
use std::ops::RangeBounds;

use serde_json::Value;
use xtask::lab::S3Mock;

use super::{from, from_s3};
use crate::Klamm;
use crate::segments::{cases, logs, tiered};
use crate::support::vectors;

pub(super) const LEVELS: [(&str, bool); 2] = [
    ("--jsonl -X isolation.level=read_uncommitted", false),
    ("--jsonl -X isolation.level=read_committed", true),
];
const SAMPLES: [&str; 3] = ["kip405", "aiven-plain", "aiven-zstd"];

fn offset(line: &str) -> i64 {
    serde_json::from_str::<Value>(line).unwrap()["offset"].as_i64().unwrap()
}

pub(super) fn expected(sample: &str, committed: bool, range: impl RangeBounds<i64>) -> Vec<String> {
    let file = format!("{sample}/expected{}.jsonl", if committed { ".committed" } else { "" });
    let text = fs::read_to_string(tiered(&file)).unwrap();
    let lines = text.lines().filter(|line| range.contains(&offset(line)));
    lines.map(|line| line.replacen('{', r#"{"topic":"orders","partition":0,"#, 1)).collect()
}

#[track_caller]
pub(super) fn lines(command: Klamm) -> Vec<String> {
    command.arg("-q").text().lines().map(Into::into).collect()
}

fn check_vectors(read: impl Fn(&str) -> Vec<String>) {
    let cases = cases();
    for (flags, committed) in LEVELS {
        let printed = read(flags);
        let mut count = 0;
        for case in &cases {
            let start = format!(r#"{{"topic":"{case}","#);
            let ours: Vec<_> =
                printed.iter().filter(|it| it.starts_with(&start)).cloned().collect();
            assert!(ours == vectors::expected(case, committed), "{case} {flags}");
            count += ours.len();
        }
        assert_eq!(printed.len(), count);
    }
}

#[test]
fn every_vector_from_the_log_folder() {
    check_vectors(|flags| lines(from(logs(), flags)));
}

#[test]
fn every_vector_from_a_bucket() {
    let server = S3Mock::start(vectors::folder()).unwrap();
    check_vectors(|flags| {
        // A store has no log start offset, so the deleted records of a segment are still there.
        let is_deleted = |it: &String| it.starts_with(r#"{"topic":"trimmed","#) && offset(it) < 70;
        let printed = lines(from_s3(&server, "s3://tier/logs", flags));
        let (deleted, rest): (Vec<_>, _) = printed.into_iter().partition(is_deleted);
        assert_eq!(deleted.iter().map(|it| offset(it)).collect::<Vec<_>>(), [66, 67, 68, 69]);
        rest
    });
}

#[test]
fn every_tiered_sample_from_its_folders_and_from_a_bucket() {
    let server = S3Mock::start(tiered("")).unwrap();
    for sample in SAMPLES {
        for (flags, committed) in LEVELS {
            let (remote, local) = (format!("{sample}/remote"), format!("{sample}/local"));
            let stored = expected(sample, committed, ..if committed { 266 } else { 318 });
            assert!(lines(from(tiered(&remote), flags)) == stored, "{remote} {flags}");
            let url = format!("s3://tier/{remote}");
            assert!(lines(from_s3(&server, &url, flags)) == stored, "{url} {flags}");
            let kept = expected(sample, committed, 318..);
            assert!(lines(from(tiered(&local), flags)) == kept, "{local} {flags}");
        }
    }
}

#[test]
fn an_undecided_transaction_ends_the_run_with_a_note() {
    for stop in ["", "-e", "-o e@1900000000000"] {
        let flags = format!("-X isolation.level=read_committed -f %o, {stop}");
        let run = from(tiered("kip405/remote"), &flags).run();
        assert_eq!(run.code, Some(0), "{stop}");
        assert!(run.stdout.ends_with(b",265,"), "{stop}");
        assert!(run.stderr.contains("before offset 266, since the outcome of the transaction"));
    }
}

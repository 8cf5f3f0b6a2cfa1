//! Comparing `--jsonl` lines.

use crate::support::process::Finished;

pub(crate) fn offset(line: &str) -> i64 {
    serde_json::from_str::<serde_json::Value>(line).unwrap()["offset"].as_i64().unwrap()
}

pub(crate) fn lines(text: &str) -> Vec<String> {
    text.lines().map(String::from).collect()
}

/// The lines of a run that succeeded. Each of its messages must contain `note`.
#[track_caller]
pub(crate) fn lines_despite_note(run: &Finished, note: &str) -> Vec<String> {
    let is_quiet = run.stderr.lines().all(|line| line.contains(note));
    assert!(run.code == Some(0) && is_quiet, "exit {:?}: {}", run.code, run.stderr);
    lines(str::from_utf8(&run.stdout).unwrap())
}

/// Shows only the first difference.
#[track_caller]
pub(crate) fn assert_same(printed: &[String], expected: &[String], case: &str) {
    for (printed, expected) in printed.iter().zip(expected) {
        assert_eq!(printed, expected, "{case}");
    }
    assert_eq!(printed.len(), expected.len(), "{case}: the number of records");
}

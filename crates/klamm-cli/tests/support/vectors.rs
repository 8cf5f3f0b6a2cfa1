//! Logs that real brokers wrote, and what the Java consumer read from them.

use std::fs;
use std::path::{Path, PathBuf};

use super::process::klamm;

pub(crate) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../klamm-records/tests/vectors")
}

/// The `--jsonl` lines of a case's topic.
pub(crate) fn expected(case: &str, committed: bool) -> Vec<String> {
    let file = |suffix| folder().join(format!("expected/{case}{suffix}.jsonl"));
    let file = Some(file(".committed")).filter(|it| committed && it.exists()).unwrap_or(file(""));
    let start = format!(r#"{{"topic":"{case}","partition":0,"#);
    fs::read_to_string(file).unwrap().lines().map(|line| line.replacen('{', &start, 1)).collect()
}

/// Reads a case at both isolation levels, and compares the output byte for byte.
pub(crate) fn check(broker: &str, case: &str, flags: &str) {
    for (level, committed) in [("read_uncommitted", false), ("read_committed", true)] {
        let flags = format!("-t {case} -e --jsonl -X isolation.level={level} {flags}");
        let printed = klamm(&format!("consume -b {broker} {flags}")).text();
        let expected = expected(case, committed);
        for (printed, expected) in printed.lines().zip(&expected) {
            assert_eq!(printed, expected, "{flags}");
        }
        assert_eq!(printed.matches('\n').count(), expected.len(), "{flags}");
    }
}

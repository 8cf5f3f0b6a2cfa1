//! Logs and stores that real brokers wrote, served by MinIO.

use std::fs;

use xtask::lab::{self, Minio, Version};
use xtask::paths;

use crate::records::{assert_same, lines, lines_despite_note, offset};
use crate::support::vectors;
use crate::{COMMITTED, LEVELS, UNCOMMITTED, store};

#[test]
#[ignore = "needs micromamba and curl"]
fn every_vector_reads_as_java_read_it() {
    let (minio, cluster) = (Minio::start().unwrap(), tempfile::tempdir().unwrap());
    let cases = lab::cases(Version::V4_3).unwrap();
    assert_eq!(cases.len(), 35);
    for case in &cases {
        let partition = vectors::folder().join(format!("logs/{case}-0"));
        let mut bases = store::bases(&partition);
        bases
            .retain(|base| partition.join(format!("{base:020}.log")).metadata().unwrap().len() > 0);
        store::copy_as_pinterest(&partition, &bases, cluster.path());
    }
    minio.upload(cluster.path(), "vectors").unwrap();

    for (case, level) in cases.iter().flat_map(|case| LEVELS.map(|level| (case, level))) {
        let flags = format!("-t {case} --jsonl -X isolation.level={level}");
        let run = store::consume(&minio, "vectors", &flags).run();
        let mut printed = match &**case {
            "txn-open" if level == COMMITTED => lines_despite_note(&run, "stopping before offset"),
            _ if case.ends_with("compacted") => lines_despite_note(&run, "for compaction"),
            _ => lines(&run.text()),
        };
        if case == "trimmed" {
            // A store has no log start offset, so the first segment is read whole.
            let deleted: Vec<_> = printed.drain(..4).map(|line| offset(&line)).collect();
            assert_eq!(deleted, [66, 67, 68, 69]);
        }
        assert_same(&printed, &vectors::expected(case, level == COMMITTED), &flags);
    }
}

#[test]
#[ignore = "needs micromamba and curl"]
fn every_tiered_sample_gives_the_start_of_what_java_read() {
    let minio = Minio::start().unwrap();
    for name in ["kip405", "aiven-plain", "aiven-zstd"] {
        let sample = paths::root().join("crates/klamm-segment/tests/tiered").join(name);
        minio.upload(&sample.join("remote"), name).unwrap();
        // The store ends at 318, which is the marker of a transaction that begins at 266.
        for (level, answers, end) in
            [(UNCOMMITTED, "expected.jsonl", 318), (COMMITTED, "expected.committed.jsonl", 266)]
        {
            let mut expected = lines(&fs::read_to_string(sample.join(answers)).unwrap());
            expected.retain(|line| offset(line) < end);
            for line in &mut expected {
                line.insert_str(1, r#""topic":"orders","partition":0,"#);
            }
            let flags = format!("--jsonl -X isolation.level={level}");
            let run = store::consume(&minio, name, &flags).run();
            let printed = lines_despite_note(&run, "stopping before offset 266");
            assert_same(&printed, &expected, &format!("{name} {flags}"));
            assert_eq!(run.stderr.is_empty(), level == UNCOMMITTED);
        }
    }
}

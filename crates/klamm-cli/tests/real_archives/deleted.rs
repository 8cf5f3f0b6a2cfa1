//! A broker without tiering, whose early segments are left only in an uploader's bucket.

use xtask::lab::{Broker, Minio, Version};

use crate::java::Java;
use crate::records::{assert_same, lines, offset};
use crate::support::process::klamm;
use crate::writer::write_round;
use crate::{LEVELS, SEGMENT_BYTES, TOPIC, store};

const MODES: [&str; 2] = ["archive-first", "broker-first"];

#[test]
#[ignore = "needs Java, Maven, micromamba and curl"]
fn transactions_across_the_seam_read_as_before_the_deletion() {
    let (broker, minio) = (Broker::start(Version::V4_3).unwrap(), Minio::start().unwrap());
    let mut java = Java::start(broker.address());
    java.run(&format!("create {SEGMENT_BYTES}"));
    // Before and after the long round, each producer has the opposite outcome.
    write_round(&mut java, 0, 6);
    let open = write_round(&mut java, 1, 24);
    write_round(&mut java, 2, 6);
    let expected = LEVELS.map(|level| java.read(level));
    assert!(expected[1].len() < expected[0].len());

    let partition = broker.dir().join(format!("data/{TOPIC}-0"));
    let (bases, cluster) = (store::bases(&partition), tempfile::tempdir().unwrap());
    let count = bases.partition_point(|base| *base < open.start.midpoint(open.end));
    store::copy_as_pinterest(&partition, &bases[..count], cluster.path());
    minio.upload(cluster.path(), "cluster").unwrap();
    let (archive_end, source) = (bases[count], format!("-b {} -t {TOPIC}", broker.address()));
    let consume = |mode: &str, level: &str| {
        let flags =
            format!("{source} -e --jsonl -X archive.mode={mode} -X isolation.level={level}");
        store::consume(&minio, "cluster", &flags).run()
    };

    // The broker's log starts inside a batch of the archive, and then just where the archive ends.
    for log_start in [bases[count - 1] - 7, archive_end] {
        assert!(open.contains(&log_start) && open.contains(&archive_end));
        assert_eq!(java.run(&format!("delete {log_start}")), log_start);
        let first = klamm(&format!("consume {source} -c 1 --jsonl")).text();
        assert_eq!(offset(&first), log_start);
        for (level, expected) in LEVELS.into_iter().zip(&expected) {
            for mode in MODES {
                let case = format!("{mode}, {level}, log start {log_start}");
                assert_same(&lines(&consume(mode, level).text()), expected, &case);
            }
        }
    }

    java.run(&format!("delete {}", archive_end + 5));
    let gap = format!("offsets {archive_end} to {} are missing", archive_end + 4);
    let before_gap = expected[0].partition_point(|line| offset(line) < archive_end);
    for mode in MODES {
        let printed = consume(mode, LEVELS[0]).fails(1, &[&gap]);
        assert_same(&lines(&printed), &expected[0][..before_gap], mode);
    }
}

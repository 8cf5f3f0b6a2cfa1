//! A running broker's log folder, read while it is written.

use xtask::lab::{Broker, Version};

use crate::java::Java;
use crate::records::{assert_same, lines_despite_note};
use crate::support::process::klamm;
use crate::writer::{Writer, write_round};
use crate::{LEVELS, SEGMENT_BYTES, TOPIC, wait_until};

/// How many different states of the log must be seen.
const STATES: usize = 10;

#[test]
#[ignore = "needs Java and Maven"]
fn each_read_is_a_prefix_and_inspect_finds_no_damage() {
    // klamm stops at this checkpoint, which by default is 5 s apart.
    let broker = Broker::builder(Version::V4_3);
    let broker = broker.set("replica.high.watermark.checkpoint.interval.ms", 50).start().unwrap();
    let (mut java, folder) = (Java::start(broker.address()), broker.dir().join("data"));
    java.run(&format!("create {SEGMENT_BYTES}"));
    write_round(&mut java, 1, 6);
    let read = |level: &str| {
        let words = format!("consume -t {TOPIC} --jsonl -X isolation.level={level} --from");
        lines_despite_note(&klamm(&words).arg(&folder).run(), "stopping before offset")
    };

    let (writer, mut states) = (Writer::start(java), Vec::new());
    wait_until("the log has grown", || {
        states.push(LEVELS.map(read));
        states.dedup();
        let inspected = klamm("inspect").arg(&folder).run();
        let report = String::from_utf8_lossy(&inspected.stdout);
        assert_eq!(inspected.code, Some(0), "{report}{}", inspected.stderr);
        assert!(report.contains(&format!("{TOPIC}-0")), "{report}");
        states.len() == STATES
    });

    let mut java = writer.stop();
    for (index, level) in LEVELS.into_iter().enumerate() {
        let expected = java.read(level);
        let reads = || states.iter().map(|state| &state[index]);
        assert!(reads().map(Vec::len).is_sorted(), "{level}: a later read is shorter");
        for printed in reads() {
            assert_same(printed, &expected[..printed.len()], level);
        }
        wait_until("the checkpoint covers the log", || read(level).len() >= expected.len());
        assert_same(&read(level), &expected, level);
    }
}

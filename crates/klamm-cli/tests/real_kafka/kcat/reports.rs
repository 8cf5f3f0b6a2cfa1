//! `-L` and `-Q`.

use xtask::lab::Version;

use super::{Program, assert_same, check};
use crate::kafka;
use crate::topic::Topic;

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn metadata_is_listed_the_same() {
    let topic = Topic::create("listed").name;
    check("-L -t v1-none");
    check(&format!("-t v1-none -t {topic} -L"));
    check(&format!("-LJt{topic}"));
    for line in ["-L", "-L -J"] {
        // Other tests create topics meanwhile.
        let mut runs = (0..50).map(|_| [Program::Kcat, Program::Klamm, Program::Kcat]);
        let still =
            runs.find_map(|it| Some(it.map(|it| it.stdout(line))).filter(|it| it[0] == it[2]));
        let [of_kcat, of_klamm, _] = still.expect("the topics keep changing");
        assert_same(line, &of_kcat, &of_klamm);
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn offsets_are_found_the_same() {
    check("-Q -t v1-none:0:1700000010000");
    check("-Q -t v1-none:0:-1 -t v1-gzip:0:-2 -t v1-lz4:0:9000000000000");
    check("-QJ -t v1-none:0:0 -t v1-gzip:0:-1");
    if kafka() != Version::V0_10_2 {
        check("-Q -t txn-open:0:-1");
        check("-Q -t txn-open:0:-1 -X isolation.level=read_uncommitted");
    }
}

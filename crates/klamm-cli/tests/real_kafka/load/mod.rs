//! `klamm perf produce` and `perf latency`.

use std::process::Command;

use crate::topic::Topic;
use crate::{broker, klamm};

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn kcat_finds_as_many_records_and_bytes_as_are_reported() {
    let topic = Topic::create("perf");
    let perf =
        |words| klamm(&format!("perf {words} -q --json -b {} -t {}", broker(), topic.name)).json();
    let written = perf("produce -c 5000 --keys 100 --profile throughput");
    let timed = perf("latency --rate 500 --warm-up 100ms -c 200 --size 64 --keys 9 --timeout 1m");
    assert_eq!(
        [&timed["timed_records"], &timed["other_records"], &timed["duplicates"]],
        [200, 0, 0]
    );

    let mut kcat = Command::new("kcat");
    kcat.args(["-C", "-e", "-q", "-b", &broker(), "-t", &topic.name, "-f", "%K %S\n"]);
    let sizes = String::from_utf8(kcat.output().expect("kcat is installed").stdout).unwrap();
    let bytes: u64 = sizes.split_whitespace().map(|size| size.parse::<u64>().unwrap()).sum();
    let reported = |name: &str| written[name].as_u64().unwrap() + timed[name].as_u64().unwrap();
    assert_eq!([reported("records"), reported("bytes")], [sizes.lines().count() as u64, bytes]);
    assert_eq!(reported("records"), 5250);
}

//! `-P`. Each program writes to a topic of its own, and kcat reads both.

use std::fs;

use xtask::lab::Version;

use super::{Program, QUICK, assert_same, succeed};
use crate::kafka;
use crate::topic::Topic;

const INPUT: &[u8] = b"k1:one\nk2:two:2\r\n\nno key\n:no name\nk3:\n\xff\0:\xfe;;last";

/// Each record on a line, with its place. Partitions interleave in any order.
fn contents(topic: &str) -> Vec<u8> {
    let format = r"%p %o %K:%k %S:%s %h\x1e";
    let printed = Program::Kcat.stdout(&format!("-Ce {QUICK} -t {topic} -f '{format}'"));
    let mut records: Vec<_> = printed.split_inclusive(|&byte| byte == 0x1e).collect();
    records.sort_unstable();
    records.concat()
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn the_same_records_reach_the_same_partitions() {
    let folder = tempfile::tempdir().unwrap();
    let [file, keyed] = ["file", "keyed"].map(|name| folder.path().join(name));
    fs::write(&file, INPUT).unwrap();
    fs::write(&keyed, String::from_iter((0..40).map(|n| format!("key {n}={n}\n")))).unwrap();
    let (file, keyed) = (file.display(), keyed.display());
    let mut lines = vec![
        "-P -p 0".to_owned(),
        "-p 1 -K:".to_owned(),
        "-PZT -p2 -K : -k fixed".to_owned(),
        r"-P -p 0 -D ';;' -K '\x3a' -T -z gzip".to_owned(),
        "-P -p 0 -p 1 -c 2 -E -z snappy -e -o end".to_owned(),
        "-P -k one-key -p -1 -z lz4".to_owned(),
        format!("{file} -P -p 2 {keyed}"),
        format!("-Pl {keyed} -K= -T"),
        format!("-Pl {keyed} -K= -X topic.partitioner=murmur2_random"),
    ];
    if kafka() != Version::V0_10_2 {
        lines.push("-P -p 0 -H a=1 -H a= -Hnull -H b==2 -z zstd".to_owned());
    }

    let topics = ["by-kcat", "by-klamm"].map(|purpose| Topic::create(purpose).name);
    let mut before = Vec::new();
    for line in &lines {
        let run = |program: Program, topic| {
            let echo = succeed(program.command(&format!("-t {topic} {line}")).input(INPUT), line);
            (echo, contents(topic))
        };
        let (of_kcat, of_klamm) = (run(Program::Kcat, &topics[0]), run(Program::Klamm, &topics[1]));
        if line.contains("T ") || line.ends_with('T') || !of_klamm.0.is_empty() {
            assert_same(line, &of_kcat.0, &of_klamm.0);
        }
        assert_same(line, &of_kcat.1, &of_klamm.1);
        assert!(of_kcat.1.len() > before.len(), "{line}: nothing is written");
        before = of_kcat.1;
    }
}

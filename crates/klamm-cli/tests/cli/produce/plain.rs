//! Lines and files.

use klamm::Codec;

use super::cases::{CASES, FORMAT};
use super::{cluster, file, produce, values};
use crate::consume;
use crate::support::process::klamm;

#[test]
fn lines_are_cut_as_kcat_cuts_them() {
    for (flags, input, expected) in CASES {
        let cluster = cluster(1);
        assert_eq!(produce(&cluster, flags).input(input).text(), "");
        assert_eq!(consume(&cluster, "-e -f").arg(FORMAT).text(), *expected, "{flags}");
    }
}

#[test]
fn a_delimiter_may_be_a_carriage_return_or_a_nul() {
    let cluster = cluster(1);
    produce(&cluster, r"-D \r\n").input("a\r\nb\n\r\n").text();
    produce(&cluster, r"-D \0 -K \r").input("k\rc\0d\0").text();
    assert_eq!(values(&cluster), ["a", "b\n", "c", "d"]);
}

#[test]
fn a_file_is_one_record_unless_it_is_split() {
    let (cluster, first, empty) = (cluster(1), file("k:a\nb"), file(""));
    let whole = produce(&cluster, "-K : -T").arg(first.path()).arg(empty.path()).arg("-");
    let finished = whole.input("c\n\n").run();
    assert_eq!((finished.code, &*finished.stdout), (Some(0), &[][..]));
    assert!(finished.stderr.contains("is empty"), "{}", finished.stderr);
    let split = produce(&cluster, "-K : -T -l").arg(first.path()).arg(first.path());
    assert_eq!(split.text(), "k:abk:ab");
    assert_eq!(values(&cluster), ["k:a\nb", "c\n\n", "a", "b", "a", "b"]);
}

#[test]
fn the_flags_choose_the_partition_and_the_codec() {
    let cluster = cluster(4);
    produce(&cluster, "-p 3 -z zstd -X compression.type=gzip").input("a").text();
    assert_eq!(cluster.batches("t", 3)[0].codec, Codec::Zstd);
    // Java's hash of this key is 479470107, and its CRC32 is 891568578.
    produce(&cluster, "-p -1 -k abc").input("b").text();
    produce(&cluster, "-k abc -X partitioner=consistent_random").input("c").text();
    assert_eq!([0, 1, 2, 3].map(|number| cluster.records("t", number).len()), [0, 0, 1, 2]);
}

#[test]
fn the_broker_may_create_the_topic() {
    let cluster = klamm_testkit::Cluster::start().unwrap();
    produce(&cluster, "-p 0").input("a").text();
    assert_eq!(values(&cluster), ["a"]);
}

#[test]
fn wrong_usage_reaches_no_broker() {
    let (cluster, good) = (cluster(1), file("a"));
    for (flags, words) in [
        ("-D=", "-D is empty"),
        (r"-K \xg", "hex digits"),
        ("-H =a", "NAME=VALUE"),
        ("-p -2", "-2"),
        ("-z zip", "zip"),
        ("--jsonl -K :", "cannot be used with"),
        ("-X transactional.id=a", "no transactions"),
        ("-X partitioner=fnv1a", "murmur2_random"),
        ("missing.txt", "cannot read missing.txt"),
        (".", "folder"),
    ] {
        produce(&cluster, flags).arg(good.path()).run().fails(2, &[words]);
    }
    klamm(&format!("produce -b {}", cluster.bootstrap())).run().fails(2, &["-t TOPIC"]);
    let slip = produce(&cluster, "-X sasl.password= hunter2").run();
    assert!(slip.code == Some(2) && !slip.stderr.contains("hunter2"), "{}", slip.stderr);
    assert_eq!(cluster.accepted_connections(), 0);
}

#[test]
fn more_records_take_no_more_allocations() {
    const MANY: usize = 20_000;
    let json = r#"{"topic":"t","key":"aw==","value":"dg==","headers":[["a","AQ=="],[{"base64":"/w=="},null]]}"#;
    for (flags, line) in [("-K : -H a=b", "k:v"), ("--jsonl", json)] {
        let allocations = |count| {
            let (cluster, input) = (cluster(1), format!("{line}\n").repeat(count));
            let stderr = produce(&cluster, flags).arg("-vv").input(input).run().stderr;
            assert_eq!(cluster.end_offset("t", 0).0, count as i64);
            let (before, _) = stderr.split_once(" allocations").unwrap();
            before.rsplit(' ').next().unwrap().parse::<usize>().unwrap()
        };
        // Only the pools and queues grow, up to the budget.
        let (few, many) = (allocations(1), allocations(MANY));
        assert!(many < few + MANY / 40, "{flags}: {few} and {many}");
    }
}

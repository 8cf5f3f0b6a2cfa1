//! `klamm produce` beside Java's producer and kcat.

use super::cases::{CASES, FORMAT};
use super::{has_magic_2, java, kcat_reads, sorted, topic};
use crate::support::process::{Klamm, klamm, real_kcat};
use crate::{broker, consume};

fn produce(topic: &str, flags: &str) -> Klamm {
    klamm(&format!("produce -q -b {} -t {topic} {flags}", broker()))
}

fn kcat_produce(topic: &str, flags: &str) -> Klamm {
    // It would wait a whole second to look for a new topic again.
    let flags = format!("-X topic.metadata.refresh.interval.ms=100 {flags}");
    real_kcat(&format!("-P -q -b {} -t {topic} {flags}", broker()))
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn keys_land_where_java_and_kcat_put_them() {
    // Every length up to 40, for the hashes' last bytes.
    let keys = (0..400).map(|it: usize| format!("{:x<1$}", it * 7919, it % 41));
    let keys: Vec<_> = keys.chain((1..10).map(|it| it.to_string())).collect();
    let input: String = keys.iter().map(|key| format!("{key}:v\n")).collect();
    let topics = ["java", "murmur2", "kcat", "crc32"].map(topic);
    java(["write", &topics[0]].into_iter().chain(keys.iter().map(String::as_str)));
    produce(&topics[1], "-K :").input(&input).text();
    kcat_produce(&topics[2], "-K :").input(&input).text();
    produce(&topics[3], "-K : -X partitioner=consistent_random").input(&input).text();

    let [java, murmur2, kcat, crc32] = topics.map(|topic| kcat_reads(&topic, r"%k %p\n"));
    assert_eq!(java.lines().count(), keys.len());
    assert_eq!(sorted(&murmur2), sorted(&java));
    assert_eq!(sorted(&crc32), sorted(&kcat));
    assert_ne!(sorted(&java), sorted(&kcat));
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn kcat_cuts_lines_by_the_same_table() {
    let (theirs, ours, mut all) = (topic("cut-kcat"), topic("cut-klamm"), String::new());
    for (flags, input, expected) in CASES.iter().filter(|it| has_magic_2() || !it.0.contains("-H"))
    {
        let flags = format!("-p 0 -T {flags}");
        let echo = kcat_produce(&theirs, &flags).input(input).text();
        assert_eq!(produce(&ours, &flags).input(input).text(), echo, "{flags}");
        all += expected;
    }
    assert_eq!(kcat_reads(&theirs, FORMAT), all);
    assert_eq!(kcat_reads(&ours, FORMAT), all);
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn a_dump_of_what_other_clients_wrote_is_restored() {
    let (spread, vector) = (topic("dumped"), if has_magic_2() { "v2-zstd" } else { "v1-gzip" });
    let input: String = (0..200).map(|it| format!("{}:{it}\n{it}:\n", it % 17)).collect();
    let headers = if has_magic_2() { "-H a=1 -H b" } else { "" };
    kcat_produce(&spread, &format!("-K : -Z {headers}")).input(input).text();
    for source in [&*spread, vector, "v0-none"] {
        let (copy, dump) = (topic(&format!("copy-{source}")), consume(source, "-e --jsonl").text());
        assert!(!dump.is_empty());
        produce(&copy, "--jsonl").input(&dump).text();
        let restored = consume(&copy, "-e --jsonl").text().replace(&copy, source);
        // Magic 0 has no timestamps. In any later format, that is a create time of -1.
        let dump = dump.replace(r#""timestamp_type":"none""#, r#""timestamp_type":"create""#);
        assert!(sorted(&restored) == sorted(&dump), "{source}: {restored:.500}\n{dump:.500}");
    }
}

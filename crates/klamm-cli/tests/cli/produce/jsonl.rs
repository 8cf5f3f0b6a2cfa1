//! `--jsonl`.

use super::{cluster, file, produce, values};
use crate::support::process::klamm;
use crate::{consume, sorted_lines};

const DUMP: &str = r#"{"topic":"t","partition":0,"offset":0,"timestamp":1700000000000,"timestamp_type":"create","key":null,"value":"aGk=","headers":[["trace","AQ=="],["trace",null],["\"zoë\"\n",""]]}
{"topic":"t","partition":0,"offset":1,"timestamp":0,"timestamp_type":"create","key":"","value":null,"headers":[]}
{"topic":"t","partition":2,"offset":0,"timestamp":5,"timestamp_type":"create","key":"//4A","value":"","headers":[[{"base64":"/w=="},"Cg=="],["",null]]}
{"topic":"t","partition":1,"offset":0,"timestamp":-1,"timestamp_type":"create","key":null,"value":null,"headers":[]}
{"topic":"t","partition":1,"offset":1,"timestamp":-86400000,"timestamp_type":"create","key":null,"value":null,"headers":[]}
"#;

#[test]
fn a_dump_is_restored_however_it_was_saved() {
    let marked = |line| format!("\u{feff}{line}\n");
    for saved in [
        DUMP.to_owned(),
        DUMP.trim_end().to_owned(),
        DUMP.replace('\n', "\r\n"),
        // As from magic 0. A batch always has a type, and keeps only the -1.
        DUMP.replace(r#"-1,"timestamp_type":"create""#, r#"-1,"timestamp_type":"none""#),
        DUMP.lines().map(marked).collect(),
        format!("\u{feff}\r\n{}", DUMP.replace('\n', " \n\n \t\r\n")),
        DUMP.replace('/', r"\/").replace('ë', r"\u00eb").replace("\":", "\": "),
    ] {
        let (cluster, saved) = (cluster(3), file(saved));
        klamm(&format!("produce -b {} --jsonl", cluster.bootstrap())).arg(saved.path()).text();
        assert_eq!(sorted_lines(&consume(&cluster, "-e --jsonl").text()), sorted_lines(DUMP));
    }
}

#[test]
fn the_flags_override_a_lines_topic_and_partition() {
    let cluster = cluster(4);
    let line = r#"{"topic":"other","partition":9,"key":"YWJj"}"#;
    produce(&cluster, "--jsonl -p 1").input(line).text();
    produce(&cluster, "--jsonl -p -1").input(line).text();
    assert_eq!([0, 1, 2, 3].map(|number| cluster.records("t", number).len()), [0, 1, 0, 1]);
    assert_eq!(cluster.topics(), ["t"]);
}

#[test]
fn a_line_keeps_nothing_of_the_one_before() {
    let cluster = cluster(1);
    let full = r#"{"timestamp":5,"key":"aw==","value":"dg==","headers":[["a",null]]}"#;
    let nulls = r#"{"topic":null,"partition":null,"timestamp":null,"headers":null}"#;
    produce(&cluster, "--jsonl").input([full, "{}", full, nulls].join("\n")).text();
    let records = cluster.records("t", 0);
    for record in [&records[1], &records[3]] {
        assert_eq!((&record.key, &record.value, record.headers.len()), (&None, &None, 0));
        assert_ne!(record.timestamp, records[0].timestamp);
    }
    let no_topic = klamm(&format!("produce -b {} --jsonl", cluster.bootstrap()));
    no_topic.input("{\"topic\":\"t\"}\n{}").run().fails(1, &["line 2: it has no topic"]);
}

#[test]
fn a_bad_line_is_named_and_only_those_before_it_are_delivered() {
    let long = format!(r#"{{"partition":"{}"}}"#, "x".repeat(100_000));
    for (line, words) in [
        (&br#"{"value":"hello"}"#[..], "at byte 17: the value is not standard base64"),
        (br#"{"value":"aGk"}"#, "padding"),
        (br#"{"payload":"aGk="}"#, "unknown field `payload`"),
        (br#"{"value":"YQ==","value":"Yg=="}"#, "twice"),
        (br#"{"value":"YQ=="}{}"#, "trailing characters"),
        (br#"{"value":"YQ"#, "on one line"),
        (br#"{"partition":-2}"#, "from -1 up"),
        (br#"{"partition":2147483648}"#, "2147483648"),
        (br#"{"partition":7}"#, "-p -1"),
        (br#"{"headers":["a","YQ=="]}"#, "invalid type"),
        (br#"{"headers":[[null,null]]}"#, "a header's name"),
        (b"[]", "a record such as"),
        (b"{\"topic\":\"\xff\"}", "unicode"),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (long.as_bytes(), "invalid type"),
    ] {
        let (cluster, good) = (cluster(1), &b"{\"value\":\"YQ==\"}\n"[..]);
        let input = file([good, b"\n", good, line, b"\n", good].concat());
        let finished = produce(&cluster, "--jsonl").arg(input.path()).run();
        let place = format!("{}, line 4: ", input.path().display());
        finished.fails(1, &[&place, words, "2 records were delivered, and 1 failed"]);
        assert!(finished.stderr.len() < 1000);
        assert_eq!(values(&cluster), ["a", "a"]);
    }
}

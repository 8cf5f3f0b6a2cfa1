//! `-f`, `-D`, `-K`, `-Z` and `--jsonl`. Unless a test says otherwise, kcat 1.7.1 prints the same.

use klamm_testkit::{BatchOptions, Cluster, Header, Magic, NewRecord};

use crate::{cluster_with, consume};

/// A full record, one of nulls, and one of empty fields.
fn three_records() -> Cluster {
    let headers =
        [Header::new("a", Some(b"1")), Header::new("a", None), Header::new("", Some(b""))];
    let full = NewRecord::new().timestamp(1234).key("k").value("hello").headers(&headers);
    cluster_with([full, NewRecord::new(), NewRecord::new().timestamp(0).key("").value("")])
}

#[test]
fn values_are_printed_a_line_each_by_default() {
    assert_eq!(consume(&three_records(), "-e").text(), "hello\n\n\n");
}

#[test]
fn every_token_prints_its_field() {
    let cluster = three_records();
    for (format, expected) in [
        ("%s|", &b"hello|||"[..]),
        ("%S|", b"5|-1|0|"),
        ("%R", b"\0\0\0\x05\xff\xff\xff\xff\0\0\0\0"),
        ("%k|", b"k|||"),
        ("%K|", b"1|-1|0|"),
        ("%t-%p@%o|", b"t-0@0|t-0@1|t-0@2|"),
        ("%T|", b"1234|-1|0|"),
        ("%h|", b"a=1,a=NULL,=|||"),
        ("-%%s|", b"-%s|-%s|-%s|"),
    ] {
        assert_eq!(consume(&cluster, "-e -f").arg(format).run().bytes(), expected, "{format}");
    }
}

#[test]
fn kcats_oddities_are_kept() {
    let cluster = cluster_with([NewRecord::new().headers(&[Header::new("a\0b", Some(b"c\0d"))])]);
    cluster.append_with("t", 0, BatchOptions::default().magic(Magic::V0), ["no timestamp"]);
    assert_eq!(consume(&cluster, "-e -f %T:%h|").text(), "-1:a=c|0:|");
}

#[test]
fn escapes_stand_for_bytes() {
    let cluster = cluster_with(["v"]);
    for (format, expected) in [
        (r"\n\r\t\\\q", &b"\n\r\t\\q"[..]),
        (r"\x41-\x9F-\x9-\x141", b"A-\x9f-\t-A"),
        (r"\65-\0101", b"A-A"),
        (r"ü\%s\", "ü\\v\\".as_bytes()),
        // kcat cuts its text off at a NUL, and prints the second escape here as `ff`.
        (r"a\x00\xff\0", b"a\0\xff\0"),
    ] {
        assert_eq!(consume(&cluster, "-e -f").arg(format).run().bytes(), expected, "{format}");
    }
}

#[test]
fn delimiters_follow_keys_and_values() {
    let cluster = three_records();
    for (flags, expected) in [
        ("-D ;", "hello;;;"),
        (r"-K \t", "k\thello\n\t\n\t\n"),
        (r"-K %o -D --\x21", "k0hello--!1--!2--!"),
        ("-K : -Z", "k:hello\nNULL:NULL\nNULL:NULL\n"),
        ("-Z -f %k%K%s|", "k1hello|NULL-1NULL|NULL0NULL|"),
        ("-K : -D ; -f %o", "012"),
        ("-f %s -f %o", "012"),
        (r"-O -K \r -D \\t", "k\rhello\t\r\t\r\t"),
    ] {
        assert_eq!(consume(&cluster, &format!("-e {flags}")).text(), expected, "{flags}");
    }
}

#[test]
fn jsonl_keeps_every_field() {
    let headers = [
        Header::new("trace", Some(&[1])),
        Header::new("\"\\\n\r\t\x1fü", None),
        Header::new(b"\xff\xfe", Some(b"")),
    ];
    let cluster = cluster_with([NewRecord::new().timestamp(17).value("hi").headers(&headers)]);
    cluster.append_with("t", 0, BatchOptions::default().append_time(99), [("", [0xfb, 0xff])]);
    cluster.append_with("t", 0, BatchOptions::default().magic(Magic::V0), [NewRecord::new()]);
    let expected = [
        r#"{"topic":"t","partition":0,"offset":0,"timestamp":17,"timestamp_type":"create","#,
        r#""key":null,"value":"aGk=","#,
        r#""headers":[["trace","AQ=="],["\"\\\n\r\t\u001fü",null],[{"base64":"//4="},""]]}"#,
        "\n",
        r#"{"topic":"t","partition":0,"offset":1,"timestamp":99,"timestamp_type":"append","#,
        r#""key":"","value":"+/8=","headers":[]}"#,
        "\n",
        r#"{"topic":"t","partition":0,"offset":2,"timestamp":-1,"timestamp_type":"none","#,
        r#""key":null,"value":null,"headers":[]}"#,
        "\n",
    ];
    assert_eq!(consume(&cluster, "-e --jsonl").text(), expected.concat());
}

#[test]
fn a_record_larger_than_the_buffer_comes_out_whole_and_in_order() {
    let large = "abc".repeat(100_000) + "a";
    let cluster = cluster_with(["first", &large, "last"]);
    assert!(consume(&cluster, "-e").text() == format!("first\n{large}\nlast\n"));
    let line = consume(&cluster, "-o 1 -c 1 --jsonl").json();
    assert!(line["value"] == "YWJj".repeat(100_000) + "YQ==");
}

#[test]
fn printing_allocates_nothing_per_record() {
    let headers = [Header::new("name", Some(b"1")), Header::new(b"\xff", None)];
    let values = [r#"{"a": [{"b": 1}]}"#, r#"{"a": [cut"#];
    let record = |at: i64| NewRecord::new().timestamp(at).key("k").value(values[at as usize % 2]);
    let cluster =
        cluster_with((0..10_000).map(|at| record(at).headers(&headers[..at as usize % 3])));
    for format in ["", "-J", "--embed-json", "--jsonl", "-f %s%S%R%k%K%t%p%o%T%h"] {
        let allocations = |count: u32| -> u32 {
            let note = consume(&cluster, &format!("-v -c {count} {format}")).run().stderr;
            note.split_whitespace().nth_back(1).unwrap().parse().unwrap()
        };
        assert!(allocations(10_000) < allocations(1) + 100, "{format}");
    }
}

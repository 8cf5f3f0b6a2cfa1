//! `-J` and `--embed-json`.

use klamm_testkit::{BatchOptions, Cluster, Header, Magic, NewRecord};

use crate::{cluster_with, consume, sorted_lines};

#[test]
fn the_envelope_has_kcats_fields() {
    let headers = [Header::new("a\0cut", Some(b"1\0")), Header::new("a", None)];
    let full = NewRecord::new().timestamp(17).key("k\x1f\x7f").value("\"\\/\x08\x0c\n\r\té");
    let cluster = cluster_with([full.headers(&headers), NewRecord::new().timestamp(18)]);
    cluster.append_with("t", 0, BatchOptions::default().append_time(18), [("", "")]);
    cluster.append_with("t", 0, BatchOptions::default().magic(Magic::V0), ["old"]);
    let expected = [
        r#"{"topic":"t","partition":0,"offset":0,"tstype":"create","ts":17,"broker":1,"#,
        r#""headers":["a","1\u0000","a",null],"key":"k\u001F"#,
        "\x7f",
        r#"","payload":"\"\\/\b\f\n\r\té"}|"#,
        r#"{"topic":"t","partition":0,"offset":1,"tstype":"create","ts":18,"broker":1,"#,
        r#""key":null,"payload":null}|"#,
        r#"{"topic":"t","partition":0,"offset":2,"tstype":"logappend","ts":18,"broker":1,"#,
        r#""key":"","payload":""}|"#,
        r#"{"topic":"t","partition":0,"offset":3,"broker":1,"key":null,"payload":"old"}|"#,
    ];
    for flags in ["-D |", "-Z -K : -D |%o", "-f |%s", "-D | -q -G g -o beginning"] {
        assert_eq!(consume(&cluster, &format!("-eJ {flags}")).text(), expected.concat(), "{flags}");
    }
}

#[test]
fn each_record_names_its_own_partition_and_broker() {
    let cluster = Cluster::builder().brokers(2).start().unwrap();
    cluster.create_topic("t", 2);
    let expected = [0, 1].map(|partition| {
        cluster.append("t", partition, [NewRecord::new().timestamp(5)]);
        let (start, broker) = (r#""offset":0,"tstype":"create","ts":5"#, cluster.leader("t", partition));
        format!(r#"{{"topic":"t","partition":{partition},{start},"broker":{broker},"key":null,"payload":null}}"#)
    });
    assert_ne!(cluster.leader("t", 0), cluster.leader("t", 1));
    assert_eq!(sorted_lines(&consume(&cluster, "-eJ").text()), expected);
}

#[test]
fn bytes_that_are_not_utf_8_pass_with_one_warning() {
    let headers = [Header::new("h", Some(b"\xff"))];
    let new = NewRecord::new;
    for binary in [new().value(b"\xff"), new().key(b"\xff"), new().headers(&headers)] {
        let finished = consume(&cluster_with([new().value("é"), binary, binary]), "-eJ").run();
        assert_eq!(finished.stdout.windows(3).filter(|it| it == b"\"\xff\"").count(), 2);
        let [warning] = finished.stderr.lines().collect::<Vec<_>>()[..] else { panic!() };
        assert!(warning.starts_with("warning: t-0, offset 1: ") && warning.contains("--jsonl"));
        assert_eq!(finished.code, Some(0));
    }
}

#[test]
fn offsets_carry_and_the_longest_spellings_fit_wherever_the_buffer_ends() {
    let value = |offset| "\0".repeat(offset);
    let printed = consume(&cluster_with((0..1100).map(value)), "-eJ -o 7").text();
    assert_eq!(printed.lines().count(), 1100 - 7);
    for (line, offset) in printed.lines().zip(7..) {
        assert!(line.contains(&format!(r#""offset":{offset},"#)), "{offset}");
        assert!(line.ends_with(&format!(r#":"{}"}}"#, r"\u0000".repeat(offset))), "{offset}");
    }
}

#[test]
fn a_value_larger_than_the_buffer_comes_out_whole() {
    for value in ["\0".repeat(70_001), r#"{"é":"\"x"}"#.repeat(9000)] {
        assert!(consume(&cluster_with([&*value]), "-eJ").json()["payload"] == value);
    }
}

#[test]
fn values_that_are_json_are_embedded_on_one_line() {
    let cases = [
        (
            "{\r\n  \"a b\" : [1.50, \"\\\" \"],\t\"c\": null\n}\n",
            r#"{"a b":[1.50,"\" "],"c":null}"#,
        ),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        (r#" "text" "#, r#""text""#),
        ("null", r#""null""#),
        ("", r#""""#),
        (r#"{"a":1} {}"#, r#""{\"a\":1} {}""#),
        (r#"1,"key":2"#, r#""1,\"key\":2""#),
    ];
    let printed = consume(&cluster_with(cases.map(|it| ("{}", it.0))), "-e --embed-json").text();
    let payloads = printed.lines().map(|it| it.split_once(r#""key":"{}","payload":"#).unwrap().1);
    assert_eq!(payloads.collect::<Vec<_>>(), cases.map(|it| format!("{}}}", it.1)));
}

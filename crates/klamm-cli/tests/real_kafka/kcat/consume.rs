//! `-C` and `-G`.

use std::fs;

use xtask::lab::cases;

use super::{Program, QUICK, assert_same, check, succeed};
use crate::kafka;
use crate::support::terminal::Terminal;

/// A vector that every broker serves.
const TOPIC: &str = "v1-none";

/// Those vectors whose fields are the hardest to print, where the broker has them.
fn odd_topics() -> Vec<String> {
    let mut topics = cases(kafka()).unwrap();
    topics.retain(|it| ["odd-fields", "v0-none", TOPIC].contains(&&**it));
    topics
}

/// The timestamps of the topic's records, in the order of their offsets.
fn times() -> Vec<String> {
    let printed = Program::Kcat.stdout(&format!(r"-Ce {QUICK} -t {TOPIC} -f '%T\n'"));
    String::from_utf8(printed).unwrap().lines().map(String::from).collect()
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn every_vector_has_the_same_envelopes() {
    for topic in cases(kafka()).unwrap() {
        check(&format!("-C -t {topic} -e -J {QUICK}"));
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn formats_print_the_same() {
    for topic in odd_topics() {
        for flags in [
            "",
            r"-f '%t [%p] @%o %T %K:%k %S:%s %R {%h} 100%%\n'",
            r"-Z -f '%k\t%s\r\x41\65\0101\q\\\n' -K ignored -D ignored",
            r"-K '\t' -D '\r\n'",
            r"-Z -K= -D '\xfe--\\n'",
            "-O -u -K '' -D '<%o>'",
            "-J -Z -K : -D ,",
            "-J -f 'only this%s'",
        ] {
            check(&format!("-C -t {topic} -e {QUICK} {flags}"));
        }
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn ranges_and_getopts_habits_pick_the_same_records() {
    let times = times();
    let (early, late) = (&times[10], &times[30]);
    for flags in [
        "-e -o beginning -p 0",
        "-e -o 7 -p -1",
        "-e -o -5",
        "-eo-9999",
        "-e -o end -o 3 -c 9 -c4",
        "-c 1 -E -m 10 -z gzip -k unused -Tl",
        "-Ceqv -c 0",
        "-e -c -1 -d broker",
        "-e -o 9999 -X topic.auto.offset.reset=smallest",
        &format!("-e -o s@{late}"),
        &format!("-o e@{late}"),
        &format!("-o s@{early} -o e@{late} -o 2"),
        "-e -o s@0 -o e@0 -o 4",
    ] {
        check(&format!(r"-t missing -t {TOPIC} -f '%o %s\n' {QUICK} {flags} -C"));
    }
    for flags in ["-o end", "-o 9999", "-o s@9000000000000", "-f ''"] {
        let line = format!("-Ce -t {TOPIC} {QUICK} {flags}");
        assert_eq!(
            [Program::Kcat.stdout(&line), Program::Klamm.stdout(&line)],
            [b"", b""],
            "{line}"
        );
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn a_terminal_on_stdin_means_consume() {
    let (line, terminal) = (format!("-t {TOPIC} -e {QUICK}"), Terminal::open());
    let run = |it: Program| succeed(it.command(&line).stdin(terminal.device()), &line);
    assert_same(&line, &run(Program::Kcat), &run(Program::Klamm));
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn the_same_file_is_found_and_read_the_same_way() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join(".config/kcat.conf");
    fs::create_dir(file.parent().unwrap()).unwrap();
    let text = "# a comment\r\n\n  client.id=a\\b\\\ntopic.auto.offset.reset=earliest \r\n";
    fs::write(&file, text).unwrap();
    // Only with the file's property is there anything to print from here.
    let line = format!("-Ce -t {TOPIC} -o 9999 {QUICK}");
    check(&format!("{line} -F {}", file.display()));
    for (name, value) in [("HOME", home.path()), ("KCAT_CONFIG", &file), ("KAFKACAT_CONFIG", &file)]
    {
        let run = |it: Program| succeed(it.command(&line).env(name, value), name);
        assert_same(name, &run(Program::Kcat), &run(Program::Klamm));
    }
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn groups_start_and_go_on_at_the_same_records() {
    let earliest = "-X auto.offset.reset=earliest";
    for (number, line) in [
        format!("-G GROUP {TOPIC} {earliest} -c 5 -J"),
        format!("{TOPIC} -K: -eG GROUP -o beginning"),
        "-G GROUP '^v1-no.e' -o -3 -e -f '%t %o|'".to_owned(),
        format!("-C -t {TOPIC} -o stored -X group.id=GROUP {earliest} -c 5 -f '%o|'"),
    ]
    .iter()
    .enumerate()
    {
        let run = |it: Program| {
            let group = format!("alike-{it:?}-{number}-{}", std::process::id());
            let line = format!("{} {QUICK}", line.replace("GROUP", &group));
            [it.stdout(&line), it.stdout(&line)].concat()
        };
        assert_same(line, &run(Program::Kcat), &run(Program::Klamm));
    }
}

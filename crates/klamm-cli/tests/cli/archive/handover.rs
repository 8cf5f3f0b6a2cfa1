//! An archive and brokers together.

use std::fs;

use klamm_testkit::{ApiKey, Cluster};
use tempfile::TempDir;
use xtask::lab::S3Mock;

use super::samples::{LEVELS, expected, lines};
use super::{from, from_s3, listed};
use crate::segments::{self, files, tiered};
use crate::{Klamm, cluster_with, klamm};

/// The archive has offsets 0 to 3, and the broker 2 to 5 with other values.
struct Overlap {
    logs: TempDir,
    cluster: Cluster,
}

impl Overlap {
    fn new() -> Self {
        let (logs, cluster) = (TempDir::new().unwrap(), cluster_with(["live"; 6]));
        segments::write(logs.path(), "t-0", 0..4);
        cluster.delete_records("t", 0, 2);
        Self { logs, cluster }
    }

    fn consume(&self, flags: &str) -> Klamm {
        from(&self.logs, &format!("-b {} {flags}", self.cluster.bootstrap()))
    }
}

/// For each record in order, `a` if it came from the archive and `b` if from the broker.
#[track_caller]
fn origins(command: Klamm) -> String {
    let text = command.arg(r"-f%o %s\n").text();
    let origin = |(offset, line): (usize, &str)| {
        let value = line.strip_prefix(&format!("{offset} ")).expect("a gap or a repeat");
        if value == "live" { 'b' } else { 'a' }
    };
    text.lines().enumerate().map(origin).collect()
}

#[test]
fn the_mode_says_who_gives_the_overlap() {
    let both = Overlap::new();
    assert_eq!(origins(both.consume("--mode archive-only")), "aaaa");
    assert_eq!(both.cluster.request_count(ApiKey::FETCH), 0);
    assert_eq!(origins(both.consume("-t t -e")), "aaaabb");
    assert_eq!(origins(both.consume("-t t -e --mode broker-first")), "aabbbb");
    let overridden = "-t t -e -X archive.mode=archive-only --mode archive-first";
    assert_eq!(origins(both.consume(overridden)), "aaaabb");
}

#[test]
fn brokers_and_the_mode_count_when_they_come_from_a_file() {
    let both = Overlap::new();
    let with_file = |text: &str, flags| {
        let file = both.logs.path().join("client.properties");
        fs::write(&file, text).unwrap();
        from(&both.logs, flags).arg("-F").arg(file)
    };
    let brokers = format!("bootstrap.servers={}\n", both.cluster.bootstrap());
    assert_eq!(origins(with_file(&brokers, "-t t -e")), "aaaabb");
    with_file(&brokers, "").run().fails(2, &["-t TOPIC"]);
    assert_eq!(origins(with_file(&format!("{brokers}archive.mode=archive-only"), "")), "aaaa");
    assert_eq!(origins(with_file("client.id=alone", "")), "aaaa");
}

#[test]
fn after_the_archive_it_follows_the_live_topic() {
    let both = Overlap::new();
    let running = both.consume(r"-t t -f %o\n -c 7").spawn();
    (0..6).for_each(|offset| assert_eq!(running.line(), format!("{offset}\n")));
    both.cluster.until_waiting_fetches(1).wait();
    both.cluster.append("t", 0, ["live"]);
    assert_eq!(running.finish().text(), "6\n");
}

#[test]
fn a_group_starts_in_the_archive_and_goes_on_from_its_commit() {
    let both = Overlap::new();
    let committed = |group| both.cluster.committed(group, "t", 0).unwrap().0;
    assert_eq!(both.consume("-q -G g t -f %o, -c 1").text(), listed(0..1));
    assert_eq!(both.consume("-q -G g t -f %o, -e").text(), listed(1..6));
    assert_eq!(origins(both.consume("-q -G alone --mode archive-only")), "aaaa");
    assert_eq!((committed("g"), committed("alone")), (6, 4));
}

#[test]
fn a_topic_that_only_the_brokers_have_gets_a_warning() {
    let both = Overlap::new();
    both.cluster.create_topic("fresh", 1);
    both.cluster.append("fresh", 0, ["a"]);
    let run = both.consume("-t fresh -e").run();
    assert_eq!((run.code, &*run.stdout), (Some(0), &b"a\n"[..]));
    assert!(run.stderr.contains("the archive has no topic fresh"), "{}", run.stderr);
    both.consume("-G g fresh --mode archive-only").run().fails(1, &["no topic fresh"]);
}

#[test]
fn perf_measures_across_the_seam() {
    let both = Overlap::new();
    let words = format!("perf consume --json -t t -b {} --from", both.cluster.bootstrap());
    assert_eq!(klamm(&words).arg(both.logs.path()).json()["records"], 6);
}

#[test]
fn a_bucket_and_a_broker_give_what_java_read_though_a_marker_lies_past_the_seam() {
    let cluster = Cluster::start().unwrap();
    cluster.create_topic("orders", 1);
    for log in ["kip405/remote", "kip405/local"].iter().flat_map(|it| files(&tiered(it), "log")) {
        cluster.append_raw("orders", 0, &fs::read(log).unwrap());
    }
    cluster.delete_records("orders", 0, 318);
    let server = S3Mock::start(tiered("kip405/remote")).unwrap();
    let read = |flags: &str| {
        from_s3(&server, "s3://tier", &format!("-b {} -t orders -e {flags}", cluster.bootstrap()))
    };
    read("").run().fails(1, &["archive.check.topic.id=false"]);
    for (flags, committed) in LEVELS {
        let printed = lines(read(&format!("{flags} -X archive.check.topic.id=false")));
        assert!(printed == expected("kip405", committed, ..), "{flags}");
    }
}

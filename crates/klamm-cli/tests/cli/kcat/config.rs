//! Where kcat's forms find their properties, and `-X dump`.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::kcat;
use crate::{Klamm, cluster_with, klamm};

/// A home folder, in which each file sets `client.id` to its own name.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(TempDir::new().unwrap());
        fs::create_dir(home.0.path().join(".config")).unwrap();
        home
    }

    fn file(&self, name: &str) -> PathBuf {
        self.file_with(name, &format!("client.id={name}"))
    }

    fn file_with(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(".config").join(name);
        fs::write(&path, text).unwrap();
        path
    }

    fn dump(&self, flags: &str) -> Klamm {
        klamm(&format!("{flags} -X dump")).env("HOME", self.0.path())
    }
}

#[track_caller]
fn value(dump: Klamm, name: &str) -> String {
    let (text, start) = (dump.text(), format!("{name} = "));
    text.lines().find_map(|line| line.strip_prefix(&start)).expect(&text).to_owned()
}

#[test]
fn a_dump_shows_the_group() {
    assert_eq!(value(klamm("consume -G billing orders -X dump"), "group.id"), "billing");
}

#[test]
fn the_flag_beats_the_environment_which_beats_the_home_folder() {
    let (home, id) = (Home::new(), |dump| value(dump, "client.id"));
    assert_eq!(id(home.dump("-C")), "klamm");
    home.file("kafkacat.conf");
    assert_eq!(id(home.dump("-C")), "kafkacat.conf");
    home.file("kcat.conf");
    assert_eq!(id(home.dump("-C").env("KCAT_CONFIG", "")), "kcat.conf");
    for flags in ["-C -F none", "-C -F -", "consume"] {
        assert_eq!(id(home.dump(flags)), "klamm");
    }

    let old = |flags| home.dump(flags).env("KAFKACAT_CONFIG", home.file("old"));
    let both = |flags| old(flags).env("KCAT_CONFIG", home.file("new"));
    assert_eq!(id(old("-C")), "old");
    assert_eq!(id(both("-C")), "new");
    assert_eq!(id(both("-C").arg("-F").arg(home.file("given"))), "given");
    assert_eq!(id(both("-C -X client.id=flag").arg("-F").arg(home.file("given"))), "flag");
    home.dump("-C").env("KCAT_CONFIG", "missing.conf").run().fails(2, &["missing.conf"]);
}

#[test]
fn a_file_alone_can_name_the_brokers() {
    let (cluster, home) = (cluster_with(["a"]), Home::new());
    home.file_with("kcat.conf", &format!("metadata.broker.list={}", cluster.bootstrap()));
    assert_eq!(klamm("-Ce -t t").env("HOME", home.0.path()).text(), "a\n");
}

#[test]
fn a_file_has_kcats_syntax() {
    let home = Home::new();
    home.file_with("kcat.conf", " # comment\r\n\r\n client.id=a\\b\\\\\\:\\=\\\r\nclient.rack=r");
    assert_eq!(value(home.dump("-C"), "client.id"), r"a\b\\:=\");
    assert_eq!(value(home.dump("-C"), "client.rack"), "r");

    let cluster = cluster_with(["a"]);
    for (text, words) in [
        ("\nsasl.password hunter2", "line 2: expected name=value"),
        ("=hunter2", "line 1: expected name=value"),
        ("#\n\ncheck.crcs=perhaps", "line 3: check.crcs"),
    ] {
        let finished = kcat(&cluster, "-C -t t -F").arg(home.file_with("bad", text)).run();
        finished.fails(2, &["bad, ", words]);
        assert!(!finished.stderr.contains("hunter2"));
    }
}

#[test]
fn kcats_defaults_lie_under_a_file_and_crcs_stay_checked() {
    let home = Home::new();
    for (mode, name, expected) in [
        ("-C", "isolation.level", "read_committed"),
        ("-C", "check.crcs", "true"),
        ("-G g", "partition.assignment.strategy", "range,roundrobin"),
        ("-P", "partitioner", "consistent_random"),
        ("-P", "enable.idempotence", "false"),
        ("consume", "isolation.level", "read_uncommitted"),
    ] {
        assert_eq!(value(home.dump(mode), name), expected);
    }
    home.file_with("kcat.conf", "isolation.level=read_uncommitted");
    assert_eq!(value(home.dump("-C"), "isolation.level"), "read_uncommitted");
}

#[test]
fn a_dump_needs_no_broker_and_has_no_secret() {
    let sasl = "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN -X sasl.username=me";
    for mode in ["-q", "-C", "-G g", "-P", "-L", "-Q", "consume", "produce"] {
        let text = Home::new().dump(&format!("{mode} {sasl} -X sasl.password=hunter2")).text();
        assert!(text.lines().any(|it| it == "sasl.mechanism = PLAIN"), "{mode}: {text}");
        assert!(!text.contains("hunter2") && !text.contains("bootstrap.servers"), "{text}");
    }
}

//! A real broker, Java and kcat judge what klamm produces.

#[path = "../../cli/produce/cases.rs"]
mod cases;
mod command;
mod read_back;
mod refusals;

use std::process::Command;
use std::time::Duration;

use klamm::{Producer, ProducerBuilder};
use xtask::lab::{self, Version};

use crate::support::process::real_kcat;
use crate::{broker, kafka};

const JUDGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_kafka/produce/Judge.java");
const PATIENCE: Duration = Duration::from_secs(60);

fn producer() -> ProducerBuilder {
    Producer::builder(broker()).first_contact_timeout(PATIENCE).delivery_timeout(PATIENCE)
}

/// A name that no other test, or earlier run, has used on this broker.
fn topic(purpose: &str) -> String {
    format!("produce-{purpose}-{}", std::process::id())
}

fn has_magic_2() -> bool {
    kafka() != Version::V0_10_2
}

/// Runs `Judge.java` on the broker's own jars, under a Java that is new enough to run a source file.
fn java(arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> String {
    let [new, own] = [Version::V4_3, kafka()].map(|version| lab::tool(version, JUDGE).unwrap());
    let mut java = Command::new(new.get_program());
    let output = java.args(own.get_args()).arg(broker()).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What kcat reads from a whole topic, with CRCs checked.
fn kcat_reads(topic: &str, format: &str) -> String {
    let flags = "-C -e -q -X check.crcs=true -X fetch.wait.max.ms=10";
    real_kcat(&format!("{flags} -b {} -t {topic} -f", broker())).arg(format).text()
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

//! Producers and groups on three real brokers, while all of them are killed, paused and cut off.
//!
//! Each client is a process that writes its history to a file, and `judge` reads those afterwards.
#![cfg(target_os = "linux")]

mod chaos;
mod clients;
mod history;
mod judge;
#[allow(dead_code, reason = "the tests on one broker use the rest")]
#[path = "../real_groups/kit/mod.rs"]
mod kit;
#[path = "../real_cluster/groups/offsets_topic.rs"]
mod offsets_topic;
mod run;
#[allow(dead_code, reason = "the other tests on a cluster use the rest")]
#[path = "../real_cluster/tools.rs"]
mod tools;

use std::path::Path;
use std::time::Duration;
use std::{env, fs, process};

use crate::kit::protocol::Protocol;

const TOPIC: &str = "soak";
const PARTITIONS: usize = 6;
/// It has one partition, whose leader therefore coordinates both groups.
const OFFSETS: &str = "__consumer_offsets";
/// Each has one group, which is named after it.
const PROTOCOLS: [Protocol; 2] = [Protocol::CooperativeSticky, Protocol::Kip848];
/// Short, so that many faults outlast it. A broker's own session is 6 s.
const SESSION: Duration = Duration::from_secs(10);

#[test]
#[ignore = "needs real Kafka: cargo xtask soak"]
fn soak() {
    clients::take_over_if_asked();
    let number = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let minutes = number("KLAMM_SOAK_MINUTES").unwrap_or(3);
    let seed = number("KLAMM_SOAK_SEED").unwrap_or_else(|| fastrand::u32(..).into());
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("soak-{}", process::id()));
    _ = fs::remove_dir_all(&dir);
    fs::create_dir_all(&dir).unwrap();
    println!("\nseed {seed}, {minutes} minutes, histories in {}", dir.display());

    // The cluster keeps its logs if a panic drops it.
    let (_cluster, history) = run::run(&dir, seed, Duration::from_secs(60 * minutes));
    let breaches = judge::breaches(&history);
    println!("\nseed {seed}\n{}", judge::Summary(&history));
    assert!(breaches.is_empty(), "{}\nThe histories stay in {dir:?}", breaches.join("\n"));
    fs::remove_dir_all(dir).unwrap();
}

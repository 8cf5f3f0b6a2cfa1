//! The real binary against MinIO and real brokers. `cargo xtask test-archives` runs these.

#![cfg(unix)]

mod deleted;
mod java;
mod live_folder;
mod records;
mod samples;
mod store;
#[path = "../support/mod.rs"]
mod support;
mod tiering;
mod writer;

use std::thread;
use std::time::{Duration, Instant};

const TOPIC: &str = "orders";
/// Small, so that every transaction spans several.
const SEGMENT_BYTES: u32 = 16_384;
const UNCOMMITTED: &str = "read_uncommitted";
const COMMITTED: &str = "read_committed";
const LEVELS: [&str; 2] = [UNCOMMITTED, COMMITTED];
/// Only a hang reaches it.
const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

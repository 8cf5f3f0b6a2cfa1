//! `-G` and `-o stored`.

#[cfg(target_os = "linux")]
mod blocked;
mod exits;
mod perf;
mod starts;

use klamm_testkit::{ApiKey, Cluster};

use crate::{Klamm, consume};

/// Only a revocation or an exit commits, and rebalances are quick.
const SETTINGS: &str =
    "-X auto.offset.reset=earliest -X auto.commit.interval.ms=600000 -X heartbeat.interval.ms=20";

/// A member of the group `g` that reads the topic `t`.
fn member(cluster: &Cluster, flags: &str) -> Klamm {
    consume(cluster, &format!("-G g {SETTINGS} {flags}"))
}

fn committed(cluster: &Cluster) -> Option<i64> {
    cluster.committed("g", "t", 0).map(|offset| offset.0)
}

#[track_caller]
fn assert_left_at(cluster: &Cluster, offset: usize) {
    assert_eq!(committed(cluster), Some(offset as i64));
    assert_eq!(cluster.group("g").unwrap().members, []);
}

/// Values that print as lines of `len` bytes, each with its own number.
fn numbered(count: usize, len: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |number| format!("{number:09}") + &"x".repeat(len - 10))
}

fn await_heartbeats(cluster: &Cluster, count: u64) {
    let so_far = cluster.request_count(ApiKey::HEARTBEAT);
    cluster.until_requests(ApiKey::HEARTBEAT, so_far + count).wait();
}

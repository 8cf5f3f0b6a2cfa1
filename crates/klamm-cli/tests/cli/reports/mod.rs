//! `metadata`, `offsets`, `mock` and `completions`, and what all commands have in common.

mod advice;
mod completions;
#[cfg(unix)]
mod look;
#[cfg(unix)]
mod manual;
mod metadata;
#[cfg(unix)]
mod mock;
mod offsets;

use klamm_testkit::{Cluster, NewRecord};

use crate::{Klamm, klamm};

/// 2024-05-01T12:00:00Z.
const NOON: i64 = 1_714_564_800_000;

/// Two brokers. `orders` has 5 records in partition 0, a minute apart around noon, and 2 in
/// partition 1, from the day before. `audit` is empty.
fn shop() -> Cluster {
    let cluster = Cluster::builder().brokers(2).replicated(true).start().unwrap();
    cluster.create_topic("orders", 2);
    cluster.create_topic("audit", 1);
    let at = |minute: i64| NewRecord::new().key("k").value("v").timestamp(NOON + minute * 60_000);
    cluster.append("orders", 0, (-2..3).map(at));
    cluster.append("orders", 1, [-1440; 2].map(at));
    cluster.set_committed("billing", "orders", 0, 3);
    cluster
}

/// A command whose first contact is broker 1.
fn on(cluster: &Cluster, words: &str) -> Klamm {
    klamm(&format!("{words} -b {}", cluster.address(1)))
}

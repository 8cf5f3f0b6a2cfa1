//! The real binary against the embedded broker.

#[cfg(unix)]
mod archive;
mod bad_input;
mod demo;
mod doctor;
mod formats;
#[cfg(unix)]
mod group;
#[cfg(unix)]
mod inspect;
mod kcat;
mod lag;
mod load;
#[cfg(unix)]
mod manners;
mod perf;
mod produce;
mod ranges;
mod reports;
#[cfg(unix)]
mod segments;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod usage;
mod vectors;

use klamm_testkit::{Cluster, ToRecord};
use support::process::{Klamm, klamm};

/// A cluster whose topic `t` has these records in its one partition.
fn cluster_with(records: impl IntoIterator<Item = impl ToRecord>) -> Cluster {
    let cluster = Cluster::start().unwrap();
    cluster.create_topic("t", 1);
    cluster.append("t", 0, records);
    cluster
}

/// `klamm consume` on the topic `t`.
fn consume(cluster: &Cluster, flags: &str) -> Klamm {
    klamm(&format!("consume -b {} -t t {flags}", cluster.bootstrap()))
}

/// Partitions interleave in any order.
fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

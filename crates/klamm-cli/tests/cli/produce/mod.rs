//! `klamm produce`.

mod cases;
mod faults;
mod jsonl;
#[cfg(unix)]
mod manners;
mod plain;

use std::io::Write;

use klamm_testkit::Cluster;
use tempfile::NamedTempFile;

use crate::support::process::{Klamm, klamm};

/// A cluster whose topic `t` is empty.
fn cluster(partitions: usize) -> Cluster {
    let cluster = Cluster::start().unwrap();
    cluster.create_topic("t", partitions);
    cluster
}

/// `klamm produce` on the topic `t`.
fn produce(cluster: &Cluster, flags: &str) -> Klamm {
    klamm(&format!("produce -b {} -t t {flags}", cluster.bootstrap()))
}

/// The values in partition 0 of `t`.
fn values(cluster: &Cluster) -> Vec<String> {
    let records = cluster.records("t", 0).into_iter();
    records.map(|record| String::from_utf8(record.value.unwrap()).unwrap()).collect()
}

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

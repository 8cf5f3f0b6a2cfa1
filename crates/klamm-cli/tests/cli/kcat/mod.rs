//! kcat's forms, and its JSON. `tests/real_kafka/kcat` compares them with kcat itself.

mod config;
mod envelope;
mod forms;

use klamm_testkit::Cluster;

use crate::{Klamm, klamm};

fn kcat(cluster: &Cluster, flags: &str) -> Klamm {
    klamm(&format!("-b {} {flags}", cluster.bootstrap()))
}

//! `Admin` against the embedded cluster.

mod brokers;
mod faults;
mod views;

use klamm::{Consumer, ConsumerBuilder, GroupLag};
use klamm_testkit::{Cluster, Release};

/// Three brokers that lead one partition of `t` each. The group `g` is 1, 2 and 3 behind in them.
fn cluster(release: Release) -> Cluster {
    let cluster = Cluster::builder().brokers(3).release(release).start().unwrap();
    cluster.create_topic("t", 3);
    for (partition, broker) in (0..).zip(cluster.brokers()) {
        cluster.move_leader("t", partition, broker);
        cluster.append("t", partition, ["a"; 5]);
        cluster.set_committed("g", "t", partition, i64::from(4 - partition));
    }
    cluster.move_coordinator("g", cluster.brokers()[0]);
    cluster
}

fn builder(cluster: &Cluster) -> ConsumerBuilder {
    Consumer::builder(cluster.bootstrap())
}

fn lags(lag: &GroupLag) -> Vec<Option<u64>> {
    lag.partitions.iter().map(|partition| partition.lag()).collect()
}

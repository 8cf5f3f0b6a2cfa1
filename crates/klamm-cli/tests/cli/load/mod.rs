//! `klamm perf produce` and `perf latency`.

mod latency;
mod produce;
mod sweep;

use klamm_testkit::Cluster;
use serde_json::Value;

use crate::{Klamm, klamm};

/// A cluster whose topic `t` has one empty partition.
fn cluster() -> Cluster {
    let cluster = Cluster::start().unwrap();
    cluster.create_topic("t", 1);
    cluster
}

/// `klamm perf` on the topic `t`. On a busy machine any run at a rate can warn, and so needs `-q`.
fn perf(cluster: &Cluster, words: &str) -> Klamm {
    klamm(&format!("perf {words} -b {} -t t", cluster.bootstrap()))
}

fn counts<const N: usize>(report: &Value, names: [&str; N]) -> [u64; N] {
    names.map(|name| report[name].as_u64().unwrap_or_else(|| panic!("no {name} in {report}")))
}

#[test]
fn wrong_usage_reaches_no_broker() {
    let cluster = cluster();
    for (words, message) in [
        ("produce -c 0", "--count"),
        ("produce --rate 0", "--rate"),
        ("produce --size 100000001", "100000000"),
        ("produce --keys 10000001", "10000000"),
        ("produce --duration 10", "with its unit"),
        ("produce --duration 0s", "above 0"),
        ("produce --duration=-1s", "with its unit"),
        ("produce --warm-up 1s", "are for `perf latency`"),
        ("produce -X linger.ms=soon", "linger.ms"),
        ("latency --size 15", "--size of 16"),
        ("latency --rate 1000000000 --duration 8000h", "at most 4,000,000,000 records"),
        ("latency --plot a.svg", "--sweep"),
        ("latency --sweep linger.ms=1 --plot a.png", ".svg"),
        ("latency --sweep linger.ms=1 --plot no/such/a.svg", "folder does not exist"),
        ("latency --sweep linger.ms", "such as linger.ms=0,5,20"),
        ("latency --sweep linger.ms=1,,2", "such as linger.ms=0,5,20"),
        ("latency --sweep linger.ms=1,soon", "soon"),
        ("latency --sweep lingr.ms=1", "lingr.ms"),
    ] {
        assert_eq!(perf(&cluster, words).run().fails(2, &[message]), "", "{words}");
    }
    for mode in ["produce", "latency"] {
        klamm(&format!("perf {mode} -b {}", cluster.bootstrap())).run().fails(2, &["with -t"]);
    }
    assert_eq!(cluster.accepted_connections(), 0);
}

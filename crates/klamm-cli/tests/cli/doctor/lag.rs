//! Groups that read from disk.

use klamm_records::{BatchOptions, Codec};
use klamm_testkit::{ApiKey, Cluster, ErrorCode};

use super::Host;
use crate::cluster_with;

/// Of 2,000 records of 1 KiB, `far` has read none, `near` all but 100, and `done` all.
fn three_groups() -> Cluster {
    let value = "v".repeat(1024);
    let cluster = cluster_with(vec![&*value; 2000]);
    for (group, offset) in [("far", 0), ("near", 1900), ("done", 2000)] {
        cluster.set_committed(group, "t", 0, offset);
    }
    cluster
}

#[test]
fn a_lag_in_bytes_is_set_against_the_page_cache() {
    let (host, cluster) = (Host::new(), three_groups());
    host.against(&cluster, "").passes("lag", &["groups far, near", "8 GiB (assumed"]);
    let report = host.against(&cluster, "--page-cache 1MiB");
    report.warns("lag", &["group far: about 2.0 MiB", "2000 offsets", "consume -t t --from s3://"]);
    report.has("lag", "ok", &["group near"]).has("lag", "ok", &["group done: not behind"]);

    host.owning(&cluster).memory(8192, 1);
    host.against(&cluster, "").warns("lag", &["group far", "page cache of 1 MiB\n"]);
    cluster.delete_records("t", 0, 1500);
    host.against(&cluster, "").passes("lag", &["far"]);
}

#[test]
fn a_lag_that_cannot_be_sized_is_not_called_fine() {
    let cluster = three_groups();
    let fetches = cluster.on_next(ApiKey::FETCH).always();
    fetches.partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    let report = Host::new().against(&cluster, "");
    report.skips("lag", &["groups far, near: t-0", "TOPIC_AUTHORIZATION_FAILED"]);
}

#[test]
fn it_joins_commits_and_creates_nothing() {
    let cluster = Cluster::builder().auto_create_topics(true).start().unwrap();
    for topic in ["t", "gone"] {
        cluster.create_topic(topic, 1);
        cluster.append(topic, 0, ["a"; 3]);
        cluster.set_committed("g", topic, 0, 1);
    }
    cluster.delete_topic("gone");
    Host::new().against(&cluster, "-X group.id=mine").passes("lag", &["group g: behind by less"]);
    assert!(cluster.request_count(ApiKey::FETCH) > 0);
    let changes =
        [ApiKey::JOIN_GROUP, ApiKey::OFFSET_COMMIT, ApiKey::PRODUCE, ApiKey::INIT_PRODUCER_ID];
    assert_eq!(changes.map(|api| cluster.request_count(api)), [0; 4]);
    assert_eq!(cluster.topics(), ["t"]);
    assert!(cluster.group("mine").is_none());
}

#[test]
fn a_compressed_lag_counts_as_it_is_stored() {
    let (cluster, value) = (cluster_with([""; 0]), "v".repeat(1024));
    let gzip = BatchOptions::default().codec(Codec::Gzip);
    cluster.append_with("t", 0, gzip, vec![&*value; 2000]);
    cluster.set_committed("g", "t", 0, 0);
    Host::new().against(&cluster, "--page-cache 64KiB").passes("lag", &["behind by less"]);
}

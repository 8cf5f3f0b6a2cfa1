//! Brokers and topics.

use klamm_testkit::{ApiKey, Cluster, ErrorCode, Release};

use super::{Host, Report};

impl Host {
    #[track_caller]
    pub(super) fn against(&self, cluster: &Cluster, flags: &str) -> Report {
        self.report(&format!("-b {} {flags}", cluster.bootstrap()))
    }

    /// Makes the log folder that of the cluster's first broker. It names no cluster, as before 2.4.
    pub(super) fn owning(&self, cluster: &Cluster) -> &Self {
        let id = cluster.brokers()[0];
        cluster.set_broker_config(id, "log.dirs", "/data/kafka");
        self.write("data/kafka/meta.properties", &format!("version=0\nbroker.id={id}\n"))
    }
}

fn start(release: Release, brokers: usize) -> Cluster {
    let cluster = Cluster::builder().release(release).brokers(brokers).start().unwrap();
    cluster.create_topic("t", 1);
    cluster.create_topic("u", 1);
    cluster
}

#[test]
fn a_broker_that_is_not_where_it_says_is_named() {
    let (host, cluster) = (Host::new(), start(Release::V4_3, 2));
    host.against(&cluster, "").passes("address", &["brokers 1, 2: "]);
    cluster.freeze_metadata(1);
    cluster.stop_broker(2);
    let report = host.report(&format!("-b {} -X request.timeout.ms=2000", cluster.address(1)));
    report.warns("address", &["broker 2: ", "advertised.listeners"]);
}

#[test]
fn brokers_with_peers_want_more_than_one_fetcher() {
    let host = Host::new();
    host.against(&start(Release::V4_3, 1), "--strict").passes("replica-fetchers", &["alone"]);
    let cluster = start(Release::V4_3, 3);
    cluster.set_broker_config(2, "num.replica.fetchers", 2);
    let report = host.against(&cluster, "");
    report.warns("replica-fetchers", &["brokers 1, 3: ", "is 1", "num.replica.fetchers=4"]);
    report.has("replica-fetchers", "ok", &["broker 2: ", "is 2"]);
}

#[test]
fn small_segments_are_found_on_brokers_and_topics() {
    let (host, cluster) = (Host::new(), start(Release::V4_3, 1));
    let report = host.against(&cluster, "");
    report.passes("segment-size", &["is 1 GiB"]).passes("segment-size", &["topics t, u"]);
    cluster.set_topic_config("u", "segment.bytes", 1 << 20);
    cluster.set_broker_config(1, "log.segment.bytes", 2 << 20);
    let report = host.against(&cluster, "");
    report.warns("segment-size", &["broker 1", "2 MiB", "log.segment.bytes=1073741824"]);
    report.warns("segment-size", &["topic t", "the brokers' log.segment.bytes"]);
    report.warns("segment-size", &["topic u", "1 MiB", "--entity-name u --add-config"]);
}

#[test]
fn an_old_format_is_a_fault_unless_the_brokers_ignore_it() {
    let (host, cluster) = (Host::new(), start(Release::V3_9, 1));
    host.against(&cluster, "").passes("message-format", &["broker 1"]);
    cluster.set_broker_config(1, "log.message.format.version", "0.10.2-IV0");
    cluster.set_topic_config("u", "message.format.version", "0.9.0");
    let report = host.against(&cluster, "");
    report.warns("message-format", &["broker 1", "is 0.10"]);
    report.warns("message-format", &["topic u", "--delete-config message.format.version"]);
    cluster.set_broker_config(1, "inter.broker.protocol.version", "3.9-IV0");
    host.against(&cluster, "").passes("message-format", &["topics t, u"]);
}

#[test]
fn conversion_for_old_consumers_is_ruled_out_only_where_it_cannot_happen() {
    let (host, cluster) = (Host::new(), start(Release::V3_9, 1));
    host.against(&cluster, "").skips("down-conversion", &["zero-copy", "ConversionsPerSec"]);
    cluster.set_broker_config(1, "log.message.downconversion.enable", false);
    host.against(&cluster, "").passes("down-conversion", &["is false"]);
    host.against(&start(Release::V4_3, 1), "").passes("down-conversion", &["no consumer"]);
}

#[test]
fn a_broker_that_is_older_than_its_peers_is_named() {
    let (host, cluster) = (Host::new(), start(Release::V3_9, 2));
    host.against(&cluster, "").passes("version-gap", &["brokers 1, 2", "Fetch 17"]);
    // Fetch's entry: its key, and its oldest and newest versions.
    cluster.on_next(ApiKey::API_VERSIONS).broker(2).always().edit_reply(|reply| {
        let entry = reply.windows(6).position(|it| it == [0, 1, 0, 0, 0, 17]).unwrap();
        reply[entry + 5] = 3;
    });
    let report = host.against(&cluster, "");
    report.warns("version-gap", &["broker 2: it speaks Fetch 3", "zero-copy", "of broker 1"]);
}

#[test]
fn without_describe_configs_a_local_brokers_file_serves() {
    let cluster = start(Release::V0_10_2, 1);
    let host = Host::with_broker();
    host.configure("log.segment.bytes=1048576");
    let report = host.against(&cluster, "");
    report.skips("segment-size", &["before Kafka 0.11"]).skips("topics", &["before Kafka 0.11"]);
    report.warns("message-format", &["predates Kafka 0.11"]);
    let report = host.owning(&cluster).against(&cluster, "");
    report.warns("segment-size", &["1 MiB"]).skips("dynamic-settings", &["its file"]);
}

#[test]
fn a_denied_right_hides_only_what_needs_it() {
    let (host, cluster) = (Host::new(), start(Release::V4_3, 1));
    let deny = |api| cluster.on_next(api).always();
    deny(ApiKey::DESCRIBE_CONFIGS)
        .partition("u", 0)
        .partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    deny(ApiKey::DESCRIBE_CONFIGS).error(ErrorCode::CLUSTER_AUTHORIZATION_FAILED);
    deny(ApiKey::LIST_GROUPS).error(ErrorCode::CLUSTER_AUTHORIZATION_FAILED);
    let report = host.against(&cluster, "");
    report.skips("segment-size", &["broker 1", "DescribeConfigs ACL on the cluster"]);
    report
        .skips("segment-size", &["topic u", "ACL on the topic"])
        .passes("segment-size", &["topic t"]);
    report.skips("lag", &["CLUSTER_AUTHORIZATION_FAILED"]).passes("version-gap", &[]);
}

#[test]
fn a_brokers_folders_are_checked_here_only_if_they_are_its_own() {
    let (host, cluster) = (Host::new(), start(Release::V4_3, 1));
    host.owning(&cluster).against(&cluster, "").passes("file-system", &["/data/kafka"]);
    for other in ["broker.id=2", "node.id=1\ncluster.id=another"] {
        let report = host.write("data/kafka/meta.properties", other).against(&cluster, "");
        report.skips("log-folder", &["--log-dir"]);
    }
}

#[test]
fn a_local_brokers_regions_are_set_against_its_topics() {
    let (host, cluster) = (Host::with_broker(), start(Release::V4_3, 1));
    cluster.set_topic_config("u", "max.message.bytes", 5 << 20);
    let report = host.owning(&cluster).against(&cluster, "");
    report.warns("region-size", &["5 MiB (max.message.bytes of topic u)", "=16m"]);
    host.configure("listeners=PLAINTEXT://:1").against(&cluster, "").passes("region-size", &[]);
}

#[test]
fn a_cluster_out_of_reach_fails_the_run_after_the_report() {
    let cluster = start(Release::V4_3, 1);
    cluster.on_next(ApiKey::API_VERSIONS).always().close();
    let address = cluster.bootstrap();
    let run = Host::new().doctor(&format!("--json -b {address} -X bootstrap.timeout.ms=200")).run();
    let report = Report(serde_json::from_str(&run.fails(1, &[&address])).unwrap());
    report.skips("cluster", &[&address]).passes("swappiness", &[]);
}

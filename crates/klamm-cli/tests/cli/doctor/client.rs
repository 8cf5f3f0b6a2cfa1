//! The client settings.

use klamm_testkit::{Cluster, Release};

use super::Host;

#[test]
fn a_setting_may_go_beyond_its_profile_but_not_against_it() {
    let host = Host::new();
    let with = |flags| host.report(flags);
    with("--profile throughput").passes("profile", &["nothing overrides"]);
    with("--profile throughput -X linger.ms=900").passes("profile", &["linger.ms is 900"]);
    with("--profile latency -X linger.ms=900").warns("profile", &["is 900", "`-X linger.ms=0`"]);
    with("--profile latency -X fetch.min.bytes=1KiB")
        .warns("profile", &["fetch.min.bytes is 1024"]);
    with("--profile throughput -X compression.type=zstd").passes("profile", &["is zstd"]);
    with("-X linger.ms=900").skips("profile", &["--profile"]);
}

#[test]
fn a_files_settings_count_under_any_of_their_names() {
    let host = Host::new();
    let text = "profile=throughput\nqueue.buffering.max.ms=0.5\ncompression.codec=none\n\
                consumer.fetch.message.max.bytes=100\n";
    let file = host.write("client.properties", text).path("client.properties");
    let report = super::Report(host.doctor("--json").arg("-F").arg(file).json());
    report.warns("profile", &["linger.ms is 0.5"]).warns("profile", &["compression.type is none"]);
    report.warns("profile", &["max.partition.fetch.bytes is 100"]);
    assert_eq!(report.findings("profile", "warn").count(), 3);
}

#[test]
fn settings_that_can_lose_or_repeat_records_are_named() {
    let host = Host::new();
    host.report("-X acks=-1").passes("durability", &["acks is all"]);
    host.report("-X acks=0").warns("durability", &["acks is 0", "`-X acks=all`"]);
    host.report("-X request.required.acks=1").warns("durability", &["acks is 1"]);
    host.report("-X retries=0").warns("durability", &["retries is 0"]);
    host.report("-X retries=0 -X acks=1").warns("durability", &["retries is 0"]);
    host.doctor("-X acks=1 -X enable.idempotence=true").run().fails(2, &["needs acks=all"]);
    let old = Cluster::builder().release(Release::V0_10_2).start().unwrap();
    host.against(&old, "").warns("durability", &["too old for idempotence"]);
    host.report("-X enable.idempotence=false").warns("durability", &["twice"]);
}

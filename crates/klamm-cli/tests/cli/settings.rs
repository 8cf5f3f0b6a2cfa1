//! `-X`, `-F`, `-b` and `--memory`.

use std::io::Write;

use klamm_testkit::{ApiKey, Cluster, LoggedRequest};
use tempfile::NamedTempFile;

use crate::{cluster_with, consume, klamm};

fn file(text: &str) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

fn last_fetch(cluster: &Cluster) -> LoggedRequest {
    let with_partitions =
        |it: &LoggedRequest| it.fetch.as_ref().is_some_and(|fetch| !fetch.partitions.is_empty());
    cluster.requests(ApiKey::FETCH).into_iter().rfind(with_partitions).unwrap()
}

#[test]
fn a_file_or_a_property_can_name_the_brokers() {
    let cluster = cluster_with(["a"]);
    let property = format!("bootstrap.servers={}", cluster.bootstrap());
    assert_eq!(klamm("consume -t t -e -X").arg(&property).text(), "a\n");
    assert_eq!(klamm("consume -t t -e -F").arg(file(&property).path()).text(), "a\n");
}

#[test]
fn flags_override_properties_which_override_files() {
    let (cluster, other) = (cluster_with(["a"]), cluster_with(["other"]));
    let first = file("client.id=first\r\nclient.rack=first\r\n");
    let second = file("client.id=second\nclient.rack=second\n");
    let flags = format!("-e -X client.id=a=b -X metadata.broker.list={} -F", other.bootstrap());
    assert_eq!(
        consume(&cluster, &flags).arg(first.path()).arg("-F").arg(second.path()).text(),
        "a\n"
    );

    let request = last_fetch(&cluster);
    let fetch = request.fetch.unwrap();
    assert_eq!((request.client_id.as_deref(), &*fetch.rack), (Some("a=b"), "second"));
}

#[test]
fn the_memory_budget_sizes_fetches() {
    let cluster = cluster_with(["a"]);
    consume(&cluster, "-e --memory 2MiB -X memory.max.bytes=1GiB").text();
    assert!(last_fetch(&cluster).fetch.unwrap().max_bytes < 1 << 20);
}

#[test]
fn list_needs_no_other_flag() {
    for command in ["consume -X list", "perf consume -X list"] {
        assert!(klamm(command).text().contains("isolation.level"));
    }
}

#[test]
fn a_wrong_setting_exits_with_2() {
    let cluster = cluster_with(["a"]);
    for (flags, words) in [
        ("-X isolation.levle=read_committed", "isolation.level"),
        ("-X check.crcs=perhaps", "check.crcs"),
        ("--memory lots", "memory.max.bytes"),
        ("-F missing.properties", "missing.properties"),
    ] {
        consume(&cluster, flags).run().fails(2, &[words]);
    }
    assert_eq!(cluster.accepted_connections(), 0);
}

#[test]
fn a_mistyped_property_does_not_show_its_secret() {
    let cluster = cluster_with(["a"]);
    for flags in [
        "-X hunter2",
        "-F sasl.password=hunter2",
        "-X sasl.password:hunter2",
        "-X sasl.password:hunter2==",
        "-X sasl.password hunter2",
        "-X sasl.password= hunter2",
        "--property sasl.password hunter2",
    ] {
        let finished = consume(&cluster, flags).run();
        finished.fails(2, &[]);
        assert!(!finished.stderr.contains("hunter2"), "{}", finished.stderr);
    }
}

#[test]
fn brokers_on_the_command_line_do_not_turn_a_files_tls_off() {
    let (cluster, file) = (cluster_with(["a"]), file("bootstrap.servers=SSL://127.0.0.1:1"));
    consume(&cluster, "-e -F").arg(file.path()).run().fails(2, &["set security.protocol"]);
    assert_eq!(cluster.accepted_connections(), 0);
}

#[test]
fn turning_a_tls_check_off_warns_once() {
    let cluster = cluster_with(["a"]);
    let (any, host) =
        ("enable.ssl.certificate.verification=false", "ssl.endpoint.identification.algorithm=");
    for flags in [any, host, &format!("{any} -X {host}")] {
        let stderr =
            consume(&cluster, &format!("-X security.protocol=SSL -X {flags}")).run().stderr;
        assert_eq!(stderr.matches("are not verified").count(), 1, "{stderr}");
    }
}

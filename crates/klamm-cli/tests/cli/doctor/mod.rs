//! `klamm doctor`, on made-up hosts. No test looks at the processes of the real one.

#![cfg(unix)]

mod client;
mod cluster;
mod fixture;
mod host;
mod jvm;
mod lag;
mod report;

use self::fixture::Host;
use self::report::Report;
use crate::klamm;

#[test]
fn a_good_host_has_nothing_to_change() {
    let host = Host::with_broker();
    let report = host.report("--strict --profile latency");
    assert_eq!(report.counts(), [12, 0, 1]);
    report.skips("cluster", &["-b"]);
}

#[test]
fn a_warning_is_shown_with_its_reason_and_fix_and_fails_only_a_strict_run() {
    let host = Host::new();
    host.write("proc/sys/vm/max_map_count", "65530\n");
    let expected = "\
host
STATUS  CHECK           FINDING
ok      swappiness      vm.swappiness is 1
warn    max-map-count   vm.max_map_count is 65530
                        why: each segment maps two index files, and a broker that runs out of
                             maps dies with \"Map failed\"
                        fix: `sysctl -w vm.max_map_count=655360`, and keep that setting in
                             /etc/sysctl.d
";
    let text = host.doctor("").text();
    assert!(text.starts_with(expected), "{text}");
    assert!(text.ends_with("\n3 fine, 1 to change, 5 not checked\n"), "{text}");
    assert_eq!(host.doctor("--strict").run().fails(1, &["1 thing to change"]), text);
}

#[test]
fn what_a_flag_names_has_to_be_there() {
    let host = Host::with_broker();
    host.write("proc/8/cmdline", "grep\0kafka.Kafka\0");
    host.doctor("--pid 9").run().fails(2, &["--pid 9 is no broker", "does not exist"]);
    host.doctor("--pid 8").run().fails(2, &["--pid 8 is no broker", "kafka.Kafka"]);
    host.doctor("--log-dir /nowhere").run().fails(2, &["--log-dir", "/nowhere does not exist"]);
    host.doctor("--page-cache lots").run().fails(2, &["--page-cache", "24GiB"]);
    host.doctor("-X linger.ms=soon").run().fails(2, &["linger.ms"]);
    klamm("doctor --root").arg(host.path("none")).run().fails(2, &["--root", "not a folder"]);
}

#[test]
fn no_secret_of_a_broker_or_a_client_is_shown() {
    let host = Host::with_broker();
    host.options("-Dpassword=hunter2 -Xmxhunter2 -XX:G1HeapRegionSize=hunter2 -XX:+UseG1GC");
    host.arguments("--override ssl.key.password=hunter2 --override log.segment.bytes=hunter2");
    host.write("proc/7/environ", "KEY=hunter2\0JAVA_TOOL_OPTIONS=-Dkey=hunter2\0");
    host.configure("ssl.keystore.password=hunter2\nmessage.max.bytes=1\\\nkey=hunter2");
    host.mount("/data", "cifs", "relatime");
    for form in ["", "--json"] {
        let sasl =
            "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN -X sasl.username=me";
        let flags = format!("-vv {sasl} -X sasl.password=hunter2 --profile latency {form}");
        let run = host.doctor(&flags).run();
        let all = format!("{}{}", String::from_utf8_lossy(&run.stdout), run.stderr);
        assert!(all.contains("cifs") && all.contains("message.max.bytes is not a plain"), "{all}");
        assert!(!all.contains("hunter2"), "{all}");
    }
}

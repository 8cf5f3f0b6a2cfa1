//! Checks the lab itself with clients that are not ours: kcat, and Kafka's Java tools.
//!
//! Run with `cargo test -p xtask --test lab -- --ignored --test-threads 1`.

use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use xtask::lab::{self, Broker, Cluster, LegacySaslBroker, Listener, SecureBroker, Version};
use xtask::lab::{Identity, PASSWORD, USER};
use xtask::paths;

#[test]
#[ignore = "needs Java, Maven and kcat"]
fn every_version_serves_its_vectors() {
    for version in Version::ALL {
        let broker = Broker::builder(version).vectors().start().unwrap();
        let address = broker.address().to_string();
        for case in lab::cases(version).unwrap() {
            for (level, suffix) in [("uncommitted", "jsonl"), ("committed", "committed.jsonl")] {
                let file = paths::vectors().join(format!("expected/{case}.{suffix}"));
                if level == "committed" && !file.exists() {
                    continue;
                }
                let record = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
                let lines = fs::read_to_string(file).unwrap();
                let expected: Vec<_> =
                    lines.lines().map(|it| record(it)["offset"].to_string()).collect();
                let isolation = format!("-Xisolation.level=read_{level}");
                assert_eq!(offsets(&address, &case, &isolation), expected, "{case} on {version}");
            }
        }
    }
}

#[test]
#[ignore = "needs Java, Maven and kcat"]
fn a_killed_broker_comes_back_with_its_records() {
    for version in Version::ALL {
        let mut broker = Broker::start(version).unwrap();
        let address = broker.address().to_string();
        produce(&address, "t");
        assert!(stdout(kcat(&address, &["-L", "-tt"], "")).contains("with 3 partitions"));
        broker.kill();
        broker.restart().unwrap();
        assert_eq!(offsets(&address, "t", "-q"), ["0", "1"], "{version}");
    }
}

#[test]
#[ignore = "needs Java, Maven and kcat"]
fn the_cluster_fails_over_and_serves_from_followers() {
    let mut cluster = Cluster::start().unwrap();
    produce(&cluster.bootstrap(), "t");
    let first = cluster.leader("t", 0).unwrap();
    cluster.kill(first);
    assert_ne!(cluster.leader("t", 0).unwrap(), first);
    produce(&cluster.bootstrap(), "t");
    cluster.restart(first).unwrap();

    let rack = format!("-Xclient.rack=r{first}");
    let output = kcat(&cluster.bootstrap(), &["-Ce", "-tt", "-p0", "-dfetch", &rack], "");
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    let follower = cluster.address(first).to_string();
    assert!(log.lines().any(|it| it.contains("Enqueue") && it.contains(&follower)), "{log}");
    assert_eq!(stdout(output), "a\nb\na\nb\n");
}

#[test]
#[ignore = "needs Java, Maven and openssl"]
fn the_secure_broker_admits_only_the_right_clients() {
    let broker = SecureBroker::start().unwrap();
    let files = broker.certificates();
    let admits = |listener: Listener, ca: &Path, more: &str| {
        let (protocol, ca) = (listener.protocol(), ca.display());
        let settings = format!(
            "security.protocol={protocol}\nssl.truststore.type=PEM\n\
             ssl.truststore.location={ca}\n{more}"
        );
        java_connects(broker.address(listener), &settings)
    };
    let identity = |it: &Identity| {
        format!("ssl.keystore.type=PEM\nssl.keystore.location={}", it.keystore.display())
    };

    assert!(admits(Listener::Plaintext, &files.ca, ""));
    assert!(admits(Listener::Ssl, &files.ca, ""));
    assert!(!admits(Listener::Ssl, &files.foreign_ca, ""));
    assert!(admits(Listener::MutualTls, &files.ca, &identity(&files.client)));
    assert!(!admits(Listener::MutualTls, &files.ca, &identity(&files.foreign_client)));
    assert!(!admits(Listener::WrongHostName, &files.ca, ""));
    assert!(admits(Listener::WrongHostName, &files.ca, "ssl.endpoint.identification.algorithm="));
    for listener in [Listener::SaslPlaintext, Listener::SaslSsl] {
        for mechanism in ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] {
            assert!(admits(listener, &files.ca, &login(mechanism, PASSWORD)), "{mechanism}");
        }
        assert!(!admits(listener, &files.ca, &login("PLAIN", "wrong")));
    }
}

#[test]
#[ignore = "needs Java, Maven and kcat"]
fn the_legacy_broker_checks_passwords() {
    let broker = LegacySaslBroker::start().unwrap();
    produce(&broker.plaintext_address().to_string(), "t");
    for mechanism in ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] {
        for password in [PASSWORD, "wrong"] {
            let settings = format!(
                "-L -m3 -Xsecurity.protocol=sasl_plaintext -Xsasl.mechanism={mechanism} \
                 -Xsasl.username={USER} -Xsasl.password={password}"
            );
            let settings: Vec<_> = settings.split(' ').collect();
            let output = kcat(&broker.sasl_address().to_string(), &settings, "");
            assert_eq!(output.status.success(), password == PASSWORD, "{mechanism}: {output:?}");
        }
    }
}

fn login(mechanism: &str, password: &str) -> String {
    let credentials = format!("required username=\"{USER}\" password=\"{password}\"");
    let module = match mechanism {
        "PLAIN" => format!("plain.PlainLoginModule {credentials}"),
        "OAUTHBEARER" => {
            format!(
                "oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub={USER}"
            )
        }
        _ => format!("scram.ScramLoginModule {credentials}"),
    };
    format!(
        "sasl.mechanism={mechanism}\nsasl.jaas.config=org.apache.kafka.common.security.{module};"
    )
}

/// Java is the judge for 4.3, since librdkafka before 2.6.1 fails SCRAM against it.
fn java_connects(broker: SocketAddr, settings: &str) -> bool {
    let mut tool = lab::tool(Version::V4_3, "org.apache.kafka.tools.TopicCommand").unwrap();
    tool.args(["--list", "--command-config", "/dev/stdin", "--bootstrap-server"]);
    run(tool.arg(broker.to_string()), settings).status.success()
}

fn produce(brokers: &str, topic: &str) {
    stdout(kcat(brokers, &["-P", "-t", topic, "-p0", "-Xacks=all"], "a\nb\n"));
}

fn offsets(brokers: &str, topic: &str, option: &str) -> Vec<String> {
    let arguments = ["-Ce", "-t", topic, "-p0", "-f%o\n", "-Xfetch.wait.max.ms=10", option];
    stdout(kcat(brokers, &arguments, "")).lines().map(String::from).collect()
}

fn kcat(brokers: &str, arguments: &[&str], input: &str) -> Output {
    run(Command::new("kcat").args(["-b", brokers]).args(arguments), input)
}

fn run(command: &mut Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the program is installed");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

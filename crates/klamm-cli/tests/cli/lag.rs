//! `klamm lag`.

use klamm_testkit::{ApiKey, Cluster, ErrorCode};
use serde_json::json;

use crate::{Klamm, cluster_with, consume, klamm};

fn lag(cluster: &Cluster, flags: &str) -> Klamm {
    klamm(&format!("lag -b {} {flags}", cluster.bootstrap()))
}

/// `billing` is behind in two topics, and `audit` in one.
fn two_groups() -> Cluster {
    let cluster = cluster_with(["a"; 12]);
    cluster.create_topic("orders", 1);
    cluster.append("orders", 0, ["a"; 3]);
    cluster.set_committed("billing", "t", 0, 2);
    cluster.set_committed("billing", "orders", 0, 1);
    cluster.set_committed("audit", "t", 0, 12);
    cluster
}

const AUDIT: &str = "\
group audit: Empty, 0 members, classic protocol
TOPIC  PARTITION  COMMITTED  END  LAG  OWNER
t              0         12   12    0  -
total                               0
";

const BILLING: &str = "\
group billing: Empty, 0 members, classic protocol
TOPIC   PARTITION  COMMITTED  END  LAG  OWNER
orders          0          1    3    2  -
t               0          2   12   10  -
total                               12
";

#[test]
fn one_group_or_all_are_shown_as_tables() {
    let cluster = two_groups();
    assert_eq!(lag(&cluster, "-G billing").text(), BILLING);
    assert_eq!(lag(&cluster, "").text(), format!("{AUDIT}\n{BILLING}"));
    assert_eq!(lag(&cluster_with(["a"]), "").text(), "There is no group to show.\n");
}

#[test]
fn a_topic_narrows_the_report() {
    let cluster = two_groups();
    let row = json!({
        "topic": "orders", "partition": 0, "committed": 1, "first": 0, "end": 3, "lag": 2,
        "owner": null, "error": null,
    });
    let group = json!({
        "group": "billing", "state": "Empty", "protocol": "classic", "assignor": null, "lag": 2,
        "members": [], "partitions": [row],
    });
    assert_eq!(lag(&cluster, "-t orders --json").json(), json!({ "groups": [group] }));
    assert!(lag(&cluster, "-t orders -G audit").text().contains("no committed or assigned"));
    lag(&cluster, "-t order").run().fails(1, &["topic order does not exist"]);
}

#[test]
fn an_owned_partition_shows_without_a_commit_and_names_are_escaped() {
    let cluster = cluster_with(["a"]);
    let (group, id) = ("g\x1b[2J\u{9b}", "client.id=x\x07\x7fy");
    let flags = "-o beginning -X enable.auto.commit=false -X";
    let running = consume(&cluster, flags).arg(id).arg("-G").arg(group).spawn();
    assert_eq!(running.line(), "a\n");

    let (table, json) = (lag(&cluster, "").text(), lag(&cluster, "--json").text());
    let heading = r"group g\u{1b}[2J\u{9b}: Stable, 1 member, classic protocol, range assignor";
    assert_eq!(table.lines().next(), Some(heading));
    let row: Vec<_> = table.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!(row[..5], ["t", "0", "-", "1", "-"]);
    assert_eq!(row[6..], [r"(x\u{7}\u{7f}y", "at", "127.0.0.1)"]);
    let parsed = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["groups"][0];
    assert_eq!(parsed["group"], group);
    assert_eq!(parsed["partitions"][0]["owner"], parsed["members"][0]["id"].as_str().unwrap());

    cluster.on_next(ApiKey::DESCRIBE_GROUPS).error(ErrorCode::GROUP_AUTHORIZATION_FAILED);
    let error = lag(&cluster, "").run().stderr;
    assert!(error.contains("cannot describe group g"), "{error}");
    for text in [table, json, error] {
        assert!(text.chars().all(|c| c == '\n' || !c.is_control()), "{text:?}");
    }
}

#[test]
fn an_unknown_group_is_an_error_that_suggests_a_near_miss() {
    let cluster = two_groups();
    let words = ["group biling does not exist; did you mean billing?"];
    assert_eq!(lag(&cluster, "-G biling").run().fails(1, &words), "");
    lag(&cluster, "-G shipping --json").run().fails(1, &["shipping does not exist; without -G"]);
}

#[test]
fn one_fault_does_not_hide_the_rest() {
    let cluster = two_groups();
    cluster.on_next(ApiKey::DESCRIBE_GROUPS).error(ErrorCode::GROUP_AUTHORIZATION_FAILED);
    assert_eq!(lag(&cluster, "").run().fails(1, &["group audit", "right to read"]), BILLING);

    let fault = cluster.on_next(ApiKey::LIST_OFFSETS).partition("orders", 0);
    fault.partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    let finished = lag(&cluster, "-G billing").run();
    assert_eq!(finished.code, Some(0));
    assert!(finished.stderr.starts_with("warning: the lag of orders-0 is not known"));
    assert!(finished.stdout.ends_with(b"  10\n"));
}

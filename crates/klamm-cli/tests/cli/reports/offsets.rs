//! `klamm offsets`.

use klamm_testkit::{ApiKey, ErrorCode, NewRecord};
use serde_json::json;

use super::{NOON, on, shop};

#[test]
fn every_topic_is_shown_by_default() {
    let cluster = shop();
    cluster.delete_records("orders", 0, 1);
    let table = "\
TOPIC   PARTITION  FIRST  END  COUNT
audit           0      0    0      0
orders          0      1    5      4
orders          1      0    2      2
total                              6
";
    assert_eq!(on(&cluster, "offsets").text(), table);
}

#[test]
fn a_time_finds_the_first_record_from_then_on() {
    let cluster = shop();
    let rows = json!({ "partitions": [
        {"topic": "orders", "partition": 0, "first": 0, "end": 5, "at": NOON + 1, "offset": 3, "timestamp": NOON + 60_000, "error": null},
        {"topic": "orders", "partition": 1, "first": 0, "end": 2, "at": NOON + 1, "offset": null, "timestamp": null, "error": null},
    ]});
    for time in [&(NOON + 1).to_string(), "2024-05-01T14:00:00.001+02:00"] {
        assert_eq!(on(&cluster, &format!("offsets -t orders --at {time} --json")).json(), rows);
    }
    let now = jiff::Timestamp::now().as_millisecond();
    cluster.append("audit", 0, [120, 0].map(|age| NewRecord::new().timestamp(now - age * 60_000)));
    assert_eq!(
        on(&cluster, "offsets -t audit --at 1h --json").json()["partitions"][0]["offset"],
        1
    );
}

#[test]
fn a_partition_may_have_times_of_its_own_and_counts_once() {
    let table = "\
TOPIC   PARTITION  FIRST  END  COUNT  AT OFFSET  ITS TIME
orders          0      0    5      5          0  2024-05-01T11:58:00.000Z
orders          0      0    5      5          2  2024-05-01T12:00:00.000Z
total                              5
";
    let words = "offsets -t orders:0:2024-05-01T12:00:00Z -t orders -p 0 --at 0";
    assert_eq!(on(&shop(), words).text(), table);
}

#[test]
fn kcats_layout_is_sorted_and_has_minus_one_for_no_record() {
    let cluster = shop();
    let words = format!("offsets --kcat -t orders:1:{NOON} -t orders:0:-1 -t audit:0:-2");
    let lines = "audit [0] offset 0\norders [0] offset 5\norders [1] offset -1\n";
    assert_eq!(on(&cluster, &words).text(), lines);
    let document = concat!(
        r#"{"audit":{"topic":"audit","0":{"partition":0,"offset":0}},"orders":{"topic":"orders","#,
        r#""0":{"partition":0,"offset":5},"1":{"partition":1,"offset":-1}}}"#
    );
    assert_eq!(on(&cluster, &words).arg("--json").text(), document);
}

#[test]
fn one_fault_fails_the_run_but_hides_nothing() {
    let cluster = shop();
    let fault = cluster.on_next(ApiKey::LIST_OFFSETS).partition("orders", 0);
    fault.partition_error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    let words = ["orders-0", "TOPIC_AUTHORIZATION_FAILED", "no partition 7; it has 0 to 0"];
    let shown = on(&cluster, "offsets -t orders -t audit:7").run().fails(1, &words);
    assert!(shown.ends_with("0    2      2\ntotal                              2\n"), "{shown}");
}

#[test]
fn a_wrong_query_is_explained() {
    let cluster = shop();
    for (flags, words) in [
        ("-t :0", "name is empty"),
        ("-t orders:", "a number from 0 on"),
        ("-t orders:-1", "a number from 0 on"),
        ("-t orders:0:-3", "only -1 for the end"),
        ("-p 0", "--topic"),
        ("--at yesterday", "an age such as 15m"),
        ("--kcat -t orders:0", "TOPIC:PARTITION:MILLISECONDS"),
    ] {
        on(&cluster, &format!("offsets {flags}")).run().fails(2, &[words]);
    }
    assert_eq!(cluster.accepted_connections(), 0);
}

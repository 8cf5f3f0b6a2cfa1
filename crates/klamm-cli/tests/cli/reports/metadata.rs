//! `klamm metadata`.

use serde_json::json;

use super::{on, shop};

#[test]
fn topics_are_summed_up_unless_they_are_named() {
    let cluster = shop();
    let (one, two) = (cluster.address(1), cluster.address(2));
    let brokers = format!(
        "cluster klamm-testkit, as seen from {one}
BROKER  ADDRESS          RACK
     1  {one}  -     controller
     2  {two}  -
"
    );
    let topics = "
TOPIC   PARTITIONS  REPLICAS  STATE
audit            1         2  ok
orders           2         2  ok
";
    assert_eq!(on(&cluster, "metadata").text(), format!("{brokers}{topics}"));
    let partitions = "
TOPIC   PARTITION  LEADER  REPLICAS  IN SYNC  STATE
orders          0       1  1,2       1,2      ok
orders          1       2  1,2       1,2      ok
";
    assert_eq!(on(&cluster, "metadata -t orders").text(), format!("{brokers}{partitions}"));
}

#[test]
fn a_lost_broker_shows_in_every_layout() {
    let cluster = shop();
    let (address, id) = (cluster.address(1), cluster.topic_id("orders").unwrap());
    cluster.stop_broker(2);
    let text = on(&cluster, "metadata").text();
    assert!(
        text.ends_with("2  1 under-replicated\norders           2         2  1 offline\n"),
        "{text}"
    );

    let document = on(&cluster, "metadata -t orders --json").json();
    let partitions = json!([
        {"partition": 0, "leader": 1, "leader_epoch": 0, "replicas": [1, 2], "in_sync_replicas": [1], "error": null},
        {"partition": 1, "leader": null, "leader_epoch": 0, "replicas": [1, 2], "in_sync_replicas": [1], "error": "LEADER_NOT_AVAILABLE (5)"},
    ]);
    let expected = json!({
        "cluster_id": "klamm-testkit", "controller": 1, "answered_by": address.to_string(),
        "brokers": [{"id": 1, "host": "127.0.0.1", "port": address.port(), "rack": null}],
        "topics": [{"name": "orders", "id": id.to_string(), "internal": false, "error": null, "partitions": partitions}],
    });
    assert_eq!(document, expected);

    let listing = format!(
        "Metadata for orders (from broker 1: {address}/1):
 1 brokers:
  broker 1 at {address} (controller)
 1 topics:
  topic \"orders\" with 2 partitions:
    partition 0, leader 1, replicas: 1,2, isrs: 1
    partition 1, leader -1, replicas: 1,2, isrs: 1, Broker: Leader not available
"
    );
    assert_eq!(on(&cluster, "metadata -t orders --kcat").text(), listing);
}

#[test]
fn an_unknown_topic_fails_after_the_rest_is_shown_and_is_not_created() {
    let cluster = shop();
    let shown = on(&cluster, "metadata -t audit -t gone").run().fails(1, &["gone does not exist"]);
    assert!(shown.contains("\naudit ") && shown.ends_with("does not exist\n"), "{shown}");
    // To kcat, that is no failure.
    let listing = on(&cluster, "metadata -t gone --kcat --json").text();
    let topic = r#"{"topic":"gone","error":"Broker: Unknown topic or partition","partitions":[]}"#;
    assert!(listing.ends_with(&format!("[{topic}]}}")), "{listing}");
    assert_eq!(cluster.topics(), ["audit", "orders"]);
}

#[test]
fn names_from_the_cluster_cannot_drive_a_terminal() {
    let cluster = shop();
    cluster.create_topic("t\x1b[2J\u{9b}", 1);
    for words in ["metadata", "metadata --kcat", "offsets"] {
        for flags in ["", "--json"] {
            let text = on(&cluster, &format!("{words} {flags}")).text();
            assert!(text.contains("[2J"), "{text}");
            assert!(text.chars().all(|c| c == '\n' || !c.is_control()), "{text:?}");
        }
    }
}

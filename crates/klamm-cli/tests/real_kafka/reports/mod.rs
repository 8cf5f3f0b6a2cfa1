//! `klamm metadata` and `klamm offsets`, and the `Admin` calls that no command shows whole.

use klamm::{ApiKey, Consumer, ErrorKind};
use klamm_records::NewRecord;
use serde_json::{Value, json};
use xtask::lab::Version;

use crate::topic::{PARTITIONS, Topic};
use crate::{broker, kafka, klamm};

fn report(words: &str) -> Value {
    klamm(&format!("{words} --json -b {}", broker())).json()
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn a_topic_shows_its_partitions_and_offsets() {
    let mut topic = Topic::create("reports");
    for partition in 0..PARTITIONS {
        let times = &[1000, 2000, 3000][..=partition as usize];
        topic.append(partition, times.iter().map(|time| NewRecord::new().timestamp(*time)));
    }
    let metadata = report(&format!("metadata -t {}", topic.name));
    let (id, last) = (&metadata["brokers"][0]["id"], &metadata["topics"][0]["partitions"][2]);
    assert!(id.is_number() && metadata["cluster_id"].is_string(), "{metadata}");
    assert_eq!([&metadata["controller"], &last["leader"], &last["in_sync_replicas"][0]], [id; 3]);
    assert_eq!(metadata["answered_by"], broker());

    let rows = report(&format!("offsets -t {} --at 1970-01-01T00:00:01.5Z", topic.name));
    let rows = rows["partitions"].as_array().unwrap().iter();
    let rows = rows.map(|row| json!([row["first"], row["end"], row["offset"], row["timestamp"]]));
    assert_eq!(
        Value::from_iter(rows),
        json!([[0, 1, null, null], [0, 2, 1, 2000], [0, 3, 1, 2000]])
    );
}

#[test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
fn a_near_miss_is_suggested_and_not_created() {
    for words in ["metadata", "offsets"] {
        let run = klamm(&format!("{words} -t v1-indxeed -b {}", broker())).run();
        run.fails(1, &["does not exist; did you mean v1-indexed?"]);
    }
    assert!(!report("metadata").to_string().contains("indxeed"));
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn settings_are_read_where_the_broker_has_the_api() {
    let admin = Consumer::builder(broker()).admin().await.unwrap();
    let id = admin.all_metadata().await.unwrap().brokers[0].id;
    let has_api = admin.api_versions(id).await.unwrap().contains_key(&ApiKey::DESCRIBE_CONFIGS);
    assert_eq!(has_api, kafka() != Version::V0_10_2);
    if !has_api {
        let error = admin.broker_configs(id).await.unwrap_err();
        return assert_eq!(error.kind(), ErrorKind::UnsupportedVersion);
    }
    let configs = admin.broker_configs(id).await.unwrap();
    assert_eq!(configs.get("num.partitions"), Some("3"));
    assert_eq!(
        ["num.partitions", "num.replica.fetchers"].map(|it| configs.is_default(it)),
        [false, true]
    );

    let topics = admin.topic_configs(["v1-indexed", "never-made"]).await.unwrap();
    assert_eq!(topics["v1-indexed"].as_ref().unwrap().get("cleanup.policy"), Some("delete"));
    assert_eq!(topics["never-made"].as_ref().unwrap_err().kind(), ErrorKind::UnknownTopic);
}

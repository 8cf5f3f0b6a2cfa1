//! What real tiering brokers wrote, joined to what they still had on their own disks.

use std::fs;
use std::path::{Path, PathBuf};

use klamm::{Archive, ArchiveMode, ConsumerBuilder, Error, ErrorKind, IsolationLevel, Start, Stop};
use klamm_testkit::Cluster;

use crate::support::*;

/// The first offset on the brokers' disks. An aborted transaction runs from 266 to here.
const LOCAL_START: i64 = 318;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../klamm-segment/tests/tiered").join(name)
}

/// A broker that has had the whole log, and kept its end. Every sample holds the same batches.
fn broker_of_samples() -> Cluster {
    let cluster = Cluster::start().unwrap();
    cluster.create_topic(TOPIC, 1);
    let tiered =
        fs::read_dir(sample("kip405/remote/kafka-tiered-storage")).unwrap().next().unwrap();
    for folder in [tiered.unwrap().path(), sample("kip405/local/orders-0")] {
        let mut files: Vec<_> =
            fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        files.sort();
        for log in files.iter().filter(|path| path.extension().is_some_and(|it| it == "log")) {
            cluster.append_raw(TOPIC, 0, &fs::read(log).unwrap());
        }
    }
    cluster.delete_records(TOPIC, 0, LOCAL_START);
    cluster
}

async fn read(builder: ConsumerBuilder) -> Result<Vec<i64>, Error> {
    let (mut consumer, mut offsets) =
        (open(builder, Start::Beginning, Stop::End).await, Vec::new());
    while let Some(chunk) = soon(consumer.next()).await? {
        offsets.extend(chunk.iter().map(|record| record.offset().0));
    }
    Ok(offsets)
}

#[tokio::test]
async fn store_and_broker_together_give_what_java_read() {
    let cluster = broker_of_samples();
    for (level, answers) in [
        (IsolationLevel::ReadUncommitted, "expected.jsonl"),
        (IsolationLevel::ReadCommitted, "expected.committed.jsonl"),
    ] {
        let lines = fs::read_to_string(sample("kip405").join(answers)).unwrap();
        let offset =
            |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["offset"].as_i64();
        let expected: Vec<_> = lines.lines().filter_map(offset).collect();
        for mode in [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst] {
            let builder = with_brokers(Archive::path(sample("kip405/remote")), &cluster);
            let builder =
                builder.archive_check_topic_id(false).isolation_level(level).archive_mode(mode);
            assert_eq!(read(builder).await.unwrap(), expected, "{level:?}, {mode:?}");
        }
    }
}

#[tokio::test]
async fn an_archive_of_another_topic_with_the_same_name_is_refused() {
    let cluster = broker_of_samples();
    for name in ["kip405", "aiven-zstd"] {
        let builder = with_brokers(Archive::path(sample(name).join("remote")), &cluster);
        let error = read(builder).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Archive);
        assert!(error.to_string().contains("archive.check.topic.id"), "{error}");
    }
}

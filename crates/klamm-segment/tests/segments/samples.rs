//! Logs that real brokers wrote give what the Java consumer read from them.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use klamm_records::Timestamp;
use klamm_segment::{Archive, Cursor, IsolationLevel, Layout, Offset, Settings, StopReason};
use serde_json::{Value, json};

use crate::support::*;

const LEVELS: [IsolationLevel; 2] = [ReadUncommitted, ReadCommitted];

pub(crate) async fn records(cursor: &mut Cursor) -> Vec<Value> {
    let (mut records, encode) =
        (Vec::new(), |bytes: Option<&[u8]>| bytes.map(|it| STANDARD.encode(it)));
    while let Some(chunk) = cursor.next().await.unwrap() {
        records.extend(chunk.iter().map(|record| {
            let (kind, millis) = match record.timestamp() {
                Timestamp::None => ("none", -1),
                Timestamp::Create(millis) => ("create", millis),
                Timestamp::Append(millis) => ("append", millis),
            };
            let headers = record.headers();
            let headers =
                headers.map(|it| json!([String::from_utf8_lossy(it.name()), encode(it.value())]));
            json!({"offset": record.offset().0, "timestamp": millis, "timestamp_type": kind,
                "key": encode(record.key()), "value": encode(record.value()),
                "headers": headers.collect::<Vec<_>>()})
        }));
    }
    records
}

pub(crate) fn expected(folder: &Path, name: &str, level: IsolationLevel) -> Vec<Value> {
    let committed = folder.join(format!("{name}.committed.jsonl"));
    let path = match level {
        ReadCommitted if committed.exists() => committed,
        _ => folder.join(format!("{name}.jsonl")),
    };
    std::fs::read_to_string(path).unwrap().lines().map(|it| it.parse().unwrap()).collect()
}

pub(crate) fn offset(record: &Value) -> i64 {
    record["offset"].as_i64().unwrap()
}

#[tokio::test]
async fn each_vector_from_its_log_folder() {
    for level in LEVELS {
        let archive = open(vectors().join("logs"), Settings::new().isolation_level(level)).await;
        let partitions = archive.partitions(None).await.unwrap();
        assert_eq!((partitions.len(), archive.layout()), (35, None));
        for partition in partitions {
            let mut cursor = archive.cursor(&partition).await.unwrap();
            let expected = expected(&vectors().join("expected"), partition.topic(), level);
            assert!(records(&mut cursor).await == expected, "{partition}, {level:?}");
            let end = archive.end_offset(&partition).await.unwrap();
            match (partition.topic(), level) {
                ("txn-open", ReadCommitted) => assert_eq!(stop(&cursor).0, StopReason::Undecided),
                _ => assert_eq!(cursor.position(), end, "{partition}"),
            }
        }
    }
}

#[tokio::test]
async fn each_vector_from_each_layout() {
    let partitions = open(vectors().join("logs"), Settings::new()).await.partitions(None).await;
    let partitions = partitions.unwrap();
    for uploader in Uploader::ALL {
        let bucket = Arc::new(Bucket::default());
        for partition in &partitions {
            let mut segments = Segment::all_in(&vectors().join(format!("logs/{partition}")));
            segments.retain(|segment| !segment.log.is_empty());
            bucket.upload(uploader, partition, &segments, 0);
        }
        for level in LEVELS {
            let archive = bucket.open(Settings::new().isolation_level(level)).await;
            assert_eq!(archive.partitions(None).await.unwrap(), partitions);
            for partition in &partitions {
                // A broker does not tier a compacted topic.
                if uploader != Uploader::Pinterest && partition.topic().contains("compacted") {
                    continue;
                }
                let mut read = records(&mut archive.cursor(partition).await.unwrap()).await;
                if partition.topic() == "trimmed" {
                    assert_eq!(
                        read.drain(..4).map(|it| offset(&it)).collect::<Vec<_>>(),
                        range(66..70)
                    );
                }
                let expected = expected(&vectors().join("expected"), partition.topic(), level);
                assert!(read == expected, "{uploader:?}, {partition}, {level:?}");
            }
        }
    }
}

#[tokio::test]
async fn a_real_store_hands_over_to_its_broker_without_gap_or_repeat() {
    let layouts = [Layout::Kip405, Layout::Aiven, Layout::Aiven];
    for (name, layout) in ["kip405", "aiven-plain", "aiven-zstd"].into_iter().zip(layouts) {
        // Tiny ranges make each span wait, and a bound makes the indexes decide.
        let cases =
            [(ReadUncommitted, MIB, None), (ReadCommitted, MIB, None), (ReadCommitted, 99, None)];
        for (level, range, until) in cases.into_iter().chain([(ReadCommitted, 99, Some(150))]) {
            let (folder, settings) = (tiered().join(name), Settings::new().isolation_level(level));
            let settings = settings.max_range_bytes(range);
            let store = open(folder.join("remote"), settings.clone()).await;
            assert_eq!(store.layout(), Some(layout));
            assert_eq!(store.end_offset(&orders()).await.unwrap(), Offset(318));
            let mut cursor = store.cursor(&orders()).await.unwrap();
            cursor.set_until(until.map(Offset));
            let mut read = records(&mut cursor).await;
            cursor.set_until(None);
            read.extend(records(&mut cursor).await);

            let mut expected = expected(&folder, "expected", level);
            let local = open(folder.join("local"), settings).await;
            assert_eq!(
                local.topic_id(&orders()).await.unwrap(),
                store.topic_id(&orders()).await.unwrap()
            );
            if level == ReadCommitted {
                assert_eq!(stop(&cursor), (StopReason::Undecided, 266));
                // Only a broker has both sides of that transaction.
                expected.retain(|record| !(266..318).contains(&offset(record)));
            } else {
                assert_eq!(stop(&cursor), (StopReason::End, 318));
            }
            read.extend(records(&mut local.cursor(&orders()).await.unwrap()).await);
            assert!(read == expected, "{name}, {level:?}, {range}");
        }
    }
}

#[tokio::test]
async fn a_partition_folder_and_a_single_file_honour_the_checkpoints_above_them() {
    let folder = vectors().join("logs/trimmed-0");
    for (path, end) in [(folder.clone(), 240), (folder.join("00000000000000000066.log"), 96)] {
        let archive = open(path, Settings::new()).await;
        let [partition] = &archive.partitions(None).await.unwrap()[..] else { panic!() };
        assert_eq!(partition.to_string(), "trimmed-0");
        let read = records(&mut archive.cursor(partition).await.unwrap()).await;
        assert_eq!(read.iter().map(offset).collect::<Vec<_>>(), range(70..end));
    }
}

#[tokio::test]
async fn a_file_by_any_name_is_read() {
    let disk = Disk::new();
    let path = disk.path().join("copy");
    std::fs::write(&path, &Log::plain(500, 1, 3).segments()[0].log).unwrap();
    let archive = open(path, Settings::new()).await;
    let [partition] = &archive.partitions(Some("segment")).await.unwrap()[..] else { panic!() };
    assert_eq!(read(&mut archive.cursor(partition).await.unwrap()).await, range(500..530));
}

#[tokio::test]
async fn what_is_not_there_is_said_plainly() {
    let message = async |path: &Path, settings| {
        let error = Archive::open(path, settings, budget(MIB)).await.unwrap_err();
        format!("{:?}: {error}", error.kind())
    };
    let disk = Disk::with(&Log::plain(0, 1, 1).segments());
    let absent = message(&disk.path().join("absent"), Settings::new()).await;
    assert!(absent.starts_with("NotFound: ") && absent.contains("absent"), "{absent}");
    assert!(message(&disk.file(0, "index"), Settings::new()).await.contains("give the .log"));
    assert!(message(disk.path(), Settings::new().max_requests(0)).await.starts_with("Settings"));
    assert!(
        message(disk.path(), Settings::new().layout(Layout::Aiven)).await.starts_with("Layout")
    );

    let archive = open(disk.path(), Settings::new()).await;
    assert_eq!(archive.partitions(Some("other")).await.unwrap(), []);
    let other = klamm_segment::TopicPartition::new("orders", 1);
    let error = archive.cursor(&other).await.unwrap_err();
    assert!(error.to_string().ends_with("has no partition orders-1"), "{error}");
}

#[tokio::test]
async fn a_copy_of_pinterests_layout_is_not_taken_for_a_brokers_folder() {
    let disk = Disk::new();
    let segments = Log::plain(0, 2, 3).segments();
    for (key, bytes) in segments.iter().flat_map(|it| Uploader::Pinterest.objects(&orders(), it, 0))
    {
        let path = disk.path().join(key);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    std::fs::write(disk.path().join("cluster/orders-0/offset.wm"), format!("{:020}", 30)).unwrap();
    for below in ["", "cluster", "cluster/orders-0"] {
        // In a task, since every future has to be `Send`.
        let path = disk.path().join(below);
        let task = tokio::spawn(async move {
            let archive = open(path, Settings::new()).await;
            let end = archive.end_offset(&orders()).await.unwrap();
            let middle = archive.offset_for_time(&orders(), 300).await.unwrap();
            let all = read(&mut archive.cursor(&orders()).await.unwrap()).await;
            (archive.layout(), end, middle, all)
        });
        let expected = (Some(Layout::Pinterest), Offset(60), Some(Offset(30)), range(0..60));
        assert_eq!(task.await.unwrap(), expected, "{below}");
    }
}

//! First and end offsets, and offsets by time.

use klamm_segment::{Offset, Settings};

use crate::samples::{expected, offset};
use crate::support::*;

#[tokio::test]
async fn a_time_gives_the_first_record_at_or_after_it_in_each_format() {
    let archive = open(vectors().join("logs"), Settings::new()).await;
    let partitions = archive.partitions(None).await.unwrap();
    // Markers count as well, and the expected records leave them out.
    for partition in partitions.iter().filter(|it| !it.topic().starts_with("txn")) {
        let records = expected(&vectors().join("expected"), partition.topic(), ReadUncommitted);
        let time = |record: &serde_json::Value| record["timestamp"].as_i64().unwrap();
        let times = records.iter().step_by(records.len() / 6 + 1).map(time);
        for millis in
            times.flat_map(|it| [it, it.saturating_add(1)]).chain([0]).filter(|it| *it >= 0)
        {
            let first = records.iter().find(|record| time(record) >= millis).map(offset);
            let found = archive.offset_for_time(partition, millis).await.unwrap();
            assert_eq!(found, first.map(Offset), "{partition}, {millis}");
        }
    }
}

#[tokio::test]
async fn a_marker_counts_as_it_does_at_a_broker() {
    for name in ["kip405", "aiven-plain", "aiven-zstd"] {
        let archive = open(tiered().join(name).join("remote"), Settings::new()).await;
        let found = archive.offset_for_time(&orders(), 1_700_000_100_000).await.unwrap();
        assert_eq!(found, Some(Offset(62)));
        assert_eq!(archive.offset_for_time(&orders(), i64::MAX).await.unwrap(), None);
    }
}

#[tokio::test]
async fn lookups_go_by_the_indexes() {
    let log = crate::downloads::large(4, 2 * MIB);
    for uploader in [Uploader::Pinterest, Uploader::Aiven] {
        let bucket = Bucket::with(uploader, &log.segments());
        let archive = bucket.open(Settings::new()).await;
        assert_eq!(archive.offset_for_time(&orders(), 14_005).await.unwrap(), Some(Offset(1401)));
        assert_eq!(archive.end_offset(&orders()).await.unwrap(), Offset(log.end()));
        assert!(bucket.downloaded(".log") < 512 * KIB, "{:?}", bucket.state().gets);
    }
}

#[tokio::test]
async fn a_search_reads_few_blocks_of_a_long_index() {
    let mut segment = Log::starting_at(0).fill(20_000, 1, 8).segments().remove(0);
    let entries =
        segment.batches[1..].iter().flat_map(|(offset, byte)| [*offset as i32, *byte as i32]);
    segment.index = entries.flat_map(i32::to_be_bytes).collect();
    let bucket = Bucket::with(Uploader::Pinterest, &[segment]);
    let archive = bucket.open(Settings::new().max_range_bytes(500)).await;
    for from in [1, 2047, 2048, 2049, 2050, 12_345, 19_999] {
        bucket.state().gets.clear();
        let chunk = archive.cursor_at(&orders(), Offset(from)).next().await.unwrap().unwrap();
        assert_eq!(offsets(&chunk).next(), Some(from));
        assert!(bucket.ranges(".index").len() <= 5 && bucket.ranges(".log").len() == 1, "{from}");
    }
}

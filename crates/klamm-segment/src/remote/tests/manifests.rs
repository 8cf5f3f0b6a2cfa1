//! Manifests that are damaged, hostile or from another build.

use serde_json::{Value, json};

use super::fake::Fake;
use super::uploads::Aiven;
use super::*;
use crate::ErrorKind::{BadData, Encrypted, Layout};
use crate::remote::Details;

async fn describe(store: Fake) -> Result<Details, Error> {
    let remote = open(store).await.unwrap();
    remote.describe(&first_segment(&remote).await).await
}

async fn check(upload: Aiven, kind: ErrorKind, words: &str) {
    assert_fails(describe(upload.alone()).await, kind, &[".rsm-manifest: ", words]);
}

#[tokio::test]
async fn an_encrypted_segment_is_listed_and_refused() {
    let mut upload = Aiven::plain("prod-", "orders", IDS[0], 0, 0);
    upload.manifest["encryption"] = json!({"dataKey": "k1:AAAA", "aad": "AAAA"});
    upload.log.extend([0; 28]);
    check(upload, Encrypted, "is encrypted").await;
}

#[tokio::test]
async fn fields_are_checked_against_the_objects() {
    let cases: [(_, Value, _, _); 10] = [
        ("/version", "2".into(), Layout, "version 1"),
        ("/segmentIndexes", Value::Null, Layout, "before October 2023"),
        ("/chunkIndex/originalFileSize", 4.into(), BadData, "4 bytes for a log of 3"),
        ("/chunkIndex/originalFileSize", (-1).into(), BadData, "-1"),
        ("/chunkIndex/originalFileSize", u64::MAX.into(), BadData, "invalid value"),
        ("/segmentIndexes/offset/size", u32::MAX.into(), BadData, "of an object of 8"),
        ("/segmentIndexes/leaderEpoch/position", 7.into(), BadData, "byte 9"),
        ("/compression", true.into(), BadData, "`compression`"),
        ("/remoteLogSegmentMetadata/startOffset", 1.into(), BadData, "offsets 1 to 9"),
        ("/remoteLogSegmentMetadata/endOffset", i64::MAX.into(), BadData, "segment at 0"),
    ];
    for (pointer, value, kind, words) in cases {
        check(Aiven::orders().with(pointer, value), kind, words).await;
    }
    check(Aiven::orders().with_table(b"?"), BadData, "`compression`").await;
}

#[tokio::test]
async fn text_that_is_no_manifest_is_refused() {
    let upload = Aiven::orders();
    let (store, key) = (upload.alone(), format!("{}.rsm-manifest", upload.stem));
    let cases = [
        (upload.manifest.to_string()[..90].to_owned(), "may be unfinished"),
        ("[".repeat(100_000), "bad manifest"),
        ("{}".into(), "missing field"),
        (" ".repeat(5 << 20), "too many for a manifest"),
    ];
    for (text, words) in cases {
        store.put(&key, text);
        assert_fails(describe(store.clone()).await, BadData, &[&key, words]);
    }
    assert!(store.state().gets.iter().all(|(_, range)| range.end <= 100_000));
}

#[tokio::test]
async fn the_metadata_is_optional_and_new_fields_pass() {
    let mut upload = Aiven::orders().with("/remoteLogSegmentMetadata", Value::Null);
    upload.manifest["later"] = json!([1, {}]);
    let details = describe(upload.alone()).await.unwrap();
    assert_eq!((details.len, details.end, details.max_timestamp), (3, None, None));
}

#[cfg(feature = "zstd")]
#[tokio::test]
async fn a_chunk_table_is_checked_before_it_sizes_anything() {
    let upload = || Aiven::compressed(&pattern(300), 100);
    let sized = |chunk: u32, file: u32| {
        upload()
            .with("/chunkIndex/originalChunkSize", chunk)
            .with("/chunkIndex/originalFileSize", file)
    };
    check(sized(0, 300), BadData, "in chunks of 0").await;
    check(sized(1, u32::MAX), BadData, "in chunks of 1").await;
    check(sized(1 << 30, 1 << 30), ErrorKind::TooLarge, "pass the limit").await;
    check(sized(100, 301), BadData, "table of 4 chunks").await;
    check(upload().with("/chunkIndex/transformedChunks", "!"), BadData, "table of 3").await;

    let table = |bytes: &[u8]| upload().with_table(&zstd::bulk::compress(bytes, 1).unwrap());
    let tables: [&[u8]; 6] = [
        &[0; 1 << 20],
        &[0x7f, 0xff, 0xff, 0xff],
        &[0, 0, 0, 3, 0, 0, 0, 9, 0, 0, 0, 0, 9],
        &[0, 0, 0, 3, 0, 0, 0, 9, 9, 0, 0, 0, 9],
        &[0, 0, 0, 3, 0, 0, 0, 0, 1, 0, 9, 0, 0, 0, 9],
        &[0, 0, 0, 3, 0, 0, 0, 9, 1, 0, 0, 0, 0, 0],
    ];
    for bytes in tables {
        check(table(bytes), BadData, "table of 3").await;
    }
    check(table(&[0, 0, 0, 3, 0, 0, 0, 9, 1, 0, 0, 0, 0, 0, 9]), BadData, "gives 27 bytes").await;
}

//! Bad data and bad replies: good records first, then an error, and the rest flows on.

use klamm_fetch::{Error, ErrorCode, ErrorKind, FetchClient, Offset};
use klamm_testkit::{ApiKey, BatchOptions, Cluster, Codec};

use crate::support::*;

/// Partition 0 has three good records, then what `spoil` appends for offsets 3 and 4, then one more.
fn spoiled(spoil: impl FnOnce(&Cluster)) -> Cluster {
    let cluster = cluster(2);
    fill(&cluster, 0, 3);
    spoil(&cluster);
    cluster.append_raw(TOPIC, 0, &compacted(5..6, &[5]));
    fill(&cluster, 1, 4);
    cluster
}

fn damaged(edit: impl FnOnce(&mut [u8])) -> Cluster {
    let mut batch = compacted(3..5, &[3, 4]);
    edit(&mut batch);
    spoiled(|cluster| _ = cluster.append_raw(TOPIC, 0, &batch))
}

/// Reads until partition 0 has failed and partition 1 has ended.
async fn failure(client: &mut FetchClient) -> Error {
    let (mut got, mut failure) = ([vec![], vec![]], None);
    while failure.is_none() || got[1].len() < 4 {
        match soon(client.next()).await {
            Ok(chunk) => {
                got[chunk.as_ref().unwrap().partition().0 as usize].extend(offsets(&chunk.unwrap()))
            }
            Err(error) => failure = Some(error),
        }
    }
    let error = failure.unwrap();
    assert_eq!(got, [span(0..3), span(0..4)]);
    assert_eq!((error.partition(), error.offset()), (Some(&part(0)), Some(Offset(3))));
    assert_eq!(client.control().position(&part(0)), Some(Offset(3)));
    assert!(error.to_string().starts_with("topic orders, partition 0, offset 3: "), "{error}");
    error
}

#[tokio::test]
async fn a_failed_crc_is_repeated_until_the_application_seeks_past_it() {
    let cluster = damaged(|batch| batch[67] ^= 1);
    let mut client = connect(&cluster, to_end()).await;
    let error = failure(&mut client).await;
    assert!(error.kind() == ErrorKind::BadData && error.to_string().contains("CRC mismatch"));
    assert_eq!(soon(client.next()).await.unwrap_err(), error);
    client.control().seek(&part(0), error.skip_to().unwrap()).unwrap();
    assert_eq!(drain(&mut client).await.concat(), [5]);
}

#[tokio::test]
async fn without_crcs_impossible_headers_are_still_caught() {
    let cases: [(usize, &[u8], &str); 5] = [
        (16, &[7], "unknown magic 7"),
        (22, &[6], "unknown compression codec 6"),
        (57, &2_000_000_000i32.to_be_bytes(), "record count, 2000000000,"),
        (8, &3i32.to_be_bytes(), "size, 3, is impossible"),
        (8, &i32::MAX.to_be_bytes(), "longer than what the broker has"),
    ];
    for (at, bytes, expected) in cases {
        let cluster = damaged(|batch| batch[at..at + bytes.len()].copy_from_slice(bytes));
        let mut client = connect_with(&cluster, to_end(), |it| it.fetch.check_crcs = false).await;
        let error = failure(&mut client).await;
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[tokio::test]
async fn a_batch_over_a_limit_names_the_setting_that_raises_it() {
    for (codec, setting) in
        [(Codec::Zstd, "max.inflated.bytes"), (Codec::None, "receive.message.max.bytes")]
    {
        let options = BatchOptions::default().codec(codec);
        let cluster = spoiled(|cluster| fill_with(cluster, 0, options, 2, 60_000));
        let mut client = connect_with(&cluster, to_end(), |it| {
            it.fetch.partition_max_bytes = Some(1000);
            (it.fetch.max_inflated_bytes, it.cluster.max_frame_bytes) = (100_000, 100_000);
        })
        .await;
        let error = failure(&mut client).await;
        assert!(
            error.kind() == ErrorKind::TooLarge && error.to_string().contains(setting),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_reply_that_claims_2_gib_takes_no_memory() {
    let cluster = cluster(2);
    cluster.on_next(ApiKey::FETCH).always().raw_reply(i32::MAX.to_be_bytes());
    let mut client = connect(&cluster, all()).await;
    let error = soon(client.next()).await.unwrap_err();
    assert!(
        error.to_string().contains("2147483647 bytes is over the limit of 134217728"),
        "{error}"
    );
    assert!(client.control().stats().budget.peak < 100_000);
}

#[tokio::test]
async fn a_reply_that_cannot_be_decoded_is_reported_and_reading_goes_on() {
    let cluster = cluster(1);
    fill(&cluster, 0, 3);
    cluster.on_next(ApiKey::FETCH).edit_reply(|reply| reply[19..].fill(0xff));
    let mut client = connect(&cluster, to_end()).await;
    let error = soon(client.next()).await.unwrap_err();
    assert_eq!((error.kind(), error.partition()), (ErrorKind::Protocol, None));
    assert_eq!(drain(&mut client).await, [span(0..3)]);
}

#[tokio::test]
async fn a_refused_partition_is_reported_with_its_code() {
    let code = ErrorCode::TOPIC_AUTHORIZATION_FAILED;
    for api in [ApiKey::LIST_OFFSETS, ApiKey::FETCH] {
        let cluster = cluster(2);
        cluster.on_next(api).partition(TOPIC, 1).partition_error(code);
        let error = soon(connect(&cluster, all()).await.next()).await.unwrap_err();
        assert_eq!((error.kind(), error.partition()), (ErrorKind::Refused(code), Some(&part(1))));
    }
}

#[tokio::test]
async fn a_damaged_base_offset_is_an_error_that_a_retry_does_not_undo() {
    for base in [2i64, 3 + (1 << 20)] {
        let cluster = spoiled(|cluster| fill(cluster, 0, 2));
        let (good, bad) = (3i64.to_be_bytes(), base.to_be_bytes());
        cluster.on_next(ApiKey::FETCH).always().edit_reply(move |reply| {
            let is_batch = |entry: &[u8]| entry[..8] == good && entry[16] == 2;
            if let Some(at) = reply.windows(17).position(is_batch) {
                reply[at..at + 8].copy_from_slice(&bad);
            }
        });
        // The reply goes on past the batch, or ends exactly with it.
        let exact = compacted(0..3, &[0, 1, 2]).len() + compacted(3..5, &[3, 4]).len();
        for limit in [1 << 20, exact] {
            let mut client =
                connect_with(&cluster, to_end(), |it| it.fetch.partition_max_bytes = Some(limit))
                    .await;
            let error = failure(&mut client).await;
            assert!(error.to_string().contains("out of order"), "{error}");
            assert_eq!(soon(client.next()).await.unwrap_err(), error);
        }
    }
}

#[tokio::test]
async fn a_low_limit_on_replies_lowers_the_fetch_size() {
    let cluster = cluster(1);
    backlog(&cluster, 0, 50);
    let mut client =
        connect_with(&cluster, to_end(), |it| it.cluster.max_frame_bytes = 50_000).await;
    assert_eq!(drain(&mut client).await, [span(0..500)]);
}

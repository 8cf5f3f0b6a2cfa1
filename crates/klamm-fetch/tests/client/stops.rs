//! Bounded reads of a log that is not as it was, or not as the broker that serves it thinks.

use std::time::Duration;

use klamm_fetch::{Checkpoint, ErrorCode, Offset, ResetCause, ResetPolicy, Stop};
use klamm_protocol::fetch::FetchRequest;
use klamm_protocol::{LeaderEpoch, decode_response, encode_response};
use klamm_testkit::{ApiKey, Cluster, Release};

use crate::support::*;

fn with_100_records(release: Release) -> Cluster {
    let cluster = cluster_of(Cluster::builder().brokers(2).release(release), 1);
    (0..10).for_each(|_| fill(&cluster, 0, 10));
    cluster
}

#[tokio::test]
async fn a_stop_that_an_election_has_cut_off_moves_to_the_end() {
    for release in [Release::V0_10_2, Release::V4_3] {
        for stop in [Stop::End, Stop::Timestamp(i64::MAX)] {
            let cluster = with_100_records(release);
            let held = cluster.on_next(ApiKey::LIST_OFFSETS).hold();
            let mut client = connect(&cluster, all().stop(stop)).await;
            held.until_held().await;
            cluster.elect_unclean(TOPIC, 0, 2, 80);
            held.release();
            assert_eq!(take(&mut client, 80).await, span(0..80));
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(15)).await;
            tokio::time::resume();
            assert_eq!(drain(&mut client).await, [[0; 0]], "{release:?}, {stop:?}");
        }
    }
}

/// So it looks when an old broker has just been elected, and its watermark has yet to rise.
#[tokio::test]
async fn an_end_that_is_low_for_a_moment_does_not_move_the_stop() {
    let cluster = with_100_records(Release::V0_10_2);
    let held = cluster.on_next(ApiKey::LIST_OFFSETS).hold();
    let mut client = connect(&cluster, to_end()).await;
    held.until_held().await;
    cluster.elect_unclean(TOPIC, 0, 2, 80);
    held.release();
    assert_eq!(take(&mut client, 80).await, span(0..80));
    let later = cluster.until_requests(ApiKey::FETCH, cluster.request_count(ApiKey::FETCH) + 3);
    let refill = async {
        later.await;
        fill(&cluster, 0, 30);
    };
    assert_eq!(tokio::join!(drain(&mut client), refill).0, [span(80..100)]);
}

#[tokio::test]
async fn a_checkpoint_is_validated_even_if_it_is_at_the_stop() {
    let cluster = with_100_records(Release::V4_3);
    let start = Checkpoint::new(100).with_leader_epoch(Some(LeaderEpoch(0)));
    cluster.elect_unclean(TOPIC, 0, 2, 80);
    fill(&cluster, 0, 20);
    // The reader gets its turn between the stop's answer and the epoch's.
    cluster.on_next(ApiKey::OFFSET_FOR_LEADER_EPOCH).error(ErrorCode::NOT_LEADER_OR_FOLLOWER);
    let mut client = connect(&cluster, to_end().start(start)).await;
    assert_eq!(reset(&mut client).await, (ResetCause::Truncated, 100, 80));
    assert_eq!(drain(&mut client).await, [span(80..100)]);
}

#[tokio::test]
async fn a_sound_start_at_or_past_the_stop_gives_nothing() {
    for release in [Release::V0_10_2, Release::V4_3] {
        let cluster = with_100_records(release);
        for (offset, stop) in [(100, Stop::End), (50, Stop::Timestamp(0))] {
            let start = Checkpoint::new(offset).with_leader_epoch(Some(LeaderEpoch(0)));
            let mut client = connect(&cluster, all().start(start).stop(stop)).await;
            assert_eq!(drain(&mut client).await, [[0; 0]], "{release:?}, {stop:?}");
        }
    }
}

/// As when a nightly job's topic has been created again.
#[tokio::test]
async fn a_start_past_the_end_is_out_of_range_and_not_finished() {
    let cluster = with_100_records(Release::V4_3);
    let assignment = to_end().start(Offset(150));
    let mut client =
        connect_with(&cluster, assignment, |it| it.fetch.reset_policy = ResetPolicy::Earliest)
            .await;
    assert_eq!(reset(&mut client).await, (ResetCause::OutOfRange, 150, 0));
    assert_eq!(drain(&mut client).await, [span(0..100)]);
}

#[tokio::test]
async fn a_follower_that_lags_does_not_end_a_read_before_its_leaders_end() {
    const VERSION: i16 = 12;
    let builder = Cluster::builder().racks(["a", "b"]).api_versions(ApiKey::FETCH, 4, VERSION);
    let cluster = cluster_of(builder, 1);
    fill(&cluster, 0, 10);
    // The leader has five more than the follower, which gets them later.
    cluster.on_next(ApiKey::FETCH).broker(1).edit_reply(|reply| {
        let sent = std::mem::take(reply);
        let (header, answer) = decode_response::<FetchRequest<'_>>(&sent[4..], VERSION).unwrap();
        let topic = answer.responses.into_iter().next().unwrap();
        let partitions = [topic.partitions.into_iter().next().unwrap().high_watermark(Offset(15))];
        let topics = [topic.partitions(partitions[..].into())];
        let answer = answer.responses(topics[..].into());
        encode_response::<FetchRequest<'_>>(reply, VERSION, header.correlation_id, &answer)
            .unwrap();
    });
    let assignment = all().stop(Stop::CaughtUp);
    let mut client =
        connect_with(&cluster, assignment, |it| it.fetch.rack = Some("b".into())).await;
    assert_eq!(take(&mut client, 10).await, span(0..10));
    fill(&cluster, 0, 5);
    assert_eq!(drain(&mut client).await, [span(10..15)]);
}

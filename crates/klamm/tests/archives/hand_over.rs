//! The seam between an archive and a broker.

use std::fs;

use klamm::{
    Archive, ArchiveMode, Checkpoint, ErrorKind, Event, LeaderEpoch, Offset, ResetCause,
    ResetPolicy, Start, Stop,
};
use klamm_records::ControlType;
use klamm_testkit::{ApiKey, Cluster};

use crate::support::*;

#[tokio::test]
async fn each_mode_reads_from_where_it_says() {
    let history = History::plain(100);
    let bucket = Bucket::of(&history, &[(0, 30), (30, 70)]);
    for (mode, expected, fetches) in [
        (ArchiveMode::ArchiveFirst, "archive 0..70, broker 70..100", vec![70]),
        (ArchiveMode::BrokerFirst, "archive 0..45, broker 45..100", vec![0, 45]),
        (ArchiveMode::ArchiveOnly, "archive 0..70", vec![]),
        (ArchiveMode::BrokerOnly, "broker 45..100", vec![45]),
    ] {
        let cluster = broker(&history, 45);
        assert_eq!(
            story(bucket.with(&cluster).archive_mode(mode), Start::Beginning).await,
            expected
        );
        assert_eq!(fetched(&cluster), fetches, "{mode:?}");
    }
}

#[tokio::test]
async fn the_beginning_and_a_time_are_the_earlier_of_both_answers() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(20, 60)]), broker(&history, 50));
    let at = |millis| story(bucket.with(&cluster), Start::Timestamp(EPOCH_MS + millis));
    assert_eq!(at(25).await, "archive 25..60, broker 60..100");
    assert_eq!(at(75).await, "broker 75..100");
    let longer = broker(&history, 0);
    let expected = "broker 0..20, archive 20..60, broker 60..100";
    assert_eq!(
        story(bucket.with(&longer).partition_max_bytes(1), Start::Beginning).await,
        expected
    );
}

#[tokio::test]
async fn the_broker_bridges_a_gap_and_is_then_spared_again() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 20), (40, 80)]), broker(&history, 0));
    let read = story(bucket.with(&cluster).partition_max_bytes(1), Start::Beginning).await;
    assert_eq!(read, "archive 0..20, broker 20..40, archive 40..80, broker 80..100");
}

#[tokio::test]
async fn offsets_that_neither_has_are_reported_whatever_the_reset_policy() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 20), (30, 40)]), broker(&history, 60));
    for mode in [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst] {
        let builder = bucket.with(&cluster).archive_mode(mode).reset_policy(ResetPolicy::Latest);
        let mut consumer = open(builder, Start::Beginning, Stop::End).await;
        assert_eq!(drain(&mut consumer).await.story(), "archive 0..20, Gap up to Some(30)");
        consumer.seek(&part(0), Offset(30)).unwrap();
        assert_eq!(drain(&mut consumer).await.story(), "archive 30..40, Gap up to Some(60)");
        consumer.seek(&part(0), Offset(60)).unwrap();
        assert_eq!(drain(&mut consumer).await.story(), "broker 60..100");
    }
}

#[tokio::test]
async fn a_position_outside_both_follows_the_reset_policy() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(20, 60)]), broker(&history, 50));
    for mode in [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst] {
        for start in [Offset(5), Offset(500)] {
            let with = |policy| {
                open(
                    bucket.with(&cluster).archive_mode(mode).reset_policy(policy),
                    start,
                    Stop::Never,
                )
            };
            let error = take(&mut with(ResetPolicy::Fail).await, 1).await.error.unwrap();
            assert_eq!(error.kind(), ErrorKind::PositionLost(ResetCause::OutOfRange));
            let read = take(&mut with(ResetPolicy::Earliest).await, 80).await;
            assert_eq!(read.offsets, (20..100).collect::<Vec<_>>(), "{mode:?} from {start}");
        }
    }
}

#[tokio::test]
async fn a_position_that_has_expired_follows_the_policy_if_the_store_has_nothing_of_the_partition()
{
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[]), broker(&history, 50));
    bucket.upload(1, &history, 0..10);
    for mode in [ArchiveMode::ArchiveFirst, ArchiveMode::BrokerFirst] {
        let builder = bucket.with(&cluster).archive_mode(mode).reset_policy(ResetPolicy::Earliest);
        assert_eq!(story(builder, Offset(5)).await, "broker 50..100", "{mode:?}");
    }
}

#[tokio::test]
async fn a_consumer_that_retention_overtakes_goes_back_to_the_archive() {
    let history = History::plain(200);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 20)]), broker(&history, 0));
    let mut consumer =
        open(bucket.with(&cluster).partition_max_bytes(1), Start::Beginning, Stop::End).await;
    let mut read = take(&mut consumer, 30).await.offsets;
    bucket.upload(0, &history, 20..150);
    cluster.delete_records(TOPIC, 0, 140);
    let rest = drain(&mut consumer).await;
    assert!(rest.story().ends_with("..150, broker 150..200"), "{}", rest.story());
    read.extend(rest.offsets);
    assert_eq!(read, (0..200).collect::<Vec<_>>());
}

#[tokio::test]
async fn archived_records_that_an_election_cut_off_are_reported_at_the_seam() {
    let mut history = History::plain(50);
    let bucket = Bucket::of(&History::plain(70), &[(0, 70)]);
    history.epoch = 1;
    (0..5).for_each(|_| history.append(10));
    let cluster = broker(&history, 0);
    let mut consumer = open(bucket.with(&cluster), Start::Beginning, Stop::End).await;
    assert_eq!(take(&mut consumer, 70).await.story(), "archive 0..70");
    let event = soon(consumer.next_event()).await.unwrap().unwrap();
    assert!(
        matches!(event, Event::Reset { to: Offset(50), cause: ResetCause::Truncated, .. }),
        "{event:?}"
    );
    assert_eq!(drain(&mut consumer).await.story(), "broker 50..100");
}

#[tokio::test]
async fn a_checkpoint_that_an_election_cut_off_is_reported_though_the_archive_has_passed_it() {
    let mut history = History::plain(50);
    let cluster = broker(&history, 0);
    history.epoch = cluster.move_leader(TOPIC, 0, 1).0;
    (0..5).for_each(|_| history.append(10));
    cluster.append_raw(TOPIC, 0, &history.bytes(50..100));
    let bucket = Bucket::of(&history, &[(0, 90)]);
    let from = |offset| Checkpoint::new(offset).with_leader_epoch(Some(LeaderEpoch(0)));

    let mut consumer = open(bucket.with(&cluster), from(70), Stop::End).await;
    let event = soon(consumer.next_event()).await.unwrap().unwrap();
    assert!(
        matches!(event, Event::Reset { to: Offset(50), cause: ResetCause::Truncated, .. }),
        "{event:?}"
    );
    assert_eq!(drain(&mut consumer).await.story(), "broker 50..100");

    // A sound one stands, even when the broker has forgotten its epoch.
    cluster.delete_records(TOPIC, 0, 80);
    assert_eq!(story(bucket.with(&cluster), from(30)).await, "archive 30..90, broker 90..100");
    // The reply ends with an epoch, its end and three empty lists of tags.
    cluster.on_next(ApiKey::OFFSET_FOR_LEADER_EPOCH).edit_reply(|reply| {
        reply.iter_mut().rev().skip(3).take(12).for_each(|byte| *byte = 0xff);
    });
    assert_eq!(story(bucket.with(&cluster), from(30)).await, "archive 30..90, broker 90..100");
    assert_eq!(story(bucket.alone(), from(30)).await, "archive 30..90");
}

#[tokio::test]
async fn a_later_truncation_does_not_bring_back_trust_in_the_archive() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 70)]), broker(&history, 0));
    let builder = bucket.with(&cluster).reset_policy(ResetPolicy::Earliest);
    let mut consumer = open(builder, Start::Beginning, Stop::Never).await;
    take(&mut consumer, 100).await;
    cluster.recreate_topic(TOPIC);
    cluster.append_raw(TOPIC, 0, &history.bytes(0..100));
    take(&mut consumer, 100).await;
    cluster.elect_unclean(TOPIC, 0, 1, 80);
    while !matches!(soon(consumer.next_event()).await.unwrap(), Some(Event::Reset { .. })) {}
    consumer.seek(&part(0), Offset(0)).unwrap();
    assert_eq!(take(&mut consumer, 80).await.story(), "broker 0..80");
}

#[tokio::test]
async fn a_backfill_spreads_over_a_group_and_resumes_from_its_commits() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[]), Cluster::start().unwrap());
    cluster.create_topic(TOPIC, 2);
    for partition in 0..2 {
        bucket.upload(partition, &history, 0..60);
        cluster.append_raw(TOPIC, partition, &history.bytes(0..100));
        cluster.delete_records(TOPIC, partition, 50);
    }
    cluster.set_committed("backfill", TOPIC, 1, 25);
    let member = |id| {
        let builder = bucket.with(&cluster).group("backfill").subscribe([TOPIC]).instance_id(id);
        builder
            .heartbeat_interval(BRIEF)
            .reset_policy(ResetPolicy::Earliest)
            .stop_subscribed_at(Stop::End)
            .connect()
    };
    let (mut a, mut b) = (member("a").await.unwrap(), member("b").await.unwrap());
    soon(cluster.until_group("backfill", |group| group.is_stable_with(2))).await;
    let (first, second) = tokio::join!(drain(&mut a), drain(&mut b));
    assert_eq!(first.story(), "archive 0..60, broker 60..100");
    assert_eq!(second.story(), "archive 25..60, broker 60..100");
    for consumer in [a, b] {
        consumer.close(GIVE_UP).await.unwrap();
    }
    assert_eq!([0, 1].map(|it| cluster.committed("backfill", TOPIC, it)), [Some(Offset(100)); 2]);
}

#[tokio::test]
async fn a_hole_in_a_compacted_archive_is_believed_only_where_the_broker_has_nothing() {
    let history = History::plain(100);
    let bucket = Bucket::of(&history, &[(0, 20), (40, 80)]);
    for (start, expected) in [
        (0, "archive 0..20, broker 20..40, archive 40..80, broker 80..100"),
        (30, "archive 0..20, broker 30..40, archive 40..80, broker 80..100"),
        (50, "archive 0..20, archive 40..80, broker 80..100"),
    ] {
        let cluster = broker(&history, start);
        let builder = bucket.with(&cluster).archive_compacted(true).partition_max_bytes(1);
        assert_eq!(story(builder, Start::Beginning).await, expected);
    }
}

#[tokio::test]
async fn a_time_is_found_past_a_gap_in_the_archive() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 20), (40, 80)]), broker(&history, 60));
    let read = story(bucket.with(&cluster), Start::Timestamp(EPOCH_MS + 45)).await;
    assert_eq!(read, "archive 45..80, broker 80..100");
}

#[tokio::test]
async fn the_archive_of_a_deleted_topic_does_not_stand_in_for_its_successor() {
    let history = History::plain(100);
    let (bucket, cluster) = (Bucket::of(&history, &[(0, 70)]), broker(&history, 0));
    let builder = bucket.with(&cluster).reset_policy(ResetPolicy::Earliest);
    let mut consumer = open(builder, Start::Beginning, Stop::Never).await;
    assert_eq!(take(&mut consumer, 100).await.story(), "archive 0..70, broker 70..100");
    cluster.recreate_topic(TOPIC);
    cluster.append_raw(TOPIC, 0, &history.bytes(0..100));
    assert_eq!(take(&mut consumer, 100).await.story(), "broker 0..100");
}

#[tokio::test]
async fn an_election_inside_a_hole_is_not_taken_for_a_truncation() {
    for (mode, start, end) in
        [(ArchiveMode::ArchiveFirst, 0, 40), (ArchiveMode::BrokerFirst, 25, 41)]
    {
        let mut history = History::plain(20);
        let cluster = broker(&history, 0);
        (history.epoch, history.cleaned) = (cluster.move_leader(TOPIC, 0, 1).0, 10);
        history.append_in_transaction(1, 10);
        history.end_transaction(1, ControlType::COMMIT);
        cluster.append_raw(TOPIC, 0, &history.bytes(30..41));
        cluster.delete_records(TOPIC, 0, start);
        let bucket = Bucket::of(&history, &[(0, end)]);
        let builder = committed_only(bucket.with(&cluster)).reset_policy(ResetPolicy::Fail);
        let read = story(builder.archive_mode(mode), Start::Beginning).await;
        assert_eq!(read, "archive 0..20, broker 30..40", "{mode:?}");
    }
}

#[tokio::test]
async fn what_paused_partitions_have_read_ahead_makes_way_for_a_large_reply() {
    let (mut history, mut large) =
        (History { width: 1500, ..History::default() }, History::default());
    (0..8).for_each(|_| history.append(10));
    large.width = 38_000;
    large.append(10);
    let (bucket, cluster) = (Bucket::of(&history, &[]), Cluster::start().unwrap());
    cluster.create_topic(TOPIC, 130);
    (1..130).for_each(|partition| _ = bucket.upload(partition, &history, 0..80));
    let builder = bucket.with(&cluster).memory(1 << 20);
    let mut consumer = open(builder, Start::Beginning, Stop::Never).await;
    take(&mut consumer, 4000).await;
    (1..130).for_each(|partition| consumer.pause(&part(partition)).unwrap());
    cluster.append_raw(TOPIC, 0, &large.bytes(0..10));
    assert_eq!(take(&mut consumer, 10).await.story(), "broker 0..10");
}

#[tokio::test]
async fn an_archive_with_another_topic_id_is_refused_unless_that_is_allowed() {
    let (history, logs) = (History::plain(100), tempfile::tempdir().unwrap());
    let (folder, cluster) = (logs.path().join(part(0).to_string()), broker(&history, 50));
    fs::create_dir(&folder).unwrap();
    let metadata = "version: 0\ntopic_id: BBBBBBBBBBBBBBBBBBBBBA";
    fs::write(folder.join("partition.metadata"), metadata).unwrap();
    fs::write(folder.join(format!("{:020}.log", 0)), history.bytes(0..70)).unwrap();
    let builder = || with_brokers(Archive::path(&folder), &cluster);
    assert_eq!(story(builder(), Offset(0)).await, "Archive up to None");
    let allowed = builder().archive_check_topic_id(false);
    assert_eq!(story(allowed, Offset(0)).await, "archive 0..70, broker 70..100");
}

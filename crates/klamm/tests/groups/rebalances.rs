//! Partitions changing hands.

use std::time::Duration;

use klamm::{Assignor, Commit, Consumer, ErrorCode, Event, Offset, Stop, TopicPartition};
use klamm_testkit::{ApiKey, Cluster, GroupState, Release};

use crate::support::*;

fn is_preparing(cluster: &Cluster) -> bool {
    cluster.group(GROUP).unwrap().state == GroupState::PreparingRebalance
}

/// The partitions of the next event, which must start a revocation.
async fn revoking(consumer: &mut Consumer) -> Vec<TopicPartition> {
    match event(consumer).await.unwrap() {
        Event::Revoking { partitions, .. } => partitions,
        other => panic!("{other:?} came first"),
    }
}

#[tokio::test]
async fn a_revocation_waits_for_the_application_then_for_its_marks_and_commits_them() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).commit_interval(NEVER).connect().await.unwrap();
    let held = chunk(&mut consumer).await;
    cluster.rebalance(GROUP);
    assert_eq!(revoking(&mut consumer).await, [part(0)]);
    fill(&cluster, 0, 10);
    consumer.seek(&part(0), Offset(0)).unwrap();
    assert_eq!(polling(&mut consumer, some_heartbeats(&cluster)).await, [""; 0]);
    assert!(is_preparing(&cluster));

    assert!(consumer.mark_done(held.position()));
    assert_eq!(told(&mut consumer).await, "revoked [orders-0]");
    assert_eq!(committed(&cluster, 0), Some(10));
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    assert_eq!(told(&mut consumer).await, "orders-0 10..20");
}

#[tokio::test]
async fn the_application_can_commit_by_hand_while_it_is_revoking() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).auto_commit(false).connect().await.unwrap();
    let held = chunk(&mut consumer).await;
    cluster.rebalance(GROUP);
    revoking(&mut consumer).await;
    some_heartbeats(&cluster).await;
    assert!(is_preparing(&cluster));
    consumer.mark_done(held.position_through(Offset(3)));
    consumer.commit().await.unwrap();
    assert_eq!(told(&mut consumer).await, "revoked [orders-0]");
    assert_eq!(span(&chunk(&mut consumer).await), 4..10);
}

#[tokio::test]
async fn a_revocation_waits_for_no_marks_on_what_was_committed_by_hand() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let mut consumer = eager(&cluster).connect().await.unwrap();
    let position = chunk(&mut consumer).await.position();
    consumer.commit_offsets([Commit::after(position)]).await.unwrap();
    cluster.rebalance(GROUP);
    revoking(&mut consumer).await;
    assert_eq!(told(&mut consumer).await, "revoked [orders-0]");
}

#[tokio::test]
async fn after_the_deadline_unmarked_records_go_to_the_next_owner() {
    let cluster = cluster(1);
    fill(&cluster, 0, 10);
    let builder = eager(&cluster).revoke_timeout(BRIEF).commit_interval(NEVER);
    let mut consumer = builder.connect().await.unwrap();
    let held = chunk(&mut consumer).await;
    consumer.mark_done(held.position_through(Offset(3)));
    cluster.rebalance(GROUP);
    revoking(&mut consumer).await;
    assert_eq!(told(&mut consumer).await, "revoked [orders-0]");
    assert!(!consumer.mark_done(held.position()));
    assert_eq!(span(&chunk(&mut consumer).await), 4..10);
}

#[tokio::test]
async fn partitions_that_stay_keep_flowing_and_keep_their_buffers() {
    let cluster = cluster(2);
    (0..2).for_each(|partition| fill(&cluster, partition, 10));
    let mut consumer = cooperative(&cluster).partition_max_bytes(1 << 20).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0, orders-1]");
    let has_queued = |partition| consumer.lag(&part(partition)) == Some(10);
    let asks_for_more = |partition: i32| {
        cluster.until_request(ApiKey::FETCH, move |request| {
            let mut asked = request.fetch.iter().flat_map(|fetch| &fetch.partitions);
            asked.any(|it| (it.partition.0, it.offset.0) == (partition, 10))
        })
    };
    for partition in 0..2 {
        soon(asks_for_more(partition)).await;
        assert!(has_queued(partition));
    }

    let fetches_before = cluster.requests(ApiKey::FETCH).len();

    // Paused, they keep what they have queued until it is known which of them goes.
    (0..2).for_each(|partition| consumer.pause(&part(partition)).unwrap());
    let peer = Peer::spawn(cooperative(&cluster).client_id("peer")).await;
    let going = revoking(&mut consumer).await;
    let staying = part(1 - going[0].partition().0);
    (0..2).for_each(|partition| consumer.resume(&part(partition)).unwrap());
    let mut events = [told(&mut consumer).await, told(&mut consumer).await];
    events.sort();
    assert_eq!(events, [format!("{staying} 0..10"), format!("revoked {going:?}")]);

    soon(cluster.until_committed(GROUP, TOPIC, going[0].partition(), 10)).await;
    let later = cluster.requests(ApiKey::FETCH).split_off(fetches_before);
    let ours = later.into_iter().filter(|request| request.client_id.as_deref() == Some("klamm"));
    assert!(ours.flat_map(|it| it.fetch.unwrap().partitions).all(|it| it.offset == Offset(10)));
    assert_eq!(peer.close().await.len(), 10);
}

#[tokio::test]
async fn a_stream_ends_at_its_revocation_and_its_marks_are_committed() {
    let cluster = cluster(1);
    (0..2).for_each(|_| fill(&cluster, 0, 10));
    let mut consumer = eager(&cluster).commit_interval(NEVER).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    let mut stream = consumer.split(&part(0)).unwrap();
    let held = soon(stream.next()).await.unwrap().unwrap();
    cluster.rebalance(GROUP);
    revoking(&mut consumer).await;
    assert!(soon(stream.next()).await.unwrap().is_none());
    assert!(stream.mark_done(held.position()));
    assert_eq!(told(&mut consumer).await, "revoked [orders-0]");
    assert_eq!(span(&chunk(&mut consumer).await), 10..20);
    assert!(soon(stream.next()).await.unwrap().is_none());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn members_that_come_and_go_cleanly_read_each_record_once() {
    let assignors = [Assignor::Range, Assignor::RoundRobin, Assignor::CooperativeSticky];
    let cases = assignors.map(|it| (it, Release::V4_3)).into_iter();
    for (assignor, release) in cases.chain([(Assignor::Range, Release::V0_10_2)]) {
        let cluster = cluster_of(Cluster::builder().brokers(2).release(release), 6);
        let spawn =
            || Peer::spawn(eager(&cluster).assignors([assignor]).commit_interval(5 * BRIEF));
        let produce = || (0..60).for_each(|batch| fill(&cluster, batch % 6, 3));
        let (mut peers, mut seen) = (vec![spawn().await], Vec::new());
        for round in 0..6 {
            produce();
            peers.push(spawn().await);
            produce();
            if round % 2 == 1 {
                seen.extend(peers.remove(0).close().await);
            }
            let count = peers.len();
            soon(cluster.until_group(GROUP, move |group| group.is_stable_with(count))).await;
        }
        for partition in 0..6 {
            soon(cluster.until_committed(GROUP, TOPIC, partition, 360)).await;
        }
        for peer in peers {
            seen.extend(peer.close().await);
        }
        seen.sort();
        let all = (0..6).flat_map(|index| (0..360).map(move |offset| (part(index), offset)));
        assert!(seen.iter().cloned().eq(all), "{assignor} on {release:?}: {} records", seen.len());
    }
}

#[tokio::test]
async fn a_subscribed_read_with_a_stop_ends_only_once_it_has_had_partitions() {
    let cluster =
        cluster_of(Cluster::builder().initial_rebalance_delay(Duration::from_millis(50)), 2);
    (0..2).for_each(|partition| fill(&cluster, partition, 10));
    let mut consumer = cooperative(&cluster).stop_subscribed_at(Stop::End).connect().await.unwrap();
    let mut records = 0;
    while let Some(chunk) = soon(consumer.next()).await.unwrap() {
        records += chunk.len();
    }
    assert_eq!(records, 20);

    cluster.create_topic("refunds", 1);
    cluster.append("refunds", 0, ["one"]);
    consumer.subscribe([TOPIC, "refunds"]).unwrap();
    assert_eq!(chunk(&mut consumer).await.topic(), "refunds");
}

#[tokio::test]
async fn workers_that_commit_without_pause_hold_up_no_other_partition() {
    let cluster = cluster(1);
    cluster.create_topic("refunds", 1);
    let mut consumer = cooperative(&cluster).request_timeout(NEVER).connect().await.unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [orders-0]");
    // So many that the embedded broker, quick as it is, never empties their queue.
    let workers = [(); 200].map(|()| {
        let control = consumer.control().clone();
        tokio::spawn(async move {
            loop {
                control.commit_offsets([Commit::at(part(0), Offset(0))]).await.unwrap();
            }
        })
    });
    // The commits rest during the join, so the look-up is made to come after that.
    cluster.on_next(ApiKey::OFFSET_FETCH).times(5).error(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    cluster.append("refunds", 0, ["0"]);
    consumer.subscribe([TOPIC, "refunds"]).unwrap();
    assert_eq!(told(&mut consumer).await, "assigned [refunds-0]");
    let position = chunk(&mut consumer).await.position();
    consumer.subscribe([TOPIC]).unwrap();
    assert_eq!(told(&mut consumer).await, "revoking [refunds-0]");
    consumer.mark_done(position);
    assert_eq!(told(&mut consumer).await, "revoked [refunds-0]");
    assert_eq!(cluster.committed(GROUP, "refunds", 0), Some(Offset(1)));
    assert!(!workers.iter().any(|worker| worker.is_finished()));
}

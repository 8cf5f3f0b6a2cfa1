//! Order and uniqueness through lost requests, lost replies and new leaders.

use std::time::Duration;

use klamm_produce::{Acks, ErrorCode, ErrorKind, ProducerRecord};
use klamm_testkit::{ApiKey, Cluster, FaultBuilder, Release};

use crate::rig::{
    BRIEF, FOR_EVER, PATIENCE, Rig, TOPIC, connect, numbered, offset, outcomes, soon,
};

async fn assert_delivers_in_order(rig: &Rig, after_the_first: impl FnOnce()) {
    let values = numbered(12);
    rig.offset(&values[0]).await;
    after_the_first();
    let deliveries = rig.send_all(&values[1..]).await;
    assert_eq!(outcomes(deliveries).await, Vec::from_iter((1..12).map(Ok)));
    assert_eq!(rig.log(0), values);
}

#[tokio::test]
async fn a_fault_among_five_requests_in_flight_keeps_the_order() {
    let faults: [fn(FaultBuilder<'_>); 5] = [
        |fault| fault.close(),
        |fault| fault.cut_reply(9),
        |fault| fault.edit_reply(|reply| reply[8..].fill(0xff)),
        |fault| fault.error(ErrorCode::NOT_ENOUGH_REPLICAS),
        |fault| fault.error_after_append(ErrorCode::REQUEST_TIMED_OUT),
    ];
    for (fault, spared) in faults.into_iter().flat_map(|fault| [(fault, 0), (fault, 2)]) {
        let rig = Rig::new(|settings| settings.batch_bytes = 1).await;
        assert_delivers_in_order(&rig, || {
            rig.on_produce().times(spared).edit_reply(|_| {});
            fault(rig.on_produce().times(2));
        })
        .await;
        assert!(rig.attempts().iter().all(|(epoch, _)| *epoch == 0));
    }
}

#[tokio::test]
async fn without_idempotence_a_retry_is_not_overtaken() {
    for release in [Release::V0_10_2, Release::V4_3] {
        let rig = Rig::on(Cluster::builder().release(release), 1, |settings| {
            (settings.batch_bytes, settings.acks) = (1, Acks::Leader);
        })
        .await;
        let fault = || rig.on_produce().times(2).error(ErrorCode::NOT_LEADER_OR_FOLLOWER);
        assert_delivers_in_order(&rig, fault).await;
    }
}

#[tokio::test]
async fn a_new_leader_is_found_in_every_release() {
    for release in [Release::V0_10_2, Release::V3_9, Release::V4_3] {
        for stops_the_old in [false, true] {
            let builder = Cluster::builder().brokers(2).release(release);
            let rig = Rig::on(builder, 1, |settings| settings.batch_bytes = 1).await;
            assert_delivers_in_order(&rig, || {
                rig.brokers.move_leader(TOPIC, 0, 2);
                stops_the_old.then(|| rig.brokers.stop_broker(1));
            })
            .await;
        }
    }
}

/// Its epoch can be above the last that the producer saw, and still below that of the true leader.
#[tokio::test]
async fn a_deposed_leader_does_not_prove_a_batch_absent() {
    // With topic ids and epochs, with epochs alone, and with neither.
    for version in [13, 9, 8] {
        let builder = Cluster::builder().brokers(2).api_versions(ApiKey::METADATA, 0, version);
        let rig = Rig::on(builder, 1, |_| {}).await;
        rig.offset("a").await;
        rig.on_produce().broker(1).error_after_append(ErrorCode::REQUEST_TIMED_OUT);
        rig.on_produce().broker(1).always().close();
        rig.on_produce().broker(2).error(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
        let delivery = rig.send("b").await;
        rig.brokers.until_requests(ApiKey::PRODUCE, 2).await;
        rig.brokers.move_leader(TOPIC, 0, 2);
        assert_eq!(outcomes(vec![delivery]).await, [Err(ErrorKind::InDoubt)], "v{version}");
        rig.offset("c").await;
        assert_eq!(rig.log(0), ["a", "b", "c"]);
        // An unclean election looks the same, and must not go unreported.
        let error = rig.producer.flush(PATIENCE).await.unwrap_err();
        assert_eq!((error.kind(), error.undelivered().unwrap().failed()), (ErrorKind::DataLoss, 1));
    }
}

#[tokio::test]
async fn a_leader_that_lacks_acknowledged_records_proves_no_batch_absent() {
    let rig = Rig::new(|_| {}).await;
    rig.offset("a").await;
    rig.on_produce().error_after_append(ErrorCode::REQUEST_TIMED_OUT);
    rig.on_produce().error(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
    assert_eq!(rig.deliver("b").await.unwrap_err().kind(), ErrorKind::InDoubt);
    assert_eq!(rig.log(0), ["a", "b"]);
}

/// A leader that has forgotten the producer takes a batch even behind one that was refused.
#[tokio::test]
async fn behind_a_refused_record_only_the_same_leader_proves_a_batch_absent() {
    for moves in [false, true] {
        let rig = Rig::on(Cluster::builder().brokers(2), 1, |it| it.batch_bytes = 1).await;
        rig.offset("a").await;
        rig.on_produce().error(ErrorCode::MESSAGE_TOO_LARGE);
        rig.on_produce().error(ErrorCode::REQUEST_TIMED_OUT);
        if moves {
            rig.on_produce().broker(1).always().close();
        }
        let deliveries = rig.send_all(&["refused", "b"]).await;
        rig.brokers.until_requests(ApiKey::PRODUCE, 3).await;
        if moves {
            rig.brokers.move_leader(TOPIC, 0, 2);
        }
        let second = if moves { Err(ErrorKind::InDoubt) } else { Ok(1) };
        assert_eq!(outcomes(deliveries).await, [Err(ErrorKind::TooLarge), second]);
    }
}

/// As when a cluster is restored from a backup.
#[tokio::test]
async fn a_leader_is_found_though_its_epoch_has_gone_back() {
    use klamm_protocol::metadata::MetadataRequest;
    use klamm_protocol::{LeaderEpoch, decode_response, encode_response};

    let builder = Cluster::builder().brokers(2).api_versions(ApiKey::METADATA, 0, 13);
    let rig = Rig::on(builder, 1, |_| {}).await;
    rig.brokers.on_next(ApiKey::METADATA).always().edit_reply(|reply| {
        let (header, mut answer) = decode_response::<MetadataRequest>(&reply[4..], 13).unwrap();
        answer.topics.iter_mut().for_each(|it| it.partitions[0].leader_epoch = LeaderEpoch(100));
        reply.clear();
        encode_response::<MetadataRequest>(reply, 13, header.correlation_id, &answer).unwrap();
    });
    assert_delivers_in_order(&rig, || {
        rig.brokers.clear_faults();
        rig.brokers.move_leader(TOPIC, 0, 2);
    })
    .await;
}

#[tokio::test]
async fn a_leader_hint_spares_the_metadata_and_the_backoff() {
    let brokers = Cluster::builder().brokers(2).start().unwrap();
    brokers.create_topic(TOPIC, 1);
    let slow = klamm_cluster::Backoff::new(FOR_EVER, FOR_EVER);
    let producer = connect(&brokers, |it| it.retry_backoff = slow, |_| {}).await.unwrap();
    let rig = Rig { producer, brokers };
    assert_delivers_in_order(&rig, || {
        [1, 2].into_iter().for_each(|broker| rig.brokers.freeze_metadata(broker));
        rig.brokers.move_leader(TOPIC, 0, 2);
    })
    .await;
}

#[tokio::test]
async fn a_broker_that_comes_back_on_another_port_is_followed() {
    let rig = Rig::on(Cluster::builder().brokers(2), 1, |_| {}).await;
    assert_delivers_in_order(&rig, || rig.brokers.restart_broker_on_new_port(1).unwrap()).await;
}

#[tokio::test]
async fn a_topic_that_is_created_again_is_written_from_its_start() {
    let rig = Rig::new(|_| {}).await;
    rig.offset("old").await;
    rig.brokers.recreate_topic(TOPIC);
    assert_eq!((rig.offset("a").await, rig.offset("b").await), (0, 1));
}

#[tokio::test]
async fn a_request_that_is_never_answered_is_repeated() {
    let brokers = Cluster::start().unwrap();
    brokers.create_topic(TOPIC, 1);
    let timeout = Duration::from_millis(300);
    let producer = connect(&brokers, |it| it.request_timeout = timeout, |_| {}).await.unwrap();
    let rig = Rig { producer, brokers };
    assert_delivers_in_order(&rig, || rig.on_produce().never_answer()).await;
}

#[tokio::test]
async fn a_throttled_connection_rests() {
    let rig = Rig::new(|_| {}).await;
    rig.on_produce().throttle(BRIEF * 5);
    assert_eq!((rig.offset("a").await, rig.offset("b").await), (0, 1));
    let requests = rig.brokers.requests(ApiKey::PRODUCE);
    assert!(requests[1].received_at >= requests[0].received_at + BRIEF * 5);
}

#[tokio::test]
async fn retries_can_run_out() {
    let rig = Rig::new(|settings| settings.retries = 2).await;
    rig.on_produce().times(3).error(ErrorCode::NOT_ENOUGH_REPLICAS);
    let error = rig.deliver("a").await.unwrap_err();
    assert_eq!(
        (error.code(), error.may_be_written()),
        (Some(ErrorCode::NOT_ENOUGH_REPLICAS), false)
    );
    assert_eq!(rig.offset("b").await, 0);
}

/// Clients have given the next record the same sequence, and so acknowledged it without a write.
#[tokio::test]
async fn the_sequence_of_a_record_in_doubt_is_never_used_again() {
    for gives_up in [false, true] {
        let rig = Rig::new(|settings| settings.retries = if gives_up { 1 } else { 9 }).await;
        rig.on_produce().times(2).error_after_append(ErrorCode::REQUEST_TIMED_OUT);
        drop(rig.send("cancelled").await);
        rig.brokers.until_requests(ApiKey::PRODUCE, 1).await;
        assert_eq!(rig.offset("next").await, 1);
        assert_eq!(rig.log(0), ["cancelled", "next"]);
        assert_eq!(rig.attempts().last(), Some(&if gives_up { (1, 0) } else { (0, 1) }));
    }
}

#[tokio::test]
async fn a_record_that_times_out_says_whether_it_was_sent() {
    let rig = Rig::new(|settings| {
        (settings.batch_bytes, settings.delivery_timeout) = (1, FOR_EVER / 200)
    })
    .await;
    let hold = rig.on_produce().hold();
    let deliveries = rig.send_all(&["in flight", "queued"]).await;
    hold.until_held().await;
    tokio::time::pause();
    tokio::time::advance(FOR_EVER / 200).await;
    tokio::time::resume();
    for (delivery, was_sent) in deliveries.into_iter().zip([true, false]) {
        let error = soon(delivery).await.unwrap_err();
        assert_eq!((error.kind(), error.may_be_written()), (ErrorKind::TimedOut, was_sent));
        assert!(error.to_string().contains("delivery.timeout.ms"), "{error}");
    }
    hold.release();
    assert_eq!(rig.offset("next").await, 1);
    assert_eq!(rig.log(0), ["in flight", "next"]);
}

#[tokio::test]
async fn a_producer_id_is_asked_for_until_it_is_given_or_denied() {
    let brokers = Cluster::start().unwrap();
    brokers.create_topic(TOPIC, 1);
    let on_init = || brokers.on_next(ApiKey::INIT_PRODUCER_ID);
    on_init().error(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
    on_init().error(ErrorCode::COORDINATOR_NOT_AVAILABLE);
    on_init().close();
    let producer = connect(&brokers, |_| {}, |_| {}).await.unwrap();
    assert_eq!(offset(producer.send(ProducerRecord::to(TOPIC)).await.unwrap()).await, 0);
    assert_eq!(brokers.request_count(ApiKey::INIT_PRODUCER_ID), 4);

    on_init().error(ErrorCode::CLUSTER_AUTHORIZATION_FAILED);
    let producer = connect(&brokers, |_| {}, |_| {}).await.unwrap();
    let denied = soon(async { producer.send(ProducerRecord::to(TOPIC)).await?.await }).await;
    assert_eq!(
        denied.unwrap_err().kind(),
        ErrorKind::Refused(ErrorCode::CLUSTER_AUTHORIZATION_FAILED)
    );
}

#[tokio::test]
async fn a_batch_that_a_forgetful_leader_takes_vouches_for_no_earlier_one() {
    let rig = Rig::new(|settings| settings.batch_bytes = 1).await;
    rig.offset("first").await;
    // "a" and "b" end in doubt, and "a" is refuted. While "b" is retried, the log starts anew.
    rig.on_produce().times(2).error(ErrorCode::REQUEST_TIMED_OUT);
    rig.on_produce().error(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
    rig.on_produce().error(ErrorCode::NOT_ENOUGH_REPLICAS);
    let hold = rig.brokers.on_next(ApiKey::PRODUCE).hold();
    rig.brokers.recreate_topic(TOPIC);
    let deliveries = rig.send_all(&["a", "b"]).await;
    hold.until_held().await;
    hold.release();
    assert_eq!(outcomes(deliveries).await, [Ok(0), Ok(1)]);
    assert_eq!(rig.log(0), ["a", "b"]);
}

#[tokio::test]
async fn a_refuted_piece_proves_no_earlier_batch_absent() {
    let rig = Rig::new(|settings| settings.batch_bytes = 200).await;
    rig.offset("first").await;
    // Two batches end in doubt. A broker that remembers only the second would not know half of it.
    rig.on_produce().times(2).error(ErrorCode::REQUEST_TIMED_OUT);
    rig.on_produce().error(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
    rig.on_produce().error(ErrorCode::MESSAGE_TOO_LARGE);
    rig.on_produce().error(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
    for delivery in rig.send_all(&[&*"a".repeat(200), "b", "c"]).await {
        assert!(soon(delivery).await.unwrap_err().may_be_written());
    }
    assert_eq!(rig.attempts(), [(0, 0), (0, 1), (0, 2), (0, 1), (0, 2), (0, 2)]);
}

/// A broker that has forgotten the producer takes the second batch, though it refuses the first.
#[tokio::test]
async fn a_written_batch_vouches_for_no_split_one() {
    let rig = Rig::new(|settings| settings.batch_bytes = 200).await;
    rig.offset("first").await;
    rig.on_produce().times(2).error(ErrorCode::REQUEST_TIMED_OUT);
    rig.on_produce().error(ErrorCode::MESSAGE_TOO_LARGE);
    rig.on_produce().error(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
    rig.on_produce().error(ErrorCode::DUPLICATE_SEQUENCE_NUMBER);
    for (delivery, is_stored) in
        rig.send_all(&["a", "b", &"c".repeat(200)]).await.into_iter().zip([false, false, true])
    {
        assert_eq!(soon(delivery).await.is_ok(), is_stored);
    }
    assert_eq!(rig.attempts(), [(0, 0), (0, 1), (0, 3), (0, 1), (0, 1), (0, 3)]);
}

#[tokio::test]
async fn a_timeout_names_its_own_partitions_fault() {
    let rig = Rig::on(Cluster::builder().brokers(2), 2, |_| {}).await;
    rig.on_produce().times(u64::MAX).broker(1).error(ErrorCode::NOT_ENOUGH_REPLICAS);
    let stuck = rig.send_to(0, "stuck").await;
    rig.brokers.until_requests(ApiKey::PRODUCE, 2).await;
    offset(rig.send_to(1, "fine").await).await;
    let error = rig.producer.flush(Duration::ZERO).await.unwrap_err().to_string();
    assert!(error.contains("t-0: the broker answered NOT_ENOUGH_REPLICAS"), "{error}");

    rig.brokers.stop_broker(1);
    let is_told = async || {
        let error = rig.producer.flush(BRIEF).await.unwrap_err().to_string();
        error.contains("t-0: it has no leader")
    };
    soon(async { while !is_told().await {} }).await;
    assert_eq!(stuck.try_result(), None);
}

//! What each answer to a Produce leads to.

use klamm_produce::{ErrorCode, ErrorKind, ProducerRecord};
use klamm_testkit::ApiKey;

use crate::rig::{BRIEF, FOR_EVER, PATIENCE, Rig, TOPIC, connect, numbered, outcomes, soon};

#[tokio::test]
async fn a_retriable_error_repeats_the_batch_unchanged() {
    let codes = [
        ErrorCode::CORRUPT_MESSAGE,
        ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
        ErrorCode::LEADER_NOT_AVAILABLE,
        ErrorCode::NOT_LEADER_OR_FOLLOWER,
        ErrorCode::REQUEST_TIMED_OUT,
        ErrorCode::NOT_ENOUGH_REPLICAS,
        ErrorCode::KAFKA_STORAGE_ERROR,
        ErrorCode::FENCED_LEADER_EPOCH,
        ErrorCode::UNKNOWN_TOPIC_ID,
    ];
    for code in codes {
        let rig = Rig::new(|_| {}).await;
        rig.offset("a").await;
        let asked = rig.brokers.request_count(ApiKey::METADATA);
        rig.on_produce().times(2).error(code);
        assert_eq!(rig.offset("b").await, 1);
        assert_eq!(rig.attempts(), [(0, 0), (0, 1), (0, 1), (0, 1)], "{code}");
        assert_eq!(rig.producer.stats().retries, 2);
        rig.brokers.until_requests(ApiKey::METADATA, asked + 1).await;
    }
}

#[tokio::test]
async fn an_error_after_the_append_costs_no_second_copy() {
    let codes = [
        ErrorCode::REQUEST_TIMED_OUT,
        ErrorCode::NOT_ENOUGH_REPLICAS_AFTER_APPEND,
        ErrorCode::NOT_LEADER_OR_FOLLOWER,
    ];
    for code in codes {
        let rig = Rig::new(|_| {}).await;
        rig.on_produce().error_after_append(code);
        assert_eq!((rig.offset("a").await, rig.offset("b").await), (0, 1));
        assert_eq!(rig.log(0), ["a", "b"], "{code}");
    }
}

#[tokio::test]
async fn a_duplicate_is_a_success_without_an_offset() {
    let rig = Rig::new(|_| {}).await;
    rig.on_produce().error_after_append(ErrorCode::DUPLICATE_SEQUENCE_NUMBER);
    assert_eq!(rig.deliver("a").await.unwrap().offset(), None);
    assert_eq!(rig.offset("b").await, 1);
    assert_eq!(rig.attempts(), [(0, 0), (0, 1)]);
}

#[tokio::test]
async fn a_gap_in_the_log_is_reported_and_passed_under_a_new_epoch() {
    let rig = Rig::new(|_| {}).await;
    assert_eq!((rig.offset("kept").await, rig.offset("lost").await), (0, 1));
    rig.brokers.elect_unclean(TOPIC, 0, 1, 1);
    assert_eq!(rig.offset("next").await, 1);
    assert_eq!(rig.attempts()[2..], [(0, 2), (1, 0)]);
    assert_eq!(rig.producer.flush(PATIENCE).await.unwrap_err().kind(), ErrorKind::DataLoss);
    rig.flush().await;
}

#[tokio::test]
async fn a_forgotten_producer_goes_on_under_a_new_epoch() {
    let rig = Rig::new(|_| {}).await;
    rig.offset("a").await;
    rig.on_produce().error(ErrorCode::UNKNOWN_PRODUCER_ID);
    assert_eq!(rig.offset("b").await, 1);
    assert_eq!(rig.attempts(), [(0, 0), (0, 1), (1, 0)]);
    rig.flush().await;
}

#[tokio::test]
async fn an_unknown_producer_without_a_log_start_keeps_its_numbers() {
    let rig = Rig::on(klamm_testkit::Cluster::builder().brokers(2), 1, |_| {}).await;
    rig.offset("a").await;
    // A broker that no longer leads has no log start to give.
    rig.brokers.move_leader(TOPIC, 0, 2);
    rig.on_produce().error(ErrorCode::UNKNOWN_PRODUCER_ID);
    assert_eq!(rig.offset("b").await, 1);
    assert!(rig.attempts()[1..].iter().all(|attempt| *attempt == (0, 1)));
}

#[tokio::test]
async fn a_batch_that_is_too_large_is_split_and_only_a_record_that_is_fails() {
    let rig = Rig::new(|settings| settings.linger = FOR_EVER).await;
    rig.brokers.set_topic_config(TOPIC, "max.message.bytes", 500);
    let mut values = numbered(20);
    values.insert(7, "x".repeat(500));
    let deliveries = rig.send_all(&values).await;
    let error = rig.producer.flush(PATIENCE).await.unwrap_err();
    assert!(error.to_string().contains("max.message.bytes"), "{error}");

    let mut expected = Vec::from_iter((0..20).map(Ok));
    expected.insert(7, Err(ErrorKind::TooLarge));
    assert_eq!(outcomes(deliveries).await, expected);
    assert_eq!(rig.log(0), numbered(20));
}

#[tokio::test]
async fn a_refusal_fails_its_batch_and_those_behind_it_get_a_new_epoch() {
    let refusals = [
        refused(ErrorCode::INVALID_TOPIC_EXCEPTION),
        (ErrorCode::RECORD_LIST_TOO_LARGE, ErrorKind::TooLarge),
        refused(ErrorCode::TOPIC_AUTHORIZATION_FAILED),
        refused(ErrorCode::INVALID_TIMESTAMP),
        (ErrorCode::UNSUPPORTED_FOR_MESSAGE_FORMAT, ErrorKind::UnsupportedVersion),
        refused(ErrorCode::INVALID_PRODUCER_EPOCH),
        refused(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE),
        refused(ErrorCode::INVALID_RECORD),
    ];
    for (code, kind) in refusals {
        let rig = Rig::new(|settings| settings.batch_bytes = 1).await;
        rig.offset("a").await;
        rig.on_produce().error(code);
        let refused = rig.send("refused").await;
        assert_eq!(outcomes(rig.send_all(&["b", "c"]).await).await, [Ok(1), Ok(2)]);
        let error = refused.await.unwrap_err();
        assert_eq!((error.kind(), error.code(), error.may_be_written()), (kind, Some(code), false));
        assert!(!error.is_fatal());
        assert_eq!(rig.attempts()[1..], [(0, 1), (0, 2), (0, 3), (1, 0), (1, 1)], "{code}");
    }
}

#[tokio::test]
async fn an_unexplained_error_leaves_the_record_in_doubt() {
    let rig = Rig::new(|_| {}).await;
    rig.on_produce().error_after_append(ErrorCode::UNKNOWN_SERVER_ERROR);
    assert!(rig.deliver("a").await.unwrap_err().may_be_written());
    assert_eq!(rig.offset("b").await, 1);
    assert_eq!(rig.log(0), ["a", "b"]);
}

#[tokio::test]
async fn an_invalid_record_is_explained_in_the_brokers_words() {
    let rig = Rig::new(|_| {}).await;
    rig.brokers.set_topic_config(TOPIC, "cleanup.policy", "compact");
    let error = rig.deliver("keyless").await.unwrap_err().to_string();
    assert!(error.starts_with("t-0: ") && error.contains("without a key"), "{error}");
}

#[tokio::test]
async fn a_fatal_error_ends_the_producer() {
    let codes = [
        ErrorCode::CLUSTER_AUTHORIZATION_FAILED,
        ErrorCode::UNSUPPORTED_VERSION,
        ErrorCode::INVALID_PRODUCER_ID_MAPPING,
        ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
        ErrorCode::PRODUCER_FENCED,
    ];
    for code in codes {
        let rig = Rig::new(|settings| settings.batch_bytes = 1).await;
        rig.on_produce().error(code);
        for delivery in rig.send_all(&["a", "b"]).await {
            let error = soon(delivery).await.unwrap_err();
            assert_eq!((error.code(), error.may_be_written()), (Some(code), false));
        }
        let later = rig.producer.send(ProducerRecord::to(TOPIC)).await;
        assert_eq!(later.map_err(|it| (it.code(), it.is_fatal())).unwrap_err(), (Some(code), true));
        rig.brokers.until_open_connections(0).await;
    }
}

#[tokio::test]
async fn records_that_the_broker_names_fail_together() {
    let rig = Rig::new(|settings| settings.linger = FOR_EVER).await;
    rig.brokers.set_topic_config(TOPIC, "cleanup.policy", "compact");
    let (has_key, mut deliveries) = (|number| (40..50).contains(&number), Vec::new());
    for number in 0..100 {
        let record = ProducerRecord::to(TOPIC).nullable_key(has_key(number).then_some(b"k"));
        deliveries.push(soon(rig.producer.send(record)).await.unwrap());
    }
    rig.producer.flush(PATIENCE).await.unwrap_err();
    let expected = (0..100).map(|n| {
        if has_key(n) { Ok(n - 40) } else { Err(ErrorKind::Refused(ErrorCode::INVALID_RECORD)) }
    });
    assert_eq!(outcomes(deliveries).await, Vec::from_iter(expected));
    // The first forty, the rest, the ten, and the last fifty as the pieces grow again.
    assert!(rig.brokers.request_count(ApiKey::PRODUCE) <= 8);
}

#[tokio::test]
async fn without_retries_the_halves_of_a_batch_are_not_overtaken() {
    let rig = Rig::new(|it| (it.retries, it.batch_bytes) = (0, 600)).await;
    rig.brokers.set_topic_config(TOPIC, "max.message.bytes", 400);
    let values = numbered(5);
    assert_eq!(outcomes(rig.send_all(&values).await).await, Vec::from_iter((0..5).map(Ok)));
}

#[tokio::test]
async fn a_leader_that_takes_no_sequence_is_not_asked_without_pause() {
    let brokers = klamm_testkit::Cluster::start().unwrap();
    brokers.create_topic(TOPIC, 1);
    let slow = klamm_cluster::Backoff::new(FOR_EVER, FOR_EVER);
    let producer = connect(&brokers, |it| it.retry_backoff = slow, |_| {}).await.unwrap();
    let rig = Rig { producer, brokers };
    rig.on_produce().times(99).error(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);
    drop(rig.send("a").await);
    rig.brokers.until_requests(ApiKey::PRODUCE, 2).await;
    rig.producer.flush(BRIEF * 5).await.unwrap_err();
    assert_eq!(rig.attempts(), [(0, 0), (1, 0)]);
}

fn refused(code: ErrorCode) -> (ErrorCode, ErrorKind) {
    (code, ErrorKind::Refused(code))
}

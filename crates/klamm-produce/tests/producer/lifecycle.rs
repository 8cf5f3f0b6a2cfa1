//! Lingering, flushing, closing and dropping.

use std::pin::pin;
use std::time::Duration;

use klamm_produce::{Acks, Error, ErrorCode, ErrorKind, ProducerRecord};
use klamm_testkit::ApiKey;

use crate::rig::{
    BRIEF, FOR_EVER, PATIENCE, Rig, TOPIC, is_pending, numbered, offset, outcomes, soon,
};

/// The failed and the pending.
fn undelivered(result: Result<(), Error>) -> (u64, u64) {
    let counts = result.unwrap_err().undelivered().unwrap();
    (counts.failed(), counts.pending())
}

#[tokio::test]
async fn records_share_a_batch_until_its_linger_is_up() {
    let rig = Rig::new(|settings| settings.linger = FOR_EVER).await;
    let mut deliveries = rig.send_all(&["a"]).await;
    tokio::time::pause();
    tokio::time::advance(FOR_EVER - PATIENCE * 2).await;
    tokio::task::yield_now().await;
    deliveries.push(rig.send("b").await);
    assert_eq!((rig.producer.stats().batches, deliveries[0].try_result()), (0, None));
    tokio::time::advance(PATIENCE * 2).await;
    tokio::time::resume();
    assert_eq!(outcomes(deliveries).await, [Ok(0), Ok(1)]);
    assert_eq!(rig.brokers.batches(TOPIC, 0).len(), 1);
}

#[tokio::test]
async fn a_full_batch_does_not_linger_and_the_next_one_does() {
    let rig = Rig::new(|settings| (settings.linger, settings.batch_bytes) = (FOR_EVER, 300)).await;
    let mut deliveries = rig.send_all(&numbered(3)).await;
    let last = deliveries.pop().unwrap();
    assert_eq!(outcomes(deliveries).await, [Ok(0), Ok(1)]);
    assert_eq!((rig.producer.stats().batches, last.try_result()), (1, None));
    rig.flush().await;
    assert!(last.try_result().unwrap().is_ok());
    assert!(rig.brokers.batches(TOPIC, 0).iter().all(|batch| batch.len <= 300));
}

#[tokio::test]
async fn a_flush_waits_only_for_what_came_before_it() {
    let rig = Rig::on(klamm_testkit::Cluster::builder().brokers(2), 2, |_| {}).await;
    rig.brokers.on_next(ApiKey::PRODUCE).broker(2).never_answer();
    let before = rig.send_to(0, "before").await;
    let mut flush = pin!(rig.producer.flush(PATIENCE));
    assert!(is_pending(flush.as_mut()).await);
    let after = rig.send_to(1, "after").await;
    flush.await.unwrap();
    assert!(before.try_result().is_some() && after.try_result().is_none());
}

#[tokio::test]
async fn a_flush_reports_each_failure_once_to_each_handle() {
    let rig = Rig::new(|_| {}).await;
    let clone = rig.producer.clone();
    rig.on_produce().error(ErrorCode::TOPIC_AUTHORIZATION_FAILED);
    drop(rig.send_all(&["a", "b"]).await);
    for producer in [&rig.producer, &clone] {
        assert_eq!(undelivered(producer.flush(PATIENCE).await), (2, 0));
        producer.flush(PATIENCE).await.unwrap();
    }
    let stats = rig.producer.stats();
    assert_eq!((stats.sent, stats.delivered, stats.failed), (2, 0, 2));
}

#[tokio::test]
async fn a_new_clone_reports_only_what_no_flush_has() {
    let rig = Rig::new(|_| {}).await;
    rig.on_produce().error(ErrorCode::INVALID_RECORD);
    rig.deliver("a").await.unwrap_err();
    assert_eq!(undelivered(rig.producer.clone().flush(PATIENCE).await), (1, 0));
    rig.producer.clone().flush(PATIENCE).await.unwrap();
}

#[tokio::test]
async fn a_flush_that_times_out_leaves_the_records_on_their_way() {
    let rig = Rig::new(|_| {}).await;
    let hold = rig.on_produce().hold();
    let delivery = rig.send("a").await;
    assert_eq!(undelivered(rig.producer.flush(BRIEF).await), (0, 1));
    hold.release();
    rig.producer.flush(Duration::MAX).await.unwrap();
    assert_eq!(offset(delivery).await, 0);
}

#[tokio::test]
async fn a_close_delivers_and_then_refuses_every_clone() {
    let rig = Rig::new(|settings| settings.linger = FOR_EVER).await;
    drop(rig.send("a").await);
    rig.producer.clone().close(PATIENCE).await.unwrap();
    assert_eq!(rig.log(0), ["a"]);
    let late = rig.producer.send(ProducerRecord::to(TOPIC)).await;
    assert_eq!(late.unwrap_err().kind(), ErrorKind::Closed);
    rig.brokers.until_open_connections(0).await;
    assert_eq!(rig.producer.stats().budget.in_use + rig.producer.stats().budget.idle, 0);
}

#[tokio::test]
async fn a_close_that_times_out_fails_what_is_left() {
    let rig = Rig::new(|settings| settings.batch_bytes = 1).await;
    let hold = rig.on_produce().hold();
    let deliveries = rig.send_all(&["in flight", "queued"]).await;
    hold.until_held().await;
    assert_eq!(undelivered(rig.producer.close(BRIEF).await), (0, 2));
    for (delivery, was_sent) in deliveries.iter().zip([true, false]) {
        let error = delivery.try_result().unwrap().unwrap_err();
        assert_eq!((error.kind(), error.may_be_written()), (ErrorKind::Closed, was_sent));
    }
}

#[tokio::test]
async fn a_dropped_producer_delivers_what_it_has_and_hangs_up() {
    for acks in [Acks::None, Acks::All] {
        let rig = Rig::new(|it| (it.linger, it.acks, it.batch_bytes) = (FOR_EVER, acks, 300)).await;
        drop(rig.send_all(&numbered(99)).await);
        drop(rig.producer);
        rig.brokers.until_end_offset(TOPIC, 0, 99).await;
        rig.brokers.until_open_connections(0).await;
    }
}

#[test]
fn records_fail_when_the_runtime_ends() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (rig, delivery) = runtime().block_on(async {
        let rig = Rig::new(|settings| settings.linger = FOR_EVER).await;
        let delivery = rig.send("a").await;
        (rig, delivery)
    });
    assert_eq!(delivery.try_result().unwrap().unwrap_err().kind(), ErrorKind::Closed);
    runtime().block_on(async {
        let late = soon(rig.producer.send(ProducerRecord::to("other"))).await;
        assert_eq!(late.unwrap_err().kind(), ErrorKind::Closed);
        assert_eq!(undelivered(soon(rig.producer.close(FOR_EVER)).await), (1, 0));
    });
}

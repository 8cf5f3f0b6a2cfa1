//! A full buffer, and records that could never fit.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use klamm_produce::{ErrorKind, ProducerRecord, Settings};
use klamm_testkit::{ApiKey, Cluster};

use crate::rig::{BRIEF, FOR_EVER, Rig, TOPIC, is_pending, numbered, offset, outcomes, soon};

const MEMORY: usize = 16 << 10;
/// Two of these fill the memory.
const HALF: usize = 8000;

fn small(settings: &mut Settings) {
    settings.memory = MEMORY;
}

#[tokio::test]
async fn a_full_buffer_names_the_setting_to_raise_and_loses_nothing() {
    let rig =
        Rig::new(|settings| (settings.memory, settings.max_block) = (MEMORY, BRIEF * 10)).await;
    let (hold, value) = (rig.on_produce().hold(), "x".repeat(HALF));
    while rig.producer.partition_count(TOPIC).await.is_err() {}
    drop(rig.send_all(&[&value, &value]).await);
    let error = soon(rig.producer.send(ProducerRecord::to(TOPIC).value(&value))).await.unwrap_err();
    assert_eq!((error.kind(), error.may_be_written()), (ErrorKind::BufferFull, false));
    assert!(error.to_string().contains("buffer.memory"), "{error}");
    hold.release();
    rig.flush().await;
    assert_eq!(rig.log(0).len(), 2);
}

#[tokio::test]
async fn senders_get_memory_in_turn_and_one_that_gives_up_sends_nothing() {
    let rig = Rig::new(small).await;
    let (hold, half) = (rig.on_produce().hold(), "x".repeat(HALF));
    drop(rig.send_all(&[&half, &half]).await);
    let (whole, mut cancelled) = ("y".repeat(2 * HALF), Box::pin(rig.send(&half)));
    let (mut large, mut little) = (pin!(rig.send(&whole)), pin!(rig.send(&half[..999])));
    assert!(is_pending(cancelled.as_mut()).await);
    assert!(is_pending(large.as_mut()).await && is_pending(little.as_mut()).await);
    drop(cancelled);
    hold.release();
    let (little, large) = tokio::join!(little, large);
    assert_eq!((offset(large).await, offset(little).await), (2, 3));
}

#[tokio::test]
async fn lingering_batches_give_way_to_a_sender_that_waits() {
    let rig =
        Rig::on(Cluster::builder(), 20, |it| (it.memory, it.linger) = (MEMORY, FOR_EVER)).await;
    let values = numbered(30);
    for value in &values {
        for partition in 0..20 {
            drop(rig.send_to(partition, value).await);
        }
    }
    rig.flush().await;
    (0..20).for_each(|partition| assert_eq!(rig.log(partition), values));
    let memory = rig.producer.stats().budget;
    assert!(memory.peak <= MEMORY && memory.in_use == 0, "{memory:?}");
}

#[tokio::test]
async fn a_record_is_either_delivered_or_refused_at_once_whatever_its_size() {
    for memory in [MEMORY, 20_000, 100_001] {
        let rig = Rig::new(|settings| settings.memory = memory).await;
        for len in [1, memory / 2, memory * 3 / 4, memory - 100] {
            rig.offset(&"x".repeat(len)).await;
        }
        let value = vec![0; memory];
        let error = rig.producer.send(ProducerRecord::to(TOPIC).value(&value)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLarge);
        assert!(error.to_string().contains("buffer.memory"), "{error}");
    }
}

#[tokio::test]
async fn requests_and_records_are_held_to_the_request_size() {
    let rig = Rig::on(Cluster::builder(), 6, |settings| settings.max_request_bytes = 1000).await;
    let value = "x".repeat(400);
    for partition in 0..6 {
        drop(rig.send_to(partition, &value).await);
    }
    rig.flush().await;
    assert_eq!(rig.brokers.request_count(ApiKey::PRODUCE), 3);
    let error = rig.producer.send(ProducerRecord::to(TOPIC).value(&[0; 1000])).await.unwrap_err();
    assert!(error.to_string().contains("max.request.size"), "{error}");
}

#[tokio::test]
async fn a_record_of_nearly_the_whole_buffer_waits_until_it_is_alone() {
    let (memory, large) = (100_000, "x".repeat(99_000));
    let rig = Rig::new(|settings| settings.memory = memory).await;
    let values = ["x".repeat(40_000), large.clone(), "x".repeat(40_000), large];
    assert_eq!(outcomes(rig.send_all(&values).await).await, [Ok(0), Ok(1), Ok(2), Ok(3)]);
    assert!(rig.producer.stats().budget.peak <= memory);
}

#[test]
fn a_sender_in_the_queue_for_memory_learns_that_the_runtime_has_ended() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (rig, half) = (runtime.block_on(Rig::new(small)), "x".repeat(HALF));
    let _hold = rig.on_produce().hold();
    drop(runtime.block_on(rig.send_all(&[&half, &half])));
    let send = || rig.producer.send(ProducerRecord::to(TOPIC).value(&half));
    let (mut first, mut second) = (pin!(send()), pin!(send()));
    let mut cx = Context::from_waker(Waker::noop());
    assert!(
        first.as_mut().poll(&mut cx).is_pending() && second.as_mut().poll(&mut cx).is_pending()
    );
    drop(runtime);
    for sender in [second, first] {
        let kind = sender.poll(&mut cx).map(|sent| sent.unwrap_err().kind());
        assert_eq!(kind, Poll::Ready(ErrorKind::Closed));
    }
}

//! Producer ids, and Kafka's rules for epochs and sequences.

use klamm_protocol::init_producer_id::InitProducerIdRequest;
use klamm_testkit::*;

use crate::client::{Client, start};
use crate::produce::encode;

const OUT_OF_ORDER: Result<i64, ErrorCode> = Err(ErrorCode::OUT_OF_ORDER_SEQUENCE_NUMBER);

/// Sends `count` records, and gives the offset of the first.
fn send(client: &mut Client, epoch: i16, sequence: i32, count: usize) -> Result<i64, ErrorCode> {
    let options = BatchOptions::default().producer(ProducerId(9), epoch, sequence);
    let answer = client.produce(9, &encode(options, &vec!["a"; count]));
    if answer.error_code == ErrorCode::NONE {
        Ok(answer.base_offset.0)
    } else {
        Err(answer.error_code)
    }
}

#[test]
fn each_producer_gets_an_id_of_its_own_unless_it_is_transactional() {
    let (_cluster, mut client) = start(Cluster::builder(), 1);
    let request = InitProducerIdRequest::default();
    let [first, second] = [0, 5].map(|version| client.call(version, &request));
    assert!(first.producer_id.known().is_some() && second.producer_id > first.producer_id);
    assert_eq!((first.error_code, first.producer_epoch), (ErrorCode::NONE, 0));
    let refusal = client.call(5, &request.transactional_id(Some("billing".into())));
    assert_eq!(refusal.error_code, ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
}

#[test]
fn only_exact_repeats_of_the_last_five_batches_are_recognised() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    for sequence in (0..12).step_by(2) {
        assert_eq!(send(&mut client, 0, sequence, 2), Ok(sequence.into()));
    }
    assert_eq!(send(&mut client, 0, 2, 2), Ok(2));
    assert_eq!(send(&mut client, 0, 10, 2), Ok(10));
    for (sequence, count) in [(0, 2), (10, 1), (11, 1), (10, 3), (13, 1)] {
        assert_eq!(send(&mut client, 0, sequence, count), OUT_OF_ORDER);
    }
    assert_eq!(cluster.end_offset("t", 0), Offset(12));
}

#[test]
fn a_new_epoch_starts_at_0_and_fences_the_old() {
    let (cluster, mut client) = start(Cluster::builder(), 1);
    assert_eq!(send(&mut client, 0, 0, 1), Ok(0));
    assert_eq!(send(&mut client, 1, 1, 1), OUT_OF_ORDER);
    assert_eq!(send(&mut client, 1, 0, 1), Ok(1));
    assert_eq!(send(&mut client, 0, 0, 1), Err(ErrorCode::INVALID_PRODUCER_EPOCH));
    let epochs = cluster.batches("t", 0).into_iter().map(|batch| batch.producer.unwrap().epoch);
    assert!(epochs.eq([0, 1]));
}

#[test]
fn an_unknown_producer_starts_anywhere_and_sequences_wrap() {
    for (count, next) in [(2, 0), (3, 1)] {
        let (_cluster, mut client) = start(Cluster::builder(), 1);
        assert_eq!(send(&mut client, 0, i32::MAX - 1, count), Ok(0));
        assert_eq!(send(&mut client, 0, next + 1, 1), OUT_OF_ORDER);
        assert_eq!(send(&mut client, 0, next, 1), Ok(count as i64));
        assert_eq!(send(&mut client, 0, i32::MAX - 1, count), Ok(0));
    }
}

#[test]
fn what_is_known_of_a_producer_follows_the_log() {
    let (cluster, mut first) = start(Cluster::builder().brokers(2), 1);
    (0..3).for_each(|sequence| assert_eq!(send(&mut first, 0, sequence, 1), Ok(sequence.into())));
    cluster.move_leader("t", 0, 2);
    assert_eq!(send(&mut Client::connect(&cluster, 2), 0, 2, 1), Ok(2));
    assert_eq!(cluster.end_offset("t", 0), Offset(3));

    cluster.elect_unclean("t", 0, 1, 1);
    assert_eq!(send(&mut first, 0, 3, 1), OUT_OF_ORDER);
    assert_eq!(send(&mut first, 0, 1, 1), Ok(1));
    assert_eq!(cluster.end_offset("t", 0), Offset(2));
}

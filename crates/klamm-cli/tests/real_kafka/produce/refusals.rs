//! Topics that do not take every batch.

use std::io::{Read, Write};
use std::net::TcpStream;

use klamm::{Codec, ErrorCode, PartitionId, ProducerRecord};

use super::{PATIENCE, has_magic_2, kcat_reads, producer, topic};
use crate::broker;

/// Creates a topic of one partition with CreateTopics, which klamm does not have. Its versions 1
/// and 2 have the same request.
fn create(purpose: &str, setting: &str, value: &str) -> String {
    let string = |text: &str| [&(text.len() as i16).to_be_bytes(), text.as_bytes()].concat();
    let (topic, one, version) = (topic(purpose), 1_i32.to_be_bytes(), 1 + u8::from(has_magic_2()));
    let header = [&[0, 19, 0, version][..], &one, &string("test")].concat();
    let (replicas, no_assignments, timeout) = ([0, 1], [0; 4], 30_000_i32.to_be_bytes());
    let topics = [&one[..], &string(&topic), &one, &replicas, &no_assignments].concat();
    let settings = [&one[..], &string(setting), &string(value)].concat();
    let request = [&header[..], &topics, &settings, &timeout, &[0]].concat();

    let (mut socket, mut len) = (TcpStream::connect(broker()).unwrap(), [0; 4]);
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(&[&(request.len() as i32).to_be_bytes()[..], &request].concat()).unwrap();
    socket.read_exact(&mut len).unwrap();
    let mut reply = vec![0; u32::from_be_bytes(len) as usize];
    socket.read_exact(&mut reply).unwrap();
    let no_error = [string(&topic), vec![0, 0]].concat();
    assert!(reply.windows(no_error.len()).any(|it| it == no_error), "{}", reply.escape_ascii());
    topic
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_batch_over_the_topics_limit_is_split() {
    let topic = create("small", "max.message.bytes", "20000");
    // Kafka 0.10.2 limits a whole batch only if it is compressed.
    let builder = producer().compression(Codec::Gzip).batch_bytes(300_000).linger(PATIENCE / 2);
    let (producer, mut random) = (builder.connect().await.unwrap(), fastrand::Rng::with_seed(1));
    let (mut deliveries, mut expected) = (Vec::new(), String::new());
    for number in 0..1000 {
        let len = if number == 500 { 50_000 } else { 1000 };
        let value: String = (0..len).map(|_| random.alphanumeric()).collect();
        deliveries.push(producer.send(ProducerRecord::to(&topic).value(&value)).await.unwrap());
        expected += if number == 500 { "" } else { &value };
    }
    let undelivered = producer.close(PATIENCE).await.unwrap_err().undelivered().unwrap();
    assert_eq!((undelivered.failed(), undelivered.pending()), (1, 0));
    let error = deliveries.remove(500).await.unwrap_err();
    assert_eq!((error.code(), error.may_be_written()), (Some(ErrorCode::MESSAGE_TOO_LARGE), false));
    for (offset, delivery) in (0..).zip(deliveries) {
        assert_eq!(delivery.await.unwrap().offset().unwrap().0, offset);
    }
    assert!(kcat_reads(&topic, "%s") == expected);
}

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn a_refused_record_does_not_disturb_the_rest() {
    const KEYLESS: [usize; 2] = [700, 1300];
    let topic = create("compacted", "cleanup.policy", "compact");
    let producer = producer().batch_bytes(1000).connect().await.unwrap();
    let mut deliveries = Vec::new();
    for number in 0..2000 {
        let text = number.to_string();
        let key = (!KEYLESS.contains(&number)).then_some(text.as_bytes());
        let record = ProducerRecord::to(&topic).partition(PartitionId(0)).nullable_key(key);
        deliveries.push(producer.send(record.value(&text)).await.unwrap());
    }
    let (mut expected, mut failed) = (String::new(), Vec::new());
    for (number, delivery) in deliveries.into_iter().enumerate() {
        match delivery.await {
            Ok(receipt) => expected += &format!("{} {number}\n", receipt.offset().unwrap().0),
            Err(error) => failed.push((number, error.may_be_written())),
        }
    }
    assert_eq!(failed, KEYLESS.map(|number| (number, false)));
    assert_eq!(kcat_reads(&topic, r"%o %s\n"), expected);
}

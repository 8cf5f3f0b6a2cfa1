//! Every codec under every `acks`.

use std::fmt::Write;

use klamm::{Acks, Codec, Header, PartitionId, ProducerRecord};

use super::{PATIENCE, has_magic_2, java, kcat_reads, producer, sorted, topic};

const RECORDS: i64 = 300;

#[tokio::test]
#[ignore = "needs real Kafka: cargo xtask test-kafka"]
async fn java_and_kcat_read_back_all_that_was_sent() {
    let mut codecs = vec![Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4];
    codecs.extend(has_magic_2().then_some(Codec::Zstd));
    let (mut arguments, mut all) = (vec!["read".to_owned()], String::new());
    for codec in codecs {
        let (topic, mut expected) = (topic(&codec.to_string()), String::new());
        // One broker answers a connection in order, but several connections in any. So the last
        // round is the unanswered one, and the first has made sure that each partition has a leader.
        for (round, acks) in (0..).zip([Acks::All, Acks::Leader, Acks::None]) {
            expected += &write(&topic, codec, acks, round * RECORDS).await;
        }
        let read = || kcat_reads(&topic, r"%t %p %o %T %K[%k]%S[%s]%h\n");
        let is_whole = |text: &String| text.lines().count() >= expected.lines().count();
        let text = std::iter::repeat_with(read).take(100).find(is_whole).expect("records are lost");
        assert!(sorted(&text) == sorted(&expected), "kcat reads {topic} as {text:.500}");
        all += &expected;
        arguments.push(topic);
    }
    let text = java(arguments);
    assert!(sorted(&text) == sorted(&all), "Java reads {text:.500}");
}

/// Deals records out to three partitions, and returns the lines that a reader should print.
async fn write(topic: &str, codec: Codec, acks: Acks, first: i64) -> String {
    let producer = producer().compression(codec).acks(acks).connect().await.unwrap();
    let headers =
        [Header::new("a", Some(b"1")), Header::new("a", None), Header::new("b", Some(b""))];
    let (mut lines, mut deliveries) = (String::new(), Vec::new());
    for number in first..first + RECORDS {
        let (partition, offset) = (PartitionId(number as i32 % 3), number / 3);
        let key =
            [None, Some(String::new()), Some(number.to_string())][offset as usize % 3].clone();
        let value = match number % 100 {
            0 => None,
            1 => Some(String::new()),
            // It spans several of snappy's chunks and lz4's blocks.
            2 => Some((0..30_000).map(|it| format!("{it} ")).collect()),
            _ => Some(format!("{number:0200}")),
        };
        // Time runs both ways, so that some deltas are negative.
        let time = 1_700_000_000_000 + number * 7919 % 1000;
        let (headers, shown) = match has_magic_2() && number % 2 == 0 {
            true => (&headers[..], "a=1,a=NULL,b="),
            false => (&[][..], ""),
        };
        let record =
            ProducerRecord::to(topic).partition(partition).timestamp(time).headers(headers);
        let record = record.nullable_key(key.as_deref().map(str::as_bytes));
        let record = record.nullable_value(value.as_deref().map(str::as_bytes));
        deliveries.push((producer.send(record).await.unwrap(), partition, offset));
        let [key, value] =
            [key, value].map(|it| it.map_or("-1[]".into(), |it| format!("{}[{it}]", it.len())));
        writeln!(lines, "{topic} {} {offset} {time} {key}{value}{shown}", partition.0).unwrap();
    }
    producer.flush(PATIENCE).await.unwrap();
    for (delivery, partition, offset) in deliveries {
        let receipt = delivery.await.unwrap();
        assert_eq!(receipt.partition(), partition);
        assert_eq!(receipt.offset().map(|it| it.0), (acks != Acks::None).then_some(offset));
    }
    // About 550 kB of digits, which every codec makes much smaller.
    let is_small = producer.stats().request_bytes < lines.len() as u64 * 9 / 10;
    assert_eq!(is_small, codec != Codec::None, "{codec}: {:?}", producer.stats());
    lines
}

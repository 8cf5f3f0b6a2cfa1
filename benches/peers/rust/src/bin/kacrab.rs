//! kacrab, on one thread, which costs it no more time and a third of the memory.

use std::time::Duration;

use kacrab::common::TopicPartition;
use kacrab::consumer::Consumer;
use peers::{Job, Pass};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    for job in peers::jobs("kacrab") {
        let mut pass = Pass::new(&job);
        let mut consumer = connect(&job).await;
        while pass.wants_more() {
            for record in consumer.poll(Duration::from_secs(1)).await.expect("poll").iter() {
                pass.record(record.offset, record.key.as_deref(), record.value.as_deref());
                record.headers.iter().for_each(|header| pass.header(header.value.as_deref()));
            }
        }
        pass.answer();
        consumer.close().await;
    }
}

async fn connect(job: &Job) -> Consumer {
    let mut config = vec![
        ("bootstrap.servers", job.text("broker")),
        ("isolation.level", job.text("isolation.level")),
        ("check.crcs", "true"),
        ("auto.offset.reset", "earliest"),
        ("max.poll.records", "5000"),
        ("receive.buffer.bytes", "-1"),
    ];
    config.extend(job.optional("fetch.bytes").map(|it| ("max.partition.fetch.bytes", it)));
    let group = job.optional("group");
    config.push(group.map_or(("enable.auto.commit", "false"), |it| ("group.id", it)));
    if let Some(ca) = job.optional("ca") {
        config.push(("security.protocol", "SSL"));
        config.extend([("ssl.truststore.type", "PEM"), ("ssl.truststore.location", ca)]);
    }

    let mut consumer = Consumer::from_map(config).await.expect("client");
    let topic = job.text("topic");
    if group.is_some() {
        consumer.subscribe([topic]).expect("subscribe");
    } else {
        let partition = |index| TopicPartition::new(topic.to_owned(), index);
        consumer.assign((0..job.number("partitions")).map(partition)).expect("assign");
    }
    consumer
}

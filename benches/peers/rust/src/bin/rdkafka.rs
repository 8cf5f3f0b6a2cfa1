//! librdkafka through rust-rdkafka, which has no batch call.

use std::time::Duration;

use peers::{Job, Pass};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::Headers;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

fn main() {
    for job in peers::jobs("rdkafka") {
        let mut pass = Pass::new(&job);
        let consumer = connect(&job);
        while pass.wants_more() {
            let Some(message) = consumer.poll(Duration::from_secs(1)) else { continue };
            let message = message.expect("message");
            pass.record(message.offset(), message.key(), message.payload());
            if let Some(headers) = message.headers() {
                headers.iter().for_each(|header| pass.header(header.value));
            }
        }
        pass.answer();
    }
}

fn connect(job: &Job) -> BaseConsumer {
    let (topic, group) = (job.text("topic"), job.optional("group"));
    let commits = group.is_some().to_string();
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", job.text("broker"))
        .set("isolation.level", job.text("isolation.level"))
        .set("check.crcs", "true")
        .set("auto.offset.reset", "earliest")
        // Assigning needs a name too, but does not join.
        .set("group.id", group.unwrap_or("unused"))
        .set("enable.auto.commit", &commits)
        .set("enable.auto.offset.store", &commits)
        .set("enable.metrics.push", "false")
        .set("socket.nagle.disable", "true")
        // By default it stops fetching for a second when its queue is full.
        .set("fetch.queue.backoff.ms", "1");
    if let Some(bytes) = job.optional("fetch.bytes") {
        config.set("max.partition.fetch.bytes", bytes);
    }
    if let Some(ca) = job.optional("ca") {
        config.set("security.protocol", "ssl").set("ssl.ca.location", ca);
    }

    let consumer: BaseConsumer = config.create().expect("client");
    if group.is_some() {
        consumer.subscribe(&[topic]).expect("subscribe");
        return consumer;
    }
    let mut assignment = TopicPartitionList::new();
    for partition in 0..job.number("partitions") {
        assignment.add_partition_offset(topic, partition, Offset::Offset(0)).expect("offset");
    }
    consumer.assign(&assignment).expect("assign");
    consumer
}

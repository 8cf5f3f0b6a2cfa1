//! krafka. It always checks CRCs.

use std::time::Duration;

use krafka::Kafka;
use krafka::auth::{AuthConfig, TlsConfig};
use krafka::consumer::{AutoOffsetReset, Consumer, IsolationLevel};
use peers::{Job, Pass};

#[tokio::main]
async fn main() {
    for job in peers::jobs("krafka") {
        let mut pass = Pass::new(&job);
        let consumer = connect(&job).await;
        while pass.wants_more() {
            for record in consumer.poll(Duration::from_secs(1)).await.expect("poll") {
                pass.record(record.offset, record.key.as_deref(), record.value.as_deref());
                record.headers.iter().for_each(|(_, value)| pass.header(value.as_deref()));
            }
        }
        pass.answer();
        consumer.close().await.expect("close");
    }
}

async fn connect(job: &Job) -> Consumer {
    let mut kafka = Kafka::builder(job.text("broker"));
    if let Some(ca) = job.optional("ca") {
        kafka = kafka.security(AuthConfig::ssl(TlsConfig::new().with_ca_cert(ca)));
    }
    let kafka = kafka.connect().await.expect("client");

    let group = job.optional("group");
    let isolation = match job.reads_committed() {
        true => IsolationLevel::ReadCommitted,
        false => IsolationLevel::ReadUncommitted,
    };
    let builder = group
        .map_or_else(|| kafka.consumer_without_group(), |it| kafka.consumer(it))
        .auto_offset_reset(AutoOffsetReset::Earliest)
        .isolation_level(isolation)
        .metrics_push(false)
        .max_partition_fetch_bytes(job.fetch_bytes())
        .max_poll_records(-1)
        .max_buffered_records(0);
    let (consumer, topic) = (builder.build().await.expect("consumer"), job.text("topic"));
    if group.is_some() {
        consumer.subscribe([topic]).await.expect("subscribe");
    } else {
        consumer.assign(topic, (0..job.number("partitions")).collect()).await.expect("assign");
    }
    consumer
}

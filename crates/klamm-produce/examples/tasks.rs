//! Four tasks share one producer, and each waits for its own last record.

use std::time::Duration;

use klamm_cluster::{Address, Cluster};
use klamm_produce::{Error, Producer, ProducerRecord, Settings};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let embedded = klamm_testkit::Cluster::start()?;
    embedded.create_topic("orders", 3);
    let brokers = arguments.next().unwrap_or_else(|| embedded.bootstrap());
    let topic = arguments.next().unwrap_or_else(|| "orders".to_owned());

    let cluster = Cluster::connect(klamm_cluster::Settings::new(Address::parse_list(&brokers)?));
    let producer = Producer::new(cluster.await?, Settings::default()).await?;
    let tasks = ["alice", "bob", "carol", "dave"]
        .map(|customer| tokio::spawn(order(producer.clone(), topic.clone(), customer)));
    for task in tasks {
        task.await??;
    }
    println!("{:#?}", producer.stats());
    Ok(producer.close(Duration::from_secs(10)).await?)
}

async fn order(producer: Producer, topic: String, customer: &str) -> Result<(), Error> {
    let record = ProducerRecord::to(&topic).key(customer);
    for _ in 0..10_000 {
        producer.send(record.value("one more pear")).await?;
    }
    let receipt = producer.send(record.value("the bill")).await?.await?;
    println!("{customer}'s bill is in partition {} at {:?}", receipt.partition(), receipt.offset());
    Ok(())
}

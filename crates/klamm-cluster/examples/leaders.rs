//! Prints the leader of each partition of a topic.
//!
//! `cargo run -p klamm-cluster --example leaders [BROKERS TOPIC]`. With no arguments it asks a
//! cluster that it starts in its own process.

use std::error::Error;
use std::process::ExitCode;

use klamm_cluster::{Address, Cluster, Settings};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let printed = match arguments.as_slice() {
        [] => demonstrate().await,
        [brokers, topic] => print_leaders(brokers, topic).await,
        _ => Err("usage: leaders [BROKERS TOPIC]".into()),
    };
    printed.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

async fn demonstrate() -> Result<(), Box<dyn Error>> {
    let brokers = klamm_testkit::Cluster::builder().brokers(3).start()?;
    brokers.create_topic("orders", 6);
    print_leaders(&brokers.bootstrap(), "orders").await
}

async fn print_leaders(brokers: &str, topic: &str) -> Result<(), Box<dyn Error>> {
    let cluster = Cluster::connect(Settings::new(Address::parse_list(brokers)?)).await?;
    let metadata = cluster.metadata([topic]).await?;
    for topic in &metadata.topics {
        if let Some(code) = topic.error {
            return Err(format!("topic {}: {code}", topic.name).into());
        }
        for partition in &topic.partitions {
            let name = format!("{}-{}", topic.name, partition.id);
            match metadata.brokers.iter().find(|broker| Some(broker.id) == partition.leader) {
                Some(leader) => println!("{name}: broker {} at {}", leader.id, leader.address),
                None => println!("{name}: no leader"),
            }
        }
    }
    Ok(())
}

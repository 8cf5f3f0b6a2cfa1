//! Reads each partition of a test broker on a task of its own.

use klamm_cluster::{Address, Cluster};
use klamm_fetch::{Assignment, Error, FetchClient, Settings, Start, Stop};
use tokio::task::JoinSet;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let brokers = klamm_testkit::Cluster::builder().brokers(2).start()?;
    brokers.create_topic("orders", 4);
    for partition in 0..4 {
        brokers.append("orders", partition, (0..1000 * partition).map(|n| format!("order {n}")));
    }

    let bootstrap = Address::parse_list(&brokers.bootstrap())?;
    let cluster = Cluster::connect(klamm_cluster::Settings::new(bootstrap)).await?;
    let client = FetchClient::new(cluster, Settings::default());
    client.assign([Assignment::topic("orders").start(Start::Beginning).stop(Stop::End)]).await?;

    let mut tasks = JoinSet::new();
    for status in client.control().statuses() {
        let mut stream = client.split(&status.partition)?;
        tasks.spawn(async move {
            let mut records = 0;
            while let Some(chunk) = stream.next().await? {
                records += chunk.len();
            }
            println!("{} has {records} records", stream.partition());
            Ok::<_, Error>(())
        });
    }
    while let Some(ended) = tasks.join_next().await {
        ended??;
    }
    Ok(())
}

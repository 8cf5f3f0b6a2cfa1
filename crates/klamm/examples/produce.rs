//! Sends from several tasks through one producer, and checks that every record is delivered.
//! Without arguments it starts a test broker.

use std::time::Duration;

use klamm::{Error, Header, Producer, ProducerRecord, Profile};
use tokio::task::JoinSet;

const SHOPS: u64 = 4;
const ORDERS: u64 = 1_000;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let embedded = klamm_testkit::Cluster::builder().default_partitions(3).start()?;
    let given = std::env::args().nth(1).filter(|_| !cfg!(test));
    let builder = Producer::builder(given.unwrap_or_else(|| embedded.bootstrap()));
    let producer = builder.profile(Profile::Throughput).connect().await?;

    let shops: JoinSet<_> = (0..SHOPS).map(|shop| sell(producer.clone(), shop)).collect();
    shops.join_all().await.into_iter().collect::<Result<(), _>>()?;
    let stats = producer.stats();
    producer.close(Duration::from_secs(10)).await?;

    assert_eq!(stats.delivered, SHOPS * ORDERS);
    println!("{} records were delivered in {} batches", stats.delivered, stats.batches);
    Ok(())
}

/// One shop's orders share a key, so they stay in order.
async fn sell(producer: Producer, shop: u64) -> Result<(), Error> {
    let (key, headers) = (format!("shop-{shop}"), [Header::new("type", Some(b"order"))]);
    let mut deliveries = Vec::new();
    for cents in 0..ORDERS {
        let value = format!(r#"{{"customer":"{key}","cents":{cents}}}"#);
        let record = ProducerRecord::to("orders").key(&key).value(&value).headers(&headers);
        // Awaiting each delivery here would send batches of one record.
        deliveries.push(producer.send(record).await?);
    }
    for delivery in deliveries {
        delivery.await?;
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}

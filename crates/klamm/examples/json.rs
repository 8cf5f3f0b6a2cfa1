//! JSON values whose strings borrow from the chunk. `cargo run -p klamm --example json [BROKERS]`

mod sandbox;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::error::Error;
use std::time::Duration;

use klamm::{Consumer, ResetPolicy};

#[derive(serde::Deserialize)]
struct Order<'a> {
    /// It is copied only if it has an escape in it. A `&str` would fail on those.
    #[serde(borrow)]
    customer: Cow<'a, str>,
    cents: u64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    for (customer, cents) in totals().await? {
        println!("{customer}: {cents} cents");
    }
    Ok(())
}

async fn totals() -> Result<BTreeMap<String, u64>, Box<dyn Error>> {
    let sandbox = sandbox::open()?;
    let builder = Consumer::builder(&sandbox.brokers).group("totals").subscribe(["orders"]);
    let builder = builder.reset_policy(ResetPolicy::Earliest).stop_subscribed_at(sandbox.stop);
    let (mut consumer, mut totals) = (builder.connect().await?, BTreeMap::<String, u64>::new());

    let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
    loop {
        let chunk = tokio::select! {
            chunk = consumer.next() => chunk?,
            _ = &mut interrupt => None,
        };
        let Some(chunk) = chunk else { break };
        for record in &chunk {
            // A null value is a tombstone.
            let Some(value) = record.value() else { continue };
            match serde_json::from_slice::<Order<'_>>(value) {
                Ok(order) => match totals.get_mut(&*order.customer) {
                    Some(total) => *total += order.cents,
                    None => _ = totals.insert(order.customer.into_owned(), order.cents),
                },
                Err(error) => {
                    eprintln!("{} at {}: {error}", chunk.topic_partition(), record.offset())
                }
            }
        }
        consumer.mark_done(chunk.position());
    }
    consumer.close(Duration::from_secs(10)).await?;
    Ok(totals)
}

#[tokio::test]
async fn it_adds_up_every_order() {
    let cents: u64 = totals().await.unwrap().values().sum();
    assert_eq!(cents, (0..100).sum::<u64>() * sandbox::ORDERS as u64 / 100);
}

//! A consumer in a group, in ten lines. `cargo run -p klamm --example group [BROKERS]`

mod sandbox;

use std::time::Duration;

use klamm::{Consumer, ResetPolicy};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sandbox = sandbox::open()?;

    let builder = Consumer::builder(&sandbox.brokers).group("billing").subscribe(["orders"]);
    let builder = builder.reset_policy(ResetPolicy::Earliest).stop_subscribed_at(sandbox.stop);
    let mut consumer = builder.connect().await?;
    while let Some(chunk) = consumer.next().await? {
        for record in &chunk {
            println!("{}", String::from_utf8_lossy(record.value().unwrap_or_default()));
        }
        consumer.mark_done(chunk.position());
    }
    Ok(consumer.close(Duration::from_secs(10)).await?)
}

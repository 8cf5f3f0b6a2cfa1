//! Reads a topic from its beginning to its end. Without arguments it makes one in a test broker.

use klamm::{Assignment, Consumer, Start, Stop};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut args, embedded) = (std::env::args().skip(1), klamm_testkit::Cluster::start()?);
    let (brokers, topic) = args.next().zip(args.next()).unwrap_or_else(|| {
        embedded.create_topic("greetings", 1);
        embedded.append("greetings", 0, ["hello", "grüß dich", "salut"]);
        (embedded.bootstrap(), "greetings".to_owned())
    });

    let everything = Assignment::topic(topic).start(Start::Beginning).stop(Stop::End);
    let mut consumer = Consumer::builder(brokers).assign([everything]).connect().await?;
    while let Some(chunk) = consumer.next().await? {
        for record in &chunk {
            let value = String::from_utf8_lossy(record.value().unwrap_or_default());
            println!("{} at {}: {value}", chunk.topic_partition(), record.offset());
        }
    }
    Ok(())
}

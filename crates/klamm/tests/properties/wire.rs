//! A consumer that was made of properties reads, and the broker sees them.

use klamm::Properties;
use klamm_testkit::{ApiKey, Cluster};

use crate::support::from;

#[tokio::test]
async fn even_with_the_largest_values_that_pass() {
    let cluster = Cluster::builder().start().unwrap();
    cluster.create_topic("orders", 1);
    cluster.append("orders", 0, ["first"]);
    let text =
        "client.id=billing\nauto.offset.reset=smallest\ntopic.metadata.refresh.interval.ms=-1";
    let mut properties: Properties = text.parse().unwrap();
    properties.set("bootstrap.servers", format!("PLAINTEXT://{}", cluster.bootstrap()));
    let times = "bootstrap.timeout.ms socket.connection.setup.timeout.ms request.timeout.ms \
                 retry.backoff.max.ms reconnect.backoff.max.ms fetch.max.wait.ms";
    properties.extend(times.split(' ').map(|name| (name, u64::MAX.to_string())));
    let sizes = ["memory.max.bytes", "max.inflated.bytes", "receive.message.max.bytes"];
    properties.extend(sizes.map(|name| (name, usize::MAX.to_string())));

    let mut consumer = from(&properties).unwrap().assign(["orders"]).connect().await.unwrap();
    let chunk = consumer.next().await.unwrap().unwrap();
    assert_eq!(chunk.iter().next().unwrap().value(), Some(&b"first"[..]));
    assert_eq!(cluster.requests(ApiKey::FETCH)[0].client_id.as_deref(), Some("billing"));
}

//! Messages that say what to do next.

use klamm_testkit::{ApiKey, Cluster};

use super::kcat;
use crate::{cluster_with, klamm};

#[test]
fn a_mistyped_topic_gets_the_nearest_name() {
    let cluster = cluster_with(["a"]);
    cluster.create_topic("orders", 1);
    for flags in ["-C -t odrers", "-G g t odrers"] {
        kcat(&cluster, flags).run().fails(1, &["topic odrers", "did you mean orders?"]);
    }
    kcat(&cluster, "-C -t unheard-of").run().fails(1, &["`klamm metadata` lists the topics"]);
}

#[test]
fn an_advertised_address_that_is_closed_is_called_that() {
    let cluster = Cluster::builder().brokers(2).start().unwrap();
    cluster.create_topic("t", 1);
    cluster.move_leader("t", 0, 2);
    cluster.freeze_metadata(1);
    cluster.stop_broker(2);
    let message = klamm(&format!("-C -b {} -t t", cluster.address(1))).spawn().message();
    assert!(message.contains(&cluster.address(2).to_string()), "{message}");
    assert!(message.contains("advertised.listeners"), "{message}");
}

#[test]
fn a_listener_that_wants_tls_or_sasl_gets_the_setting_named() {
    const TLS_ALERT: [u8; 7] = [0x15, 3, 3, 0, 2, 2, 0x50];
    let (tls, sasl) = (cluster_with(["a"]), cluster_with(["a"]));
    tls.on_next(ApiKey::API_VERSIONS).always().raw_reply(TLS_ALERT);
    kcat(&tls, "-C -t t -m 1").run().fails(1, &["expects TLS", "security.protocol=SSL"]);
    // Before it has authenticated a client, Kafka answers only ApiVersions.
    sasl.on_next(ApiKey::METADATA).always().close();
    kcat(&sasl, "-C -t t -m 1").run().fails(1, &["security.protocol=SASL_PLAINTEXT"]);
}

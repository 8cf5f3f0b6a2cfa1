//! Messages that say what to do next, whichever command meets the fault.

use std::net::SocketAddr;

use klamm_testkit::{ApiKey, Cluster};
use tokio::net::TcpSocket;

use super::{on, shop};
use crate::support::process::Running;

/// The commands that read a topic whose name follows.
const READERS: [&str; 6] =
    ["metadata -t", "offsets -t", "lag -t", "consume -t", "consume -G g -t", "perf consume -t"];

/// Runs side by side, since some commands give a new topic time to appear.
fn start_all(cluster: &Cluster, commands: &[&str], topic: &str) -> Vec<Running> {
    commands.iter().map(|words| on(cluster, &format!("{words} {topic}")).spawn()).collect()
}

#[test]
fn a_near_miss_is_suggested() {
    let cluster = shop();
    let [near, far] = ["odrers", "invoices"].map(|topic| start_all(&cluster, &READERS, topic));
    for running in near {
        running.finish().fails(1, &["topic odrers does not exist; did you mean orders?"]);
    }
    for running in far {
        running.finish().fails(1, &["topic invoices does not exist; `klamm metadata` lists"]);
    }
}

#[test]
fn an_advertised_address_that_is_closed_is_explained() {
    // Bound, so that nobody else takes the port, but not listening.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (cluster, closed) = (shop(), closed.local_addr().unwrap());
    advertise(&cluster, cluster.address(1), closed);

    let words = [&closed.to_string(), "advertised.listeners"];
    let waiting = ["consume -p 0 -t", "perf consume -t", "offsets -t", "lag -t"];
    for running in start_all(&cluster, &waiting, "orders") {
        let message = running.message();
        assert!(words.iter().all(|it| message.contains(it)), "{message}");
    }
    on(&cluster, "offsets -X request.timeout.ms=1000").run().fails(1, &words);
    let shown = on(&cluster, "metadata").text();
    assert!(shown.contains(&format!("1  {closed}")), "{shown}");
}

#[test]
fn a_listener_that_wants_tls_or_sasl_is_recognised() {
    const TLS_ALERT: [u8; 7] = [0x15, 3, 3, 0, 2, 2, 80];
    let tls = shop();
    tls.on_next(ApiKey::API_VERSIONS).always().raw_reply(TLS_ALERT);
    let sasl = Cluster::builder().api_versions(ApiKey::SASL_HANDSHAKE, 0, 1).start().unwrap();
    sasl.on_next(ApiKey::METADATA).always().close();

    for (cluster, advice) in [(tls, "=SSL"), (sasl, "=SASL_PLAINTEXT")] {
        for running in start_all(&cluster, &READERS, "orders") {
            running.finish().fails(1, &[&format!("try security.protocol{advice}")]);
        }
    }
}

/// Has every Metadata reply give another port for a broker.
fn advertise(cluster: &Cluster, real: SocketAddr, advertised: SocketAddr) {
    let [real, advertised] = [real, advertised]
        .map(|it| [it.ip().to_string().as_bytes(), &u32::from(it.port()).to_be_bytes()].concat());
    cluster.on_next(ApiKey::METADATA).always().edit_reply(move |reply| {
        let at = reply.windows(real.len()).position(|bytes| bytes == real).unwrap();
        reply[at..][..real.len()].copy_from_slice(&advertised);
    });
}

//! What the examples run against: the brokers on the command line, or else a test broker.

use klamm::Stop;
use klamm_testkit::Cluster;

/// How many orders the test broker has. Their amounts are 0 to 99 cents, over and over.
pub(crate) const ORDERS: i32 = 3_000;

pub(crate) struct Sandbox {
    pub(crate) brokers: String,
    /// The test broker's topic is read to its end, and a real one until Ctrl-C.
    pub(crate) stop: Stop,
    _cluster: Option<Cluster>,
}

pub(crate) fn open() -> std::io::Result<Sandbox> {
    if let Some(brokers) = std::env::args().nth(1).filter(|_| !cfg!(test)) {
        return Ok(Sandbox { brokers, stop: Stop::Never, _cluster: None });
    }
    let cluster = Cluster::start()?;
    cluster.create_topic("orders", 3);
    for batch in 0..ORDERS / 100 {
        let order = |cents| format!(r#"{{"customer":"shop-{}","cents":{cents}}}"#, cents % 4);
        cluster.append("orders", batch % 3, (0..100).map(order));
    }
    Ok(Sandbox { brokers: cluster.bootstrap(), stop: Stop::End, _cluster: Some(cluster) })
}

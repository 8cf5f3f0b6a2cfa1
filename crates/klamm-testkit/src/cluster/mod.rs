//! The handle through which a test drives the brokers.

mod control;
mod data;
mod groups;
mod observe;
mod topics;
#[cfg(feature = "_internals")]
mod unplugged;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use klamm_protocol::{ApiKey, BrokerId};

use crate::broker::State;
use crate::net::{Listener, Server, Shared};
use crate::{ClusterBuilder, FaultBuilder};

/// Brokers on loopback sockets, served by a thread of their own.
///
/// Every method is synchronous, has taken effect when it returns, and can be called from async
/// code. Dropping the cluster closes its connections and frees its ports.
///
/// # Panics
/// A method panics if it is given a topic, partition or broker that does not exist, since that is a
/// mistake in the test.
pub struct Cluster {
    shared: Arc<Shared>,
    listeners: Mutex<BTreeMap<BrokerId, Listener>>,
    _server: Server,
}

impl Cluster {
    /// Starts one Kafka 4.3 broker on a free port.
    pub fn start() -> io::Result<Self> {
        Self::builder().start()
    }

    /// Sets up any other cluster.
    pub fn builder() -> ClusterBuilder {
        ClusterBuilder::default()
    }

    pub(crate) fn launch(state: State, first_port: u16) -> io::Result<Self> {
        let cluster = Self::around(state)?;
        for (index, broker) in (0..).zip(cluster.brokers()) {
            let port = if first_port == 0 { Some(0) } else { first_port.checked_add(index) };
            cluster.listen(broker, port.ok_or_else(|| io::Error::other("ports end at 65535"))?)?;
        }
        Ok(cluster)
    }

    fn around(state: State) -> io::Result<Self> {
        let (server, shared) = Server::start(state)?;
        Ok(Self { shared, listeners: Mutex::default(), _server: server })
    }

    /// The value for `bootstrap.servers`: every broker's address, whether or not it is running.
    pub fn bootstrap(&self) -> String {
        let state = self.shared.lock();
        let addresses: Vec<_> = state.brokers.iter().map(|b| b.address().to_string()).collect();
        addresses.join(",")
    }

    /// The brokers' ids, which count from 1.
    pub fn brokers(&self) -> Vec<BrokerId> {
        self.shared.lock().brokers.iter().map(|broker| broker.id).collect()
    }

    /// Where a broker listens, or last listened.
    #[track_caller]
    pub fn address(&self, broker: impl Into<BrokerId>) -> SocketAddr {
        self.shared.lock().broker(broker.into()).address()
    }

    /// Scripts a fault for the next request of an API.
    ///
    /// A request takes the oldest fault that matches it, and only that one. A fetch that is already
    /// waiting takes none.
    ///
    /// ```
    /// # use klamm_testkit::{ApiKey, Cluster, ErrorCode};
    /// # let cluster = Cluster::start()?;
    /// // Two fetches fail, and the third loses its connection.
    /// let fetches = cluster.on_next(ApiKey::FETCH).times(2).partition("orders", 0);
    /// fetches.partition_error(ErrorCode::KAFKA_STORAGE_ERROR);
    /// cluster.on_next(ApiKey::FETCH).close();
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn on_next(&self, api: ApiKey) -> FaultBuilder<'_> {
        FaultBuilder::new(&self.shared, api)
    }

    /// Forgets the faults that no request has taken yet.
    pub fn clear_faults(&self) {
        self.shared.lock().script.clear();
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cluster").field(&self.bootstrap()).finish()
    }
}

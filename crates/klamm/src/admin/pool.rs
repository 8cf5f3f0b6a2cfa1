//! Connections to single brokers, kept between calls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use klamm_cluster::{Address, Cluster, Connection, Error};

#[derive(Debug, Clone)]
pub(super) struct Pool {
    cluster: Cluster,
    idle: Arc<Mutex<Vec<Connection>>>,
}

impl Pool {
    pub(super) fn new(cluster: Cluster) -> Self {
        Self { cluster, idle: Arc::default() }
    }

    pub(super) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub(super) async fn take(&self, address: &Address) -> Result<Connection, Error> {
        let idle = self.idle().extract_if(.., |it| it.address() == address).next();
        match idle {
            Some(connection) => Ok(connection),
            None => self.cluster.open(address).await,
        }
    }

    /// Only for a connection whose last request was answered.
    pub(super) fn put(&self, connection: Connection) {
        let mut idle = self.idle();
        idle.retain(|it| it.address() != connection.address());
        idle.push(connection);
    }

    /// When a broker has closed one, for idleness or a restart, the others have likely gone too.
    pub(super) fn clear(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The handle that applications share.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use klamm_cluster::Cluster;
use klamm_protocol::produce::ProduceRequest;
use klamm_protocol::{Request, VersionRange};
use tokio::task::coop::consume_budget;
use tokio::time::timeout;

use crate::driver::{Shared, now, supervise};
use crate::machine::{Faults, Machine, Plan, Refusal};
use crate::{Delivery, Error, ErrorKind, ProducerRecord, ProducerStats, Settings};

/// Sends records. Clones are cheap and share the batches, the connections and the memory budget.
///
/// Its tasks run on the tokio runtime that made it, and its futures on any executor or thread.
/// When the last clone is dropped, what was sent is still delivered for as long as that runtime
/// runs. To learn whether it was, [`close`](Self::close) instead.
pub struct Producer {
    owner: Arc<Owner>,
    /// The failures that this handle has reported already.
    reported: Mutex<Faults>,
}

/// Apart from `Shared`, which the tasks hold too.
struct Owner(Arc<Shared>);

impl Producer {
    /// Checks the settings against what the brokers offer, and starts the producer's tasks.
    ///
    /// Cancel safe. It must run on a tokio runtime with I/O and time enabled.
    pub async fn new(cluster: Cluster, settings: Settings) -> Result<Self, Error> {
        settings.check()?;
        let patience = cluster.settings().first_contact_timeout;
        let ours = VersionRange::new(0, ProduceRequest::VERSIONS.max);
        let newest = timeout(patience, cluster.version::<ProduceRequest>(ours)).await;
        let newest = newest.map_err(|_| {
            Error::new(ErrorKind::TimedOut, format_args!("no broker answered within {patience:?}"))
        })?;
        let plan = Plan::new(settings, cluster.settings(), newest?)?;
        let shared = Arc::new(Shared::new(Machine::new(plan, fastrand::u64(..), now())));
        tokio::spawn(supervise(shared.clone(), cluster));
        Ok(Self { owner: Arc::new(Owner(shared)), reported: Mutex::default() })
    }

    /// Copies a record into its partition's batch. The [`Delivery`] gives its offset or its error.
    ///
    /// It waits, for up to [`Settings::max_block`], only for a new topic's metadata and for memory.
    /// A partition stores records in the order in which their `send` calls returned.
    ///
    /// Cancel safe: the record is taken in the poll that returns, and never otherwise.
    #[inline]
    pub async fn send(&self, mut record: ProducerRecord<'_>) -> Result<Delivery, Error> {
        // A loop that always finds room would otherwise starve the tasks on its thread.
        consume_budget().await;
        if !record.has_timestamp {
            record.content = record.content.timestamp(unix_millis());
        }
        let shared = self.shared();
        match shared.try_append(&record) {
            Ok(delivery) => Ok(delivery),
            Err(Refusal::Failed(error)) => Err(error),
            Err(_) => shared.append(&record).await,
        }
    }

    /// How many partitions a topic has. As `send` does, it lets the broker create the topic and
    /// waits for up to [`Settings::max_block`]. Cancel safe.
    pub async fn partition_count(&self, topic: &str) -> Result<u32, Error> {
        self.shared().partition_count(topic).await
    }

    /// Sends every batch without lingering, and waits until each record that was sent before has
    /// its outcome, or `timeout` is up.
    ///
    /// It fails if the time is up, or if any record has failed since this handle's last flush,
    /// whichever clone sent it. So an `Ok` covers the deliveries that were dropped, if each task that
    /// flushes has its own clone. A new clone starts after the last flush of any. Cancel safe.
    pub async fn flush(&self, timeout: Duration) -> Result<(), Error> {
        let since = *self.reported();
        let flush = self.shared().flush(timeout).await;
        let (faults, outcome) = self.shared().lock().finish_flush(&flush, since);
        *self.reported() = faults;
        outcome
    }

    /// Refuses new records from every clone, flushes, and then fails whatever is left.
    ///
    /// If it is cancelled, the records are still delivered, as after a drop.
    pub async fn close(self, timeout: Duration) -> Result<(), Error> {
        self.shared().lock().drain();
        let outcome = self.flush(timeout).await;
        let closed = Error::new(ErrorKind::Closed, "the producer was closed");
        self.shared().lock().stop(closed);
        outcome
    }

    /// The counts so far.
    pub fn stats(&self) -> ProducerStats {
        self.shared().lock().stats()
    }

    #[inline]
    fn shared(&self) -> &Shared {
        &self.owner.0
    }

    fn reported(&self) -> MutexGuard<'_, Faults> {
        self.reported.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[inline]
fn unix_millis() -> i64 {
    let since = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    since.as_secs() as i64 * 1000 + i64::from(since.subsec_millis())
}

impl Clone for Producer {
    fn clone(&self) -> Self {
        Self { owner: self.owner.clone(), reported: Mutex::new(self.shared().lock().reported()) }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.lock().drain();
    }
}

impl fmt::Debug for Producer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Producer").field(&self.stats()).finish()
    }
}

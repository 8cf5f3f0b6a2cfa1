//! Looking at brokers, topics, groups and offsets without taking part.

mod configs;
mod groups;
mod lag;
mod metadata;
mod offsets;
mod patience;
mod pool;

use klamm_cluster::Cluster;
pub use klamm_cluster::{Address, BrokerMetadata, Metadata, PartitionMetadata, TopicMetadata};
pub use klamm_protocol::{ApiKey, VersionRange};

pub use self::configs::Configs;
pub use self::lag::{GroupLag, PartitionLag};
pub use self::offsets::{OffsetRange, TimedOffset};
use self::patience::Patience;
use self::pool::Pool;
use crate::{ConsumerBuilder, Error, ErrorCode, ErrorKind, IsolationLevel};

/// A read-only view of a cluster. It never joins a group, commits, or creates a topic.
///
/// Its calls retry passing faults, such as a leader or coordinator that has moved, for
/// `request.timeout.ms`. They are cancel safe. Clones share their connections.
///
/// ```no_run
/// # async fn run() -> Result<(), klamm::Error> {
/// let admin = klamm::Consumer::builder("localhost:9092").admin().await?;
/// if let Some(lag) = admin.lag("billing").await? {
///     println!("billing is {} offsets behind", lag.total());
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Clone)]
pub struct Admin {
    pool: Pool,
    isolation_level: IsolationLevel,
}

impl ConsumerBuilder {
    /// Reaches the cluster as [`connect`](Self::connect) does, but only to look at it. The group, the
    /// subscription and the assignments are ignored.
    pub async fn admin(mut self) -> Result<Admin, Error> {
        self.cluster.bootstrap = self.bootstrap?;
        let pool = Pool::new(Cluster::connect(self.cluster).await?);
        Ok(Admin { pool, isolation_level: self.fetch.isolation_level })
    }
}

impl Admin {
    fn cluster(&self) -> &Cluster {
        self.pool.cluster()
    }

    fn patience(&self) -> Patience {
        Patience::new(self.cluster().settings())
    }
}

fn refused(what: &str, code: ErrorCode) -> Error {
    Error::new(ErrorKind::Refused(code), format_args!("{what}: {code}"))
}

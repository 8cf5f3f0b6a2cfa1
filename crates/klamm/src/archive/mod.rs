//! Reading old segments from a disk or a store, instead of the brokers or before them.
//!
//! The fetch client asks each partition's feed for records. `feeder` answers from a segment cursor,
//! and decides where the partition goes when that runs dry.

mod feeder;
mod feeding;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use klamm_cluster::Cluster;
use klamm_fetch::FetchClient;
use klamm_fetch::feed::Preference;
use klamm_segment::store::Store;

pub(crate) use self::feeding::Feeding;
use crate::{Error, ErrorKind, IsolationLevel, Layout};

/// Where Kafka's log segments are kept, apart from the brokers.
#[derive(Debug, Clone)]
pub struct Archive(Location);

#[derive(Debug, Clone)]
enum Location {
    Path(PathBuf),
    Store(Arc<dyn Store>),
}

/// Where a consumer that has both an [`Archive`] and brokers reads its records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArchiveMode {
    /// From the archive until it runs out, and then from the brokers. That spares them the history.
    #[default]
    ArchiveFirst,
    /// From the brokers, and from the archive only what they no longer have.
    BrokerFirst,
    /// From the archive alone. The brokers only serve the group.
    ArchiveOnly,
    /// From the brokers alone, as if there were no archive.
    BrokerOnly,
}

impl Archive {
    /// A segment's `.log`, a partition's folder, a broker's log folder, or a folder in one of the
    /// [`Layout`]s. The broker may be running. Nothing is ever written there.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Location::Path(path.into()))
    }

    /// An object store in one of the [`Layout`]s.
    pub fn store(store: impl Store) -> Self {
        Self(Location::Store(Arc::new(store)))
    }
}

/// What the builder collects.
#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) archive: Option<Archive>,
    pub(crate) mode: ArchiveMode,
    pub(crate) layout: Option<Layout>,
    pub(crate) max_requests: usize,
    pub(crate) compacted: bool,
    pub(crate) poll_interval: Duration,
    pub(crate) checks_topic_ids: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            archive: None,
            mode: ArchiveMode::default(),
            layout: None,
            max_requests: klamm_segment::Settings::DEFAULT_MAX_REQUESTS,
            compacted: false,
            poll_interval: Duration::from_secs(1),
            checks_topic_ids: true,
        }
    }
}

impl Settings {
    pub(crate) fn has_archive(&self) -> bool {
        self.archive.is_some()
    }

    /// A client that reads as these settings say.
    pub(crate) async fn start(
        self,
        cluster: Option<Cluster>,
        fetch: klamm_fetch::Settings,
        max_batch_bytes: usize,
    ) -> Result<(FetchClient, Option<Feeding>), Error> {
        let (location, brokers) = match (&self.archive, self.mode, cluster) {
            (None, ArchiveMode::ArchiveOnly, _) => return Err(missing("an archive")),
            (None, _, Some(cluster)) | (_, ArchiveMode::BrokerOnly, Some(cluster)) => {
                return Ok((FetchClient::new(cluster, fetch), None));
            }
            (None, _, None) | (_, ArchiveMode::BrokerOnly | ArchiveMode::BrokerFirst, None) => {
                return Err(missing("brokers"));
            }
            (Some(it), ArchiveMode::ArchiveOnly, _) => (&it.0, None),
            (Some(it), ArchiveMode::BrokerFirst, Some(to)) => {
                (&it.0, Some((to, Preference::Broker)))
            }
            (Some(it), ArchiveMode::ArchiveFirst, to) => {
                (&it.0, to.map(|to| (to, Preference::Feed)))
            }
        };
        let segments = self.segments(fetch.isolation_level, max_batch_bytes);
        let preference = brokers.as_ref().map(|(_, preference)| *preference);
        let (client, feeds) = FetchClient::with_feeds(brokers, fetch);
        let archive = match location {
            Location::Path(path) => {
                klamm_segment::Archive::open(path, segments, client.decoder()).await
            }
            Location::Store(store) => {
                klamm_segment::Archive::from_store(store.clone(), segments, client.decoder()).await
            }
        }?;
        Ok((client, Some(Feeding::start(archive, feeds, preference, self))))
    }

    fn segments(
        &self,
        isolation: IsolationLevel,
        max_batch_bytes: usize,
    ) -> klamm_segment::Settings {
        let settings = klamm_segment::Settings::new()
            .max_requests(self.max_requests)
            .max_batch_bytes(max_batch_bytes)
            .compacted(self.compacted)
            .isolation_level(isolation);
        self.layout.into_iter().fold(settings, klamm_segment::Settings::layout)
    }
}

fn missing(what: &str) -> Error {
    Error::new(
        ErrorKind::Settings,
        format_args!("with this archive.mode, the consumer needs {what}"),
    )
}

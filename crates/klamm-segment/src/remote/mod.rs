//! The segments in a store, as the files that the broker wrote, whatever the layout.

mod aiven;
mod client;
mod detect;
mod directory;
mod layout;
mod names;
mod segment;
mod site;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use klamm_chunk::{Memory, TopicPartition};
use klamm_pool::BufferPool;

use self::client::Client;
use self::directory::Directory;
pub use self::layout::Layout;
use self::segment::Stored;
pub(crate) use self::segment::{Details, Listing, Part, RemoteSegment};
use crate::store::Store;
use crate::{Error, ErrorKind};

/// One cluster's segments in a store. Clones share the limit on requests.
///
/// Dropping a future cancels its request. A future holds its place under the limit until it ends,
/// so it must be polled to its end or dropped, never parked.
#[derive(Debug, Clone)]
pub(crate) struct Remote(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    client: Client,
    directory: Directory,
    /// For compressed chunks of which only a part is wanted.
    scratch: BufferPool,
}

impl Remote {
    /// Finds the segments at or near the store's prefix. A store without any is `NotFound`.
    pub(crate) async fn open(
        store: Arc<dyn Store>,
        layout: Option<Layout>,
        max_requests: usize,
        memory: Memory,
    ) -> Result<Self, Error> {
        let client = Client::new(store, max_requests);
        let directory = Directory::new(client.clone(), detect::site(&client, layout).await?);
        let scratch = memory.scratch().clone();
        Ok(Self(Arc::new(Shared { client, directory, scratch })))
    }

    pub(crate) fn layout(&self) -> Layout {
        self.0.directory.layout()
    }

    /// The partitions of one topic or of all, sorted. An unknown topic has none.
    pub(crate) async fn partitions(
        &self,
        topic: Option<&str>,
    ) -> Result<Vec<TopicPartition>, Error> {
        self.0.directory.partitions(topic).await
    }

    /// What the store holds of `partition` now, which is nothing if it is unknown.
    pub(crate) async fn list(&self, partition: &TopicPartition) -> Result<Listing, Error> {
        self.0.directory.list(partition).await
    }

    /// Costs one request the first time for Aiven's layout, and none otherwise.
    pub(crate) async fn describe(&self, segment: &RemoteSegment) -> Result<Details, Error> {
        match &*segment.stored {
            Stored::Files(files) => Ok(Details::of_files(files)),
            Stored::Aiven(upload) => upload.describe(&self.0.client).await,
        }
    }

    /// Fills `into` with the bytes of the original file from `at` on. All of them must exist.
    pub(crate) async fn read(
        &self,
        segment: &RemoteSegment,
        part: Part,
        at: u64,
        into: &mut [u8],
    ) -> Result<(), Error> {
        let Shared { client, scratch, .. } = &*self.0;
        let len = self.describe(segment).await?.part_len(part);
        let end = at.saturating_add(into.len() as u64);
        let outside = || {
            let message = format!("{}: its {part} has no bytes {at} to {end}", segment.name);
            Error::new(ErrorKind::BadData, message)
        };
        if len.is_none_or(|len| end > len) {
            return Err(outside());
        }
        match &*segment.stored {
            Stored::Files(files) => {
                client.read(files[part as usize].as_ref().ok_or_else(outside)?, at, into).await
            }
            Stored::Aiven(upload) => upload.read(client, scratch, part, at, into).await,
        }
    }
}

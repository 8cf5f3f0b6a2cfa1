//! The way in: a folder or a store, and what it holds.

use std::future::ready;
use std::path::Path;
use std::sync::Arc;

use klamm_chunk::{Decoder, TopicPartition};
use klamm_wire::{Offset, Uuid};

use crate::catalog::Catalog;
use crate::disk::Root;
use crate::remote::Remote;
use crate::source::{Access, Place, Source};
use crate::store::{Folder, Store};
use crate::task::Task;
use crate::{Cursor, Error, ErrorKind, Layout, Settings, offsets};

/// Kafka log segments on a disk or in a store. Clones share its limits and listings.
///
/// Its cursors read into the decoder's memory and keep up to 9/16 of the input part of that, so
/// give each archive a budget of its own. A fetch client may share it.
///
/// Everything here needs a tokio runtime, with timers for a store.
#[derive(Debug, Clone)]
pub struct Archive {
    source: Arc<Source>,
}

impl Archive {
    /// Opens a segment's `.log`, a partition's folder, a broker's log folder, or a folder in one of
    /// the [`Layout`]s. The broker may be running.
    ///
    /// A file or folder whose place does not name a partition is given as `segment-0`.
    pub async fn open(
        path: impl AsRef<Path>,
        settings: Settings,
        decoder: Decoder,
    ) -> Result<Self, Error> {
        settings.check()?;
        let path = path.as_ref().to_owned();
        let store = Folder::new(&path);
        let detect = move || Ok(Root::detect(&path)?.filter(|root| !root.is_uploaded()));
        match Task::blocking(detect).await?.filter(|_| settings.layout.is_none()) {
            Some(root) => Ok(Self { source: Source::new(Place::Disk(root), settings, decoder) }),
            None => Self::from_store(Arc::new(store), settings, decoder).await,
        }
    }

    /// Opens the segments in a store.
    pub async fn from_store(
        store: Arc<dyn Store>,
        settings: Settings,
        decoder: Decoder,
    ) -> Result<Self, Error> {
        settings.check()?;
        let memory = decoder.memory().clone();
        let remote = Remote::open(store, settings.layout, settings.max_requests, memory).await?;
        Ok(Self { source: Source::new(Place::Store(remote), settings, decoder) })
    }

    /// The layout of a store. A broker's own files have none.
    pub fn layout(&self) -> Option<Layout> {
        match &self.source.place {
            Place::Disk(_) => None,
            Place::Store(remote) => Some(remote.layout()),
        }
    }

    /// The decoder that it was given.
    pub fn decoder(&self) -> &Decoder {
        &self.source.decoder
    }

    /// The partitions of one topic or of all, sorted. An unknown topic has none.
    pub async fn partitions(&self, topic: Option<&str>) -> Result<Vec<TopicPartition>, Error> {
        let topic = topic.map(str::to_owned);
        match &self.source.place {
            Place::Disk(root) => {
                let root = root.clone();
                let mut all = Task::blocking(move || root.partitions()).await?;
                all.retain(|it| topic.as_ref().is_none_or(|topic| it.topic() == topic));
                Ok(all)
            }
            Place::Store(remote) => {
                let remote = remote.clone();
                self.source.look_up(async move { remote.partitions(topic.as_deref()).await }).await
            }
        }
    }

    /// The lowest offset that can be read. A store does not know of records that were deleted from
    /// a segment, so it may start before the broker does.
    ///
    /// Like the three methods below, it lists the partition anew, and fails with
    /// [`NotFound`](ErrorKind::NotFound) if that has no finished segment.
    pub async fn first_offset(&self, partition: &TopicPartition) -> Result<Offset, Error> {
        self.ask(partition, |_, catalog| ready(Ok(catalog.first().unwrap_or_default()))).await
    }

    /// The offset after the last batch, or the high watermark if that is lower. Under
    /// `ReadCommitted` a cursor may stop before it.
    pub async fn end_offset(&self, partition: &TopicPartition) -> Result<Offset, Error> {
        self.ask(partition, offsets::end).await
    }

    /// The first offset whose time is `millis` or later, in milliseconds since the Unix epoch.
    pub async fn offset_for_time(
        &self,
        partition: &TopicPartition,
        millis: i64,
    ) -> Result<Option<Offset>, Error> {
        self.ask(partition, |access, catalog| offsets::for_time(access, catalog, millis)).await
    }

    /// The id of the partition's topic. Pinterest's layout and old brokers record none.
    pub async fn topic_id(&self, partition: &TopicPartition) -> Result<Option<Uuid>, Error> {
        self.ask(partition, |_, catalog| ready(Ok(catalog.topic_id))).await
    }

    /// A cursor at the partition's first offset.
    pub async fn cursor(&self, partition: &TopicPartition) -> Result<Cursor, Error> {
        Ok(self.cursor_at(partition, self.first_offset(partition).await?))
    }

    /// A cursor at `offset`. Nothing is read or checked until it is polled.
    pub fn cursor_at(&self, partition: &TopicPartition, offset: Offset) -> Cursor {
        Cursor::new(self.source.access(partition), offset)
    }

    /// Puts a question to a fresh listing, and to another if a segment goes meanwhile.
    async fn ask<T, F: Future<Output = Result<T, Error>>>(
        &self,
        partition: &TopicPartition,
        question: impl Fn(Access, Arc<Catalog>) -> F,
    ) -> Result<T, Error> {
        let (access, mut retries) = (self.source.access(partition), 2);
        loop {
            let catalog = access.list().await?;
            if catalog.segments.is_empty() {
                let message = format_args!("the archive has no finished segment of {partition}");
                return Err(Error::new(ErrorKind::NotFound, message));
            }
            let stale = [ErrorKind::Vanished, ErrorKind::Changed, ErrorKind::OutOfRange];
            match question(access.clone(), catalog).await {
                Err(error) if retries > 0 && stale.contains(&error.kind()) => retries -= 1,
                answer => return answer,
            }
        }
    }
}

//! What the cursors of one archive share.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use klamm_chunk::{Decoder, Generation, TopicPartition};
use tokio::sync::Semaphore;

use crate::catalog::Catalog;
use crate::disk::{Root, Threads};
use crate::remote::Remote;
use crate::room::{Room, Ticket};
use crate::task::Task;
use crate::{Error, Settings};

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) place: Place,
    pub(crate) settings: Settings,
    pub(crate) decoder: Decoder,
    pub(crate) room: Arc<Room>,
    pub(crate) threads: Threads,
    /// Each cursor has a clone, which counts them.
    pub(crate) cursors: Arc<()>,
    /// Lookups read into small buffers outside the budget, so only a few may run at once.
    lookups: Arc<Semaphore>,
    /// A store's latest listings, which spare a request at each seek.
    listed: Mutex<HashMap<TopicPartition, Arc<Catalog>>>,
    generations: AtomicU64,
}

#[derive(Debug)]
pub(crate) enum Place {
    Disk(Root),
    Store(Remote),
}

/// One cursor's or lookup's way to its partition.
#[derive(Debug, Clone)]
pub(crate) struct Access {
    pub(crate) source: Arc<Source>,
    pub(crate) partition: TopicPartition,
    pub(crate) ticket: Ticket,
}

impl Source {
    pub(crate) fn new(place: Place, settings: Settings, decoder: Decoder) -> Arc<Self> {
        Arc::new(Self {
            place,
            room: Room::new(decoder.memory()),
            threads: Threads::new(settings.max_requests),
            lookups: Arc::new(Semaphore::new(settings.max_requests)),
            cursors: Arc::default(),
            listed: Mutex::default(),
            generations: AtomicU64::new(0),
            settings,
            decoder,
        })
    }

    pub(crate) fn access(self: &Arc<Self>, partition: &TopicPartition) -> Access {
        Access { source: self.clone(), partition: partition.clone(), ticket: self.room.ticket() }
    }

    pub(crate) fn is_disk(&self) -> bool {
        matches!(self.place, Place::Disk(_))
    }

    pub(crate) fn generation(&self) -> Generation {
        Generation(self.generations.fetch_add(1, Ordering::Relaxed))
    }

    /// Runs a few small requests in a task, since a cursor that is not polled must not hold a
    /// connection. `work` may neither wait for the budget nor start another lookup.
    pub(crate) fn look_up<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Task<T> {
        let lookups = self.lookups.clone();
        Task::spawn(async move {
            let _permit = lookups.acquire().await;
            work.await
        })
    }

    fn listed(&self) -> MutexGuard<'_, HashMap<TopicPartition, Arc<Catalog>>> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Access {
    /// An earlier listing of a store. A folder's is too cheap, and too soon stale, to keep.
    pub(crate) fn listed(&self) -> Option<Arc<Catalog>> {
        self.source.listed().get(&self.partition).cloned()
    }

    /// The partition's segments now.
    pub(crate) async fn list(&self) -> Result<Arc<Catalog>, Error> {
        let partition = self.partition.clone();
        match &self.source.place {
            Place::Disk(root) => {
                let root = root.clone();
                let list = async move { Task::blocking(move || root.list(&partition)).await };
                Ok(Arc::new(Catalog::of_files(self.source.look_up(list).await?)))
            }
            Place::Store(remote) => {
                let (remote, earlier) = (remote.clone(), self.listed());
                let list = async move { Catalog::of_store(&remote, &partition, earlier).await };
                let catalog = Arc::new(self.source.look_up(list).await?);
                self.source.listed().insert(self.partition.clone(), catalog.clone());
                Ok(catalog)
            }
        }
    }
}

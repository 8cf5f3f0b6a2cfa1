//! Which partitions a site has, and which folder is whose.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::try_join_all;
use klamm_chunk::TopicPartition;
use klamm_wire::{PartitionId, Uuid};

use super::client::Client;
use super::segment::{Listing, RemoteSegment};
use super::site::Site;
use super::{Layout, aiven, names};
use crate::{Error, ErrorKind};

#[derive(Debug)]
pub(super) struct Directory {
    pub(super) client: Client,
    pub(super) site: Site,
    pub(super) aiven_topics: aiven::Topics,
    /// The id that each topic had when it was first seen.
    ids: Mutex<HashMap<Arc<str>, Uuid>>,
    /// The last listing of each folder, for the manifests that were read for it.
    listed: Mutex<HashMap<String, Vec<RemoteSegment>>>,
}

/// A folder with a topic id in its name: a partition's, or in Aiven's layout a whole topic's.
#[derive(Debug)]
pub(super) struct Home {
    pub(super) folder: String,
    pub(super) topic: Arc<str>,
    pub(super) id: Uuid,
    pub(super) partition: Option<PartitionId>,
}

impl Directory {
    pub(super) fn new(client: Client, site: Site) -> Self {
        let (aiven_topics, ids, listed) = Default::default();
        Self { client, site, aiven_topics, ids, listed }
    }

    pub(super) fn layout(&self) -> Layout {
        self.site.layout
    }

    pub(super) async fn partitions(
        &self,
        topic: Option<&str>,
    ) -> Result<Vec<TopicPartition>, Error> {
        let mut partitions = match self.layout() {
            Layout::Pinterest => self.pinterest_partitions(topic).await?,
            Layout::Kip405 | Layout::Aiven => {
                let homes = self.homes(topic).await?;
                try_join_all(homes.iter().map(|home| self.partitions_in(home))).await?.concat()
            }
        };
        partitions.sort();
        Ok(partitions)
    }

    pub(super) async fn list(&self, partition: &TopicPartition) -> Result<Listing, Error> {
        let index = partition.partition();
        let (folder, topic_id) = match self.layout() {
            Layout::Pinterest => (Some(self.site.pinterest_folder(partition)), None),
            Layout::Kip405 | Layout::Aiven => {
                let homes = self.homes(Some(partition.topic())).await?;
                let folder = homes.iter().find_map(|home| match home.partition {
                    Some(own) => (own == index).then(|| home.folder.clone()),
                    None => Some(format!("{}{index}/", home.folder)),
                });
                (folder, homes.first().map(|home| home.id))
            }
        };
        let listing = match folder.filter(|folder| folder.starts_with(&self.site.scope)) {
            Some(folder) => self.list_folder(&folder).await?,
            None => Listing::default(),
        };
        Ok(Listing { topic_id, ..listing })
    }

    pub(super) async fn list_folder(&self, folder: &str) -> Result<Listing, Error> {
        let objects = self.client.list(folder, true).await?.objects;
        let (layout, root) = (self.layout(), self.client.root());
        let first = {
            let mut listed = lock(&self.listed);
            let earlier = listed.entry(folder.to_owned()).or_default();
            let listing = Listing::new(layout, root, folder, objects, earlier);
            if layout != Layout::Kip405 || !listing.may_lack_aborts(earlier) {
                earlier.clone_from(&listing.segments);
                return Ok(listing);
            }
            listing
        };
        // A listing made during an upload can show the snapshot and miss the transaction index
        // written just before it. One that begins after the snapshot was seen cannot.
        let objects = self.client.list(folder, true).await?.objects;
        let second = Listing::new(layout, root, folder, objects, &first.segments);
        let listing = second.finished_in(&first);
        lock(&self.listed).insert(folder.to_owned(), listing.segments.clone());
        Ok(listing)
    }

    /// The folders in `parent` that are in scope and whose names start with `start`.
    pub(super) async fn children(&self, parent: &str, start: &str) -> Result<Vec<String>, Error> {
        // An address further down names the one child, and the rights may not reach up here.
        let below = self.site.scope.strip_prefix(parent).and_then(|rest| rest.split_once('/'));
        Ok(match below {
            Some((name, _)) if name.starts_with(start) => vec![format!("{parent}{name}/")],
            Some(_) => Vec::new(),
            None => self.client.list(&format!("{parent}{start}"), false).await?.folders,
        })
    }

    async fn pinterest_partitions(
        &self,
        topic: Option<&str>,
    ) -> Result<Vec<TopicPartition>, Error> {
        let mut clusters = vec![self.site.root.clone()];
        if let Some(hashing) = &self.site.hashing {
            clusters = self.children(&self.site.root, "").await?;
            clusters.retain(|folder| self.site.is_hash_folder(folder));
            clusters.iter_mut().for_each(|folder| folder.extend([&hashing.cluster, "/"]));
        }
        let start = name_start(topic);
        let folders = try_join_all(clusters.iter().map(|it| self.children(it, &start))).await?;

        let mut partitions = Vec::new();
        for folder in folders.iter().flatten() {
            let partition = names::partition(names::split(folder).1);
            let Some(partition) = partition.filter(|it| is_wanted(topic, it.topic())) else {
                continue;
            };
            if !self.site.owns(folder) {
                let address = self.client.address(folder);
                let message = format!("{address} is not under the hash of its name");
                return Err(Error::new(ErrorKind::Layout, message));
            }
            partitions.push(partition);
        }
        Ok(partitions)
    }

    async fn partitions_in(&self, home: &Home) -> Result<Vec<TopicPartition>, Error> {
        let indexes = match home.partition {
            Some(index) => vec![index],
            None => {
                let folders = self.children(&home.folder, "").await?;
                folders.iter().filter_map(|it| names::partition_id(names::split(it).1)).collect()
            }
        };
        Ok(indexes.into_iter().map(|it| TopicPartition::new(home.topic.clone(), it)).collect())
    }

    /// The folders of one topic or of all, with one id for each topic.
    async fn homes(&self, topic: Option<&str>) -> Result<Vec<Home>, Error> {
        let homes = if self.layout() == Layout::Aiven {
            aiven::homes(self, topic).await?
        } else {
            let folders = self.children(&self.site.root, &name_start(topic)).await?;
            folders.into_iter().filter_map(Home::of_partition).collect()
        };
        let mut topics = BTreeMap::<_, Vec<_>>::new();
        for home in homes.into_iter().filter(|home| is_wanted(topic, &home.topic)) {
            topics.entry(home.topic.clone()).or_default().push(home);
        }
        let mut settled = Vec::new();
        for homes in topics.into_values() {
            settled.extend(self.settle(homes).await?);
        }
        Ok(settled)
    }

    /// Refuses to choose between the lives of a re-created topic: only the times of the objects
    /// could rank them, and copying a store changes those.
    async fn settle(&self, mut homes: Vec<Home>) -> Result<Vec<Home>, Error> {
        if homes.iter().any(|home| home.id != homes[0].id) {
            // On a disk, a deleted topic leaves its empty folders behind.
            let firsts = homes.iter().map(|home| self.client.page(&home.folder, true, None));
            let mut firsts = try_join_all(firsts).await?.into_iter();
            homes.retain(|_| {
                firsts.next().is_some_and(|it| !it.objects.is_empty() || it.next.is_some())
            });
        }
        let Some(first) = homes.first() else { return Ok(homes) };
        let (topic, address) = (&first.topic, self.client.address(&first.folder));
        let message = if let Some(other) = homes.iter().find(|home| home.id != first.id) {
            let other = self.client.address(&other.folder);
            format!(
                "topic {topic} was re-created, and the store has segments under more than one id: \
                 pass one folder, such as {address} or {other}, or delete the old ones"
            )
        } else if *lock(&self.ids).entry(topic.clone()).or_insert(first.id) != first.id {
            format!("topic {topic} was re-created as {address} while it was being read")
        } else {
            return Ok(homes);
        };
        Err(Error::new(ErrorKind::Layout, message))
    }
}

impl Home {
    fn of_partition(folder: String) -> Option<Self> {
        let (stem, id) = names::with_id(names::split(&folder).1)?;
        let name = names::partition(stem)?;
        Some(Self { topic: name.topic().into(), id, partition: Some(name.partition()), folder })
    }
}

fn name_start(topic: Option<&str>) -> String {
    topic.map(|topic| format!("{topic}-")).unwrap_or_default()
}

fn is_wanted(wanted: Option<&str>, topic: &str) -> bool {
    wanted.is_none_or(|wanted| wanted == topic)
}

/// The maps are whole between any two calls, so a panic elsewhere spoils nothing.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

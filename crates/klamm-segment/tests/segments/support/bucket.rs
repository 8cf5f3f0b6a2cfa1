//! A store in memory that counts what it serves.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use klamm_segment::store::{Object, Page, Query, Reply, Sink, Store, StoreError, StoreErrorKind};
use klamm_segment::{Archive, Cursor, Memory, Settings, TopicPartition};

use super::{Segment, Uploader, budget, orders};

#[derive(Debug, Default)]
pub(crate) struct Bucket {
    state: Mutex<State>,
    /// All downloads share one line.
    line: tokio::sync::Mutex<()>,
}

#[derive(Debug, Default)]
pub(crate) struct State {
    objects: BTreeMap<String, (Arc<Vec<u8>>, usize)>,
    versions: usize,
    /// Each download that was asked for.
    pub(crate) gets: Vec<(String, Range<u64>)>,
    pub(crate) lists: usize,
    pub(crate) open: usize,
    pub(crate) most_open: usize,
    pub(crate) latency: Duration,
    /// Bytes for each millisecond. Zero is no limit.
    pub(crate) speed: u64,
    pub(crate) failure: Option<StoreErrorKind>,
    /// The ending of the keys that the failure is for.
    pub(crate) failing: &'static str,
}

struct Open<'a>(&'a Bucket);

impl Bucket {
    /// With `segments` as `orders-0`.
    pub(crate) fn with(uploader: Uploader, segments: &[Segment]) -> Arc<Self> {
        let bucket = Arc::new(Self::default());
        bucket.upload(uploader, &orders(), segments, 0);
        bucket
    }

    pub(crate) fn upload(
        &self,
        uploader: Uploader,
        partition: &TopicPartition,
        segments: &[Segment],
        attempt: u8,
    ) {
        let mut state = self.state();
        for (key, bytes) in segments.iter().flat_map(|it| uploader.objects(partition, it, attempt))
        {
            state.versions += 1;
            let version = state.versions;
            state.objects.insert(key, (Arc::new(bytes), version));
        }
    }

    /// Removes the objects of the segment at `base` whose keys end with `ending`.
    pub(crate) fn remove(&self, base: i64, ending: &str) {
        let base = format!("/{base:020}");
        self.state().objects.retain(|key, _| !(key.contains(&base) && key.ends_with(ending)));
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The lengths of the downloads from objects whose keys end with `ending`.
    pub(crate) fn ranges(&self, ending: &str) -> Vec<usize> {
        let state = self.state();
        let gets = state.gets.iter().filter(|(key, _)| key.ends_with(ending));
        gets.map(|(_, range)| (range.end - range.start) as usize).collect()
    }

    pub(crate) fn downloaded(&self, ending: &str) -> usize {
        self.ranges(ending).iter().sum()
    }

    pub(crate) fn stored(&self, ending: &str) -> usize {
        let state = self.state();
        let objects = state.objects.iter().filter(|(key, _)| key.ends_with(ending));
        objects.map(|(_, (bytes, _))| bytes.len()).sum()
    }

    pub(crate) async fn open_in(self: &Arc<Self>, settings: Settings, memory: usize) -> Archive {
        Archive::from_store(self.clone(), settings, budget(memory)).await.unwrap()
    }

    pub(crate) async fn open(self: &Arc<Self>, settings: Settings) -> Archive {
        self.open_in(settings, Memory::DEFAULT_LIMIT).await
    }

    pub(crate) async fn cursor(self: &Arc<Self>, settings: Settings) -> Cursor {
        self.open(settings).await.cursor(&orders()).await.unwrap()
    }

    async fn connect(&self) -> Open<'_> {
        let latency = {
            let mut state = self.state();
            state.open += 1;
            state.most_open = state.most_open.max(state.open);
            state.latency
        };
        let open = Open(self);
        if !latency.is_zero() {
            tokio::time::sleep(latency).await;
        }
        open
    }
}

impl Store for Bucket {
    fn root(&self) -> &str {
        "memory://"
    }

    fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page> {
        Box::pin(async move {
            let _open = self.connect().await;
            let mut state = self.state();
            state.lists += 1;
            let from = state.objects.range(query.prefix.to_owned()..);
            let objects = from.take_while(|(key, _)| key.starts_with(query.prefix));
            Ok(query.select(objects.map(|(key, (bytes, version))| {
                Object::new(key, bytes.len() as u64).with_version(version.to_string())
            })))
        })
    }

    fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()> {
        Box::pin(async move {
            self.state().gets.push((object.key.clone(), range.clone()));
            let _open = self.connect().await;
            let (found, failure, speed) = {
                let state = self.state();
                let failure = state.failure.filter(|_| object.key.ends_with(state.failing));
                (state.objects.get(&object.key).cloned(), failure, state.speed)
            };
            if let Some(millis) = (range.end - range.start).checked_div(speed) {
                let _line = self.line.lock().await;
                tokio::time::sleep(Duration::from_millis(millis)).await;
            }
            match (failure, found) {
                (Some(kind), _) => Err(StoreError::new(kind, "scripted")),
                (None, None) => Err(StoreError::new(StoreErrorKind::NotFound, "no such key")),
                (None, Some((_, version))) if object.version != Some(version.to_string()) => {
                    Err(StoreError::new(StoreErrorKind::Changed, "another version"))
                }
                (None, Some((bytes, _))) => sink(&bytes[range.start as usize..range.end as usize]),
            }
        })
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.state().open -= 1;
    }
}

//! Calls to a store, with one limit, a watch for stalls, retries and resuming.

use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};

use crate::store::{Object, Page, Query, Sink, Store, StoreError, StoreErrorKind};
use crate::{Error, ErrorKind};

/// A request fails once a whole period of this length has brought no byte.
const STALL: Duration = Duration::from_secs(20);
/// Failures in a row without a byte between them. The pauses add up to about 10 s.
const ATTEMPTS: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A store that has never answered is more likely mistyped than busy.
const FIRST_CONTACT_ATTEMPTS: u32 = 3;
const FIRST_CONTACT_TIME: Duration = Duration::from_secs(3);
/// A hundred million keys on S3. It ends a listing that a faulty server would never end.
const MAX_PAGES: usize = 100_000;

#[derive(Debug, Clone)]
pub(super) struct Client(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    store: Arc<dyn Store>,
    /// Tokio's semaphore serves its waiters in order.
    turns: Semaphore,
    has_answered: AtomicBool,
}

impl Client {
    pub(super) fn new(store: Arc<dyn Store>, max_requests: usize) -> Self {
        let turns = Semaphore::new(max_requests.min(Semaphore::MAX_PERMITS));
        Self(Arc::new(Shared { store, turns, has_answered: AtomicBool::new(false) }))
    }

    pub(super) fn root(&self) -> &str {
        self.0.store.root()
    }

    pub(super) fn prefix(&self) -> &str {
        self.0.store.prefix()
    }

    pub(super) fn address(&self, key: &str) -> String {
        format!("{}{key}", self.root())
    }

    /// All pages as one, sorted and without repeats.
    pub(super) async fn list(&self, prefix: &str, recursive: bool) -> Result<Page, Error> {
        let mut all = Page::default();
        for _ in 0..MAX_PAGES {
            let page = self.page(prefix, recursive, all.next.as_deref()).await?;
            all.objects.extend(page.objects);
            all.folders.extend(page.folders);
            all.next = page.next;
            if all.next.is_none() {
                all.objects.sort_by(|a, b| a.key.cmp(&b.key));
                all.objects.dedup_by(|a, b| a.key == b.key);
                all.folders.sort_unstable();
                all.folders.dedup();
                return Ok(all);
            }
        }
        Err(self.endless(prefix))
    }

    pub(super) async fn page(
        &self,
        prefix: &str,
        recursive: bool,
        page: Option<&str>,
    ) -> Result<Page, Error> {
        let mut retry = Retry::new(self);
        let query = Query { prefix, recursive, page };
        let mut found = loop {
            let list = async { self.0.store.list(query).await };
            match self.attempt(&AtomicU64::new(0), list).await {
                Ok(found) => break found,
                Err(error) => retry.pause(error, prefix, ErrorKind::NotFound).await?,
            }
        };
        if page.is_some() && found.next.as_deref() == page {
            return Err(self.endless(prefix));
        }
        // Some servers list a folder as its own child.
        found.folders.retain(|folder| folder.len() > prefix.len() && folder.starts_with(prefix));
        Ok(found)
    }

    pub(super) async fn read(
        &self,
        object: &Object,
        at: u64,
        into: &mut [u8],
    ) -> Result<(), Error> {
        let range = at..at + into.len() as u64;
        let mut filled = 0;
        let mut copy = |bytes: &[u8]| {
            into[filled..][..bytes.len()].copy_from_slice(bytes);
            filled += bytes.len();
            Ok(())
        };
        self.download(object, range, &mut copy).await
    }

    /// Passes each byte of `range` to `sink` once, and no others.
    pub(super) async fn download(
        &self,
        object: &Object,
        range: Range<u64>,
        sink: Sink<'_>,
    ) -> Result<(), Error> {
        let mut retry = Retry::new(self);
        let next = AtomicU64::new(range.start);
        let mut counted = |bytes: &[u8]| {
            if bytes.len() as u64 > range.end - next.load(Relaxed) {
                let message = "the store sent more bytes than were asked for";
                return Err(StoreError::new(StoreErrorKind::Other, message));
            }
            sink(bytes)?;
            next.fetch_add(bytes.len() as u64, Relaxed);
            Ok(())
        };
        while let start = next.load(Relaxed)
            && start < range.end
        {
            let get = async { self.0.store.get(object, start..range.end, &mut counted).await };
            let result = self.attempt(&next, get).await;
            let (is_whole, has_moved) =
                (next.load(Relaxed) == range.end, next.load(Relaxed) > start);
            let error = match result {
                Ok(()) => StoreError::new(StoreErrorKind::Transient, "the download ended early"),
                Err(error) => error,
            };
            if error.kind() == StoreErrorKind::Transient && is_whole {
                break;
            }
            if has_moved {
                retry = Retry::new(self);
            }
            retry.pause(error, &object.key, ErrorKind::Vanished).await?;
        }
        Ok(())
    }

    /// Waits for a turn, however long, and only then starts the call and its clock.
    async fn attempt<T>(
        &self,
        progress: &AtomicU64,
        call: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let _turn = self.0.turns.acquire().await;
        let mut reply = pin!(call);
        loop {
            let before = progress.load(Relaxed);
            match timeout(STALL, &mut reply).await {
                Ok(result) => return result.inspect(|_| self.0.has_answered.store(true, Relaxed)),
                Err(_) if progress.load(Relaxed) != before => {}
                Err(_) => {
                    let message = format!("nothing arrived for {} s", STALL.as_secs());
                    return Err(StoreError::new(StoreErrorKind::Transient, message));
                }
            }
        }
    }

    fn endless(&self, prefix: &str) -> Error {
        let message = format!("{}: the store's listing does not end", self.address(prefix));
        Error::new(ErrorKind::Unavailable, message)
    }
}

/// The failures of one request so far.
struct Retry<'a> {
    client: &'a Client,
    failures: u32,
    start: Instant,
}

impl<'a> Retry<'a> {
    fn new(client: &'a Client) -> Self {
        Self { client, failures: 0, start: Instant::now() }
    }

    /// Waits before the next attempt, without holding a turn, or gives up.
    async fn pause(&mut self, error: StoreError, key: &str, gone: ErrorKind) -> Result<(), Error> {
        self.failures += 1;
        let kind = match error.kind() {
            StoreErrorKind::Transient if !self.is_spent() => {
                let pause = FIRST_PAUSE * (1 << (self.failures - 1));
                sleep(pause.mul_f32(0.5 + fastrand::f32() / 2.0)).await;
                return Ok(());
            }
            StoreErrorKind::Transient => ErrorKind::Unavailable,
            StoreErrorKind::NotFound => gone,
            StoreErrorKind::Changed => ErrorKind::Changed,
            StoreErrorKind::Denied => ErrorKind::Denied,
            StoreErrorKind::Settings => ErrorKind::Settings,
            StoreErrorKind::Other => ErrorKind::Io,
        };
        Err(Error::new(kind, format_args!("{}: {error}", self.client.address(key))))
    }

    fn is_spent(&self) -> bool {
        if self.client.0.has_answered.load(Relaxed) {
            self.failures >= ATTEMPTS
        } else {
            self.failures >= FIRST_CONTACT_ATTEMPTS || self.start.elapsed() >= FIRST_CONTACT_TIME
        }
    }
}

//! A store in memory, with scripted faults, for tests on a fake clock.

use std::collections::{BTreeMap, VecDeque};
use std::future::pending;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::time::sleep;

use crate::store::{Object, Page, Query, Reply, Sink, Store, StoreError, StoreErrorKind};

#[derive(Debug, Clone, Default)]
pub(super) struct Fake {
    prefix: String,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
pub(super) struct State {
    objects: BTreeMap<String, (Arc<[u8]>, u32)>,
    uploads: u32,
    /// One for each of the next calls.
    pub(super) faults: VecDeque<Fault>,
    /// The length of each piece of a body, and the wait before it.
    pub(super) pace: Option<(usize, Duration)>,
    pub(super) page_len: Option<usize>,
    /// For each of the next recursive listings, the ends of the keys that it misses.
    pub(super) missed: VecDeque<Vec<String>>,
    pub(super) gets: Vec<(String, Range<u64>)>,
    pub(super) lists: usize,
    pub(super) listed: usize,
    pub(super) busy: usize,
    pub(super) peak: usize,
}

/// What follows so many bytes of a body.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    Fail(usize, StoreErrorKind),
    Stall(usize),
    End(usize),
    Surplus,
    SamePage,
}

struct Busy<'a>(&'a Fake);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.state().busy -= 1;
    }
}

impl Fake {
    /// The same objects, from another address.
    pub(super) fn at(&self, prefix: &str) -> Self {
        Self { prefix: prefix.to_owned(), state: self.state.clone() }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub(super) fn put(&self, key: impl Into<String>, bytes: impl AsRef<[u8]>) {
        let state = &mut *self.state();
        state.uploads += 1;
        state.objects.insert(key.into(), (bytes.as_ref().into(), state.uploads));
    }

    /// Puts `<stem>.<extension>` for each extension, holding its own key.
    pub(super) fn touch(&self, stem: &str, extensions: &[&str]) {
        for key in extensions.iter().map(|extension| format!("{stem}.{extension}")) {
            self.put(&key, &key);
        }
    }

    pub(super) fn remove(&self, start: &str) {
        self.state().objects.retain(|key, _| !key.starts_with(start));
    }

    fn begin(&self) -> (Busy<'_>, Option<Fault>) {
        let state = &mut *self.state();
        state.busy += 1;
        state.peak = state.peak.max(state.busy);
        (Busy(self), state.faults.pop_front())
    }

    /// Lists in falling order, with the last entry of a page again on the next.
    fn page(&self, query: Query<'_>) -> Page {
        let state = &mut *self.state();
        let missed = query.recursive.then(|| state.missed.pop_front()).flatten();
        let is_seen = |key: &str| !missed.iter().flatten().any(|end| key.ends_with(end));
        let seen = state.objects.iter().filter(|(key, _)| is_seen(key));
        let all = query.select(seen.map(|(key, (bytes, version))| {
            Object::new(key, bytes.len() as u64).with_version(version.to_string())
        }));
        let entries = all.objects.into_iter().map(Ok).chain(all.folders.into_iter().map(Err));
        let start = query.page.map_or(0, |page| page.parse().unwrap());
        let (mut entries, len) = (entries.rev().skip(start), state.page_len.unwrap_or(1000));
        let mut page = Page::default();
        for entry in entries.by_ref().take(len) {
            state.listed += 1;
            entry.map_or_else(|it| page.folders.push(it), |it| page.objects.push(it));
        }
        page.next = entries.next().map(|_| (start + len - 1).to_string());
        page
    }
}

impl Store for Fake {
    fn root(&self) -> &str {
        "fake://"
    }

    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page> {
        let (busy, fault) = self.begin();
        self.state().lists += 1;
        Box::pin(async move {
            let _busy = busy;
            match fault {
                Some(Fault::SamePage) => Ok(Page { next: Some("0".into()), ..Page::default() }),
                fault => finish(fault).await.map(|()| self.page(query)),
            }
        })
    }

    fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()> {
        let (busy, fault) = self.begin();
        self.state().gets.push((object.key.clone(), range.clone()));
        Box::pin(async move {
            let _busy = busy;
            let found = self.state().objects.get(&object.key).cloned();
            let (bytes, version) =
                found.ok_or(StoreError::new(StoreErrorKind::NotFound, "gone"))?;
            if object.version != Some(version.to_string()) {
                return Err(StoreError::changed());
            }
            let mut bytes = &bytes[range.start as usize..range.end as usize];
            if let Some(Fault::Fail(len, _) | Fault::Stall(len) | Fault::End(len)) = fault {
                bytes = &bytes[..len];
            }
            let (len, wait) = self.state().pace.unwrap_or((usize::MAX, Duration::ZERO));
            for piece in bytes.chunks(len) {
                if !wait.is_zero() {
                    sleep(wait).await;
                }
                sink(piece)?;
            }
            if let Some(Fault::Surplus) = fault {
                sink(b"!")?;
            }
            finish(fault).await
        })
    }
}

async fn finish(fault: Option<Fault>) -> Result<(), StoreError> {
    match fault {
        Some(Fault::Fail(_, kind)) => Err(StoreError::new(kind, "scripted")),
        Some(Fault::Stall(_)) => pending().await,
        _ => Ok(()),
    }
}

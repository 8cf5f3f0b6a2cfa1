//! Any objects under any keys, in a store in memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use klamm_segment::Archive;
use klamm_segment::store::{Object, Page, Query, Reply, Sink, Store};
use tokio::runtime::Builder;
use tokio::time::timeout;

use super::files::files;
use super::reading::Plan;

pub(super) fn check(mut data: &[u8]) {
    let Some(plan) = Plan::take(&mut data) else { return };
    let (store, decoder) = (Arc::new(InMemory(files(data))), plan.decoder());
    let budget = decoder.memory().budget().clone();
    let read = async {
        plan.check(&Archive::from_store(store, plan.settings(), decoder).await.ok()?).await
    };
    // With the clock paused, a hang runs into the timeout at once.
    let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async { timeout(Duration::from_secs(86_400), read).await }).unwrap();
    drop(runtime);
    assert_eq!(budget.stats().in_use, 0);
}

#[derive(Debug)]
struct InMemory(BTreeMap<String, Vec<u8>>);

impl Store for InMemory {
    fn root(&self) -> &str {
        "memory://"
    }

    fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page> {
        let objects = self.0.iter().map(|(key, bytes)| Object::new(key, bytes.len() as u64));
        Box::pin(async move { Ok(query.select(objects)) })
    }

    /// It panics on a range that is empty or not in the object, as the trait promises that none is.
    fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()> {
        assert!(!range.is_empty());
        let bytes = &self.0[&object.key][range.start as usize..range.end as usize];
        Box::pin(async move { bytes.chunks(37).try_for_each(sink) })
    }
}

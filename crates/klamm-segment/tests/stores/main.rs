//! The stores that come with the crate, through the `Store` trait.

mod contract;
mod folder;
#[cfg(feature = "s3")]
mod s3;
#[cfg(feature = "s3")]
mod settings;
#[cfg(feature = "s3")]
mod tls;

use std::fs;
use std::ops::Range;

use klamm_segment::store::{Object, Page, Query, Store, StoreError, StoreErrorKind};
use tempfile::TempDir;

const KEYS: [&str; 5] = ["a/t-1/x", "a/t-1/y", "a/t-10/z", "a/t.txt", "a/u +%é&/x"];

/// A folder in which each of [`KEYS`] holds its own name.
fn tree() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for key in KEYS {
        let path = root.path().join(key);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, key).unwrap();
    }
    root
}

/// The key of `name` in the store's own folder.
fn key(store: &dyn Store, name: &str) -> String {
    format!("{}/{name}", store.prefix()).trim_start_matches('/').to_owned()
}

async fn list(store: &dyn Store, prefix: &str, recursive: bool) -> Result<Page, StoreError> {
    let (prefix, mut all) = (key(store, prefix), Page::default());
    loop {
        let mut query = Query::default();
        (query.prefix, query.recursive, query.page) = (&prefix, recursive, all.next.as_deref());
        let page = store.list(query).await?;
        all.objects.extend(page.objects);
        all.folders.extend(page.folders);
        all.next = page.next;
        if all.next.is_none() {
            return Ok(all);
        }
    }
}

async fn find(store: &dyn Store, name: &str) -> Object {
    list(store, name, false).await.unwrap().objects.remove(0)
}

async fn get(store: &dyn Store, object: &Object, range: Range<u64>) -> Result<Vec<u8>, StoreError> {
    let mut all = Vec::new();
    let mut sink = |bytes: &[u8]| {
        all.extend_from_slice(bytes);
        Ok(())
    };
    store.get(object, range, &mut sink).await.map(|()| all)
}

#[track_caller]
fn assert_fails<T>(result: Result<T, StoreError>, kind: StoreErrorKind, words: &str) {
    let Err(error) = result else { panic!("no error, where {kind:?} {words:?} was due") };
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(message.contains(words) && !message.contains('\n'), "{words:?} in {message}");
}

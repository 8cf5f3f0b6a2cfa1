//! Where tiered segments are kept: a bucket, a folder, or a store of your own.

mod error;
mod folder;
#[cfg(feature = "s3")]
pub(crate) mod s3;

use std::fmt::Debug;
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;

pub use error::{StoreError, StoreErrorKind};
pub use folder::Folder;
#[cfg(feature = "s3")]
pub use s3::{S3, S3Builder};

/// Objects that can be listed and read by range. A key is a path with `/` between its folders.
///
/// A call makes one attempt, over at most one connection, and stops when its future is dropped.
/// The reader adds the rest: the limit on concurrent calls, timeouts, retries and resuming.
///
/// ```
/// use std::collections::BTreeMap;
/// use std::ops::Range;
///
/// use klamm_segment::store::{Object, Page, Query, Reply, Sink, Store, StoreError, StoreErrorKind};
///
/// #[derive(Debug)]
/// struct InMemory(BTreeMap<String, Vec<u8>>);
///
/// impl Store for InMemory {
///     fn root(&self) -> &str {
///         "memory://"
///     }
///
///     fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page> {
///         let objects = self.0.iter().map(|(key, bytes)| Object::new(key, bytes.len() as u64));
///         Box::pin(async move { Ok(query.select(objects)) })
///     }
///
///     fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()> {
///         Box::pin(async move {
///             let gone = || StoreError::new(StoreErrorKind::NotFound, "there is no such key");
///             let cut = || StoreError::new(StoreErrorKind::Changed, "it has shrunk");
///             let bytes = self.0.get(&object.key).ok_or_else(gone)?;
///             sink(bytes.get(range.start as usize..range.end as usize).ok_or_else(cut)?)
///         })
///     }
/// }
/// ```
pub trait Store: Debug + Send + Sync + 'static {
    /// What turns a key into an address for messages, such as `s3://bucket/`.
    fn root(&self) -> &str;

    /// The folder in which to look for segments, or the key prefix that Aiven's plugin was given.
    fn prefix(&self) -> &str {
        ""
    }

    /// One page of the keys that start with `query.prefix`, in any order. No match is no error.
    fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page>;

    /// Passes the bytes of `range` to `sink`, in order and as they arrive.
    ///
    /// `object` is from a listing, and `range` is a part of it that is not empty. An object that
    /// has another version by now must fail with [`StoreErrorKind::Changed`].
    fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()>;
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn root(&self) -> &str {
        S::root(self)
    }

    fn prefix(&self) -> &str {
        S::prefix(self)
    }

    fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page> {
        S::list(self, query)
    }

    fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()> {
        S::get(self, object, range, sink)
    }
}

/// The future that a [`Store`] answers with.
pub type Reply<'a, T> = Pin<Box<dyn Future<Output = Result<T, StoreError>> + Send + 'a>>;

/// Takes the next bytes of a download without waiting. Its error ends the download.
pub type Sink<'a> = &'a mut (dyn FnMut(&[u8]) -> Result<(), StoreError> + Send);

/// What to list. The default asks for the first page of the top folder.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Query<'a> {
    /// The start of the keys. It may end in the middle of a name.
    pub prefix: &'a str,
    /// Whether to list all that is below. If not, a key with a further `/` gives only its folder.
    pub recursive: bool,
    /// The [`Page::next`] of the page before.
    pub page: Option<&'a str>,
}

impl Query<'_> {
    /// The whole answer, for a store that has all its objects at hand.
    pub fn select(&self, objects: impl IntoIterator<Item = Object>) -> Page {
        let mut page = Page::default();
        for object in objects {
            let Some(rest) = object.key.strip_prefix(self.prefix) else { continue };
            match rest.split_once('/') {
                Some((name, _)) if !self.recursive => {
                    page.folders.push(format!("{}{name}/", self.prefix));
                }
                _ => page.objects.push(object),
            }
        }
        page.folders.sort_unstable();
        page.folders.dedup();
        page
    }
}

/// A part of a listing. Start from the default, which is empty, and fill it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// The objects.
    pub objects: Vec<Object>,
    /// The folders, each as a whole key that ends with `/`. A recursive listing has none.
    pub folders: Vec<String>,
    /// What to ask for next, unless this is the last page.
    pub next: Option<String>,
}

/// An object as it was listed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object {
    /// Its whole key.
    pub key: String,
    /// Its length in bytes.
    pub size: u64,
    /// A text that changes whenever its bytes do, such as an ETag.
    pub version: Option<String>,
}

impl Object {
    /// An object without a version.
    pub fn new(key: impl Into<String>, size: u64) -> Self {
        Self { key: key.into(), size, version: None }
    }

    /// Sets the version, which keeps a reader from joining the bytes of two uploads.
    #[must_use]
    pub fn with_version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), ..self }
    }
}

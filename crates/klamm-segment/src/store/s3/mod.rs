//! Amazon S3 and compatible servers.

mod builder;
mod connection;
pub(crate) mod fault;
mod tls;
mod transport;

use std::fmt;
use std::ops::Range;

use futures_util::TryStreamExt;
use http::HeaderValue;
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};

pub use self::builder::S3Builder;
use super::{Object, Page, Query, Reply, Sink, Store, StoreError, StoreErrorKind};

/// A prefix in a bucket of Amazon S3 or a compatible server.
///
/// It needs the rights `s3:ListBucket` and `s3:GetObject`. It opens a connection only when all
/// that it has are busy, and connects directly: `HTTPS_PROXY` is not read.
///
/// ```
/// use klamm_segment::store::{S3, Store};
///
/// let store = S3::builder("s3://tier/kafka")
///     .endpoint("http://127.0.0.1:9000")
///     .credentials("key id", "secret")
///     .build()?;
/// assert_eq!((store.root(), store.prefix()), ("s3://tier/", "kafka"));
/// # Ok::<(), klamm_segment::Error>(())
/// ```
#[derive(Clone)]
pub struct S3 {
    client: AmazonS3,
    root: String,
    prefix: String,
    /// Whether the credentials come from a service of the platform.
    has_role: bool,
}

impl S3 {
    /// Starts on the store at `url`, which is `s3://bucket` or `s3://bucket/prefix`.
    pub fn builder(url: impl Into<String>) -> S3Builder {
        S3Builder::new(url.into())
    }

    /// Renews a role's credentials ahead of a request, so that a failure is not blamed on the object.
    async fn authorize(&self) -> Result<(), StoreError> {
        if self.has_role {
            self.client.credentials().get_credential().await.map_err(fault::no_role)?;
        }
        Ok(())
    }
}

impl Store for S3 {
    fn root(&self) -> &str {
        &self.root
    }

    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn list<'a>(&'a self, query: Query<'a>) -> Reply<'a, Page> {
        Box::pin(async move {
            self.authorize().await?;
            let options = PaginatedListOptions {
                delimiter: (!query.recursive).then_some("/".into()),
                page_token: query.page.map(str::to_owned),
                ..PaginatedListOptions::default()
            };
            let prefix = Some(query.prefix).filter(|prefix| !prefix.is_empty());
            let page = self.client.list_paginated(prefix, options).await.map_err(fault::explain)?;
            let objects = page.result.objects.into_iter().map(|object| Object {
                key: object.location.into(),
                size: object.size,
                version: object.e_tag.filter(|tag| !tag.is_empty()),
            });
            let folders = page.result.common_prefixes.iter().map(|folder| format!("{folder}/"));
            let next = page.page_token.filter(|token| !token.is_empty());
            Ok(Page { objects: objects.collect(), folders: folders.collect(), next })
        })
    }

    fn get<'a>(&'a self, object: &'a Object, range: Range<u64>, sink: Sink<'a>) -> Reply<'a, ()> {
        Box::pin(async move {
            self.authorize().await?;
            let path = Path::parse(&object.key)
                .map_err(|error| StoreError::new(StoreErrorKind::Other, error))?;
            let options = GetOptions {
                range: Some(range.into()),
                if_match: object.version.clone().filter(|tag| HeaderValue::from_str(tag).is_ok()),
                ..GetOptions::default()
            };
            let reply = self.client.get_opts(&path, options).await.map_err(fault::explain)?;

            // Not every server heeds If-Match.
            let tags = object.version.as_ref().zip(reply.meta.e_tag.as_ref());
            let is_same = tags.is_none_or(|(a, b)| a.trim_matches('"') == b.trim_matches('"'));
            if !is_same || reply.meta.size != object.size {
                return Err(StoreError::changed());
            }
            let mut body = reply.into_stream();
            while let Some(bytes) = body.try_next().await.map_err(fault::explain)? {
                sink(&bytes)?;
            }
            Ok(())
        })
    }
}

impl fmt::Debug for S3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "S3({}{})", self.root, self.prefix)
    }
}

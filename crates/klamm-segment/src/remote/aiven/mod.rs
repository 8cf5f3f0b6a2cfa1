//! Aiven's layout: a manifest, one object for all indexes, and a log in chunks.

#[cfg(feature = "zstd")]
mod chunks;
#[cfg(feature = "zstd")]
mod inflate;
mod manifest;
mod topics;

use klamm_pool::BufferPool;
use klamm_wire::Offset;
use tokio::sync::OnceCell;

use self::manifest::{Contents, Manifest};
pub(super) use self::topics::{Topics, homes};
use super::client::Client;
use super::{Details, Part};
use crate::store::Object;
use crate::{Error, ErrorKind};

/// A manifest has about 1 KiB, and up to 4 bytes more for each chunk.
const MAX_MANIFEST_LEN: u64 = 4 << 20;

/// The three objects of one copy of a segment.
#[derive(Debug)]
pub(super) struct Upload {
    base: Offset,
    log: Object,
    indexes: Object,
    manifest: Object,
    parsed: OnceCell<Box<Manifest>>,
}

impl Upload {
    pub(super) fn new(base: Offset, log: Object, indexes: Object, manifest: Object) -> Self {
        Self { base, log, indexes, manifest, parsed: OnceCell::new() }
    }

    pub(super) async fn describe(&self, client: &Client) -> Result<Details, Error> {
        Ok(self.contents(client).await?.details)
    }

    /// The caller has checked the range against the details.
    #[cfg_attr(not(feature = "zstd"), expect(unused_variables))]
    pub(super) async fn read(
        &self,
        client: &Client,
        scratch: &BufferPool,
        part: Part,
        at: u64,
        into: &mut [u8],
    ) -> Result<(), Error> {
        let contents = self.contents(client).await?;
        if part != Part::Log {
            return client.read(&self.indexes, contents.positions[part as usize] + at, into).await;
        }
        #[cfg(feature = "zstd")]
        if let Some(chunks) = &contents.chunks {
            return inflate::read(client, scratch, &self.log, chunks, at, into).await;
        }
        client.read(&self.log, at, into).await
    }

    async fn contents(&self, client: &Client) -> Result<&Contents, Error> {
        self.manifest(client).await?.contents.as_ref().map_err(|(kind, problem)| {
            Error::new(*kind, format_args!("{}: {problem}", client.address(&self.manifest.key)))
        })
    }

    async fn manifest(&self, client: &Client) -> Result<&Manifest, Error> {
        let fetch = || async {
            let len = self.manifest.size;
            if len > MAX_MANIFEST_LEN {
                let problem = format!("{len} bytes are too many for a manifest");
                return Ok(Box::new(Manifest::refused(ErrorKind::BadData, problem)));
            }
            let mut json = vec![0; len as usize];
            client.read(&self.manifest, 0, &mut json).await?;
            Ok(Box::new(Manifest::parse(&json, self)))
        };
        self.parsed.get_or_try_init(fetch).await.map(Box::as_ref)
    }
}

impl PartialEq for Upload {
    fn eq(&self, other: &Self) -> bool {
        (&self.log, &self.indexes, &self.manifest) == (&other.log, &other.indexes, &other.manifest)
    }
}

impl Eq for Upload {}

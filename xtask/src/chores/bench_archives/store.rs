//! MinIO, started and filled only as far as the chosen parts need.

use anyhow::Result;
use xtask::lab::Minio;

use super::data::Set;

#[derive(Default)]
pub(super) struct Store {
    minio: Option<Minio>,
    uploaded: Vec<&'static str>,
}

impl Store {
    /// The server, with `set` under its name.
    pub(super) fn with(&mut self, set: &Set) -> Result<&Minio> {
        let minio = self.minio.take().map_or_else(Minio::start, Ok)?;
        if !self.uploaded.contains(&set.name) {
            minio.upload(&set.folder, set.name)?;
            self.uploaded.push(set.name);
        }
        Ok(self.minio.insert(minio))
    }

    pub(super) fn stop(&mut self) {
        *self = Self::default();
    }
}

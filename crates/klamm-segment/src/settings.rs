//! How an archive is read.

use crate::{Error, ErrorKind, IsolationLevel, Layout};

/// The settings of an [`Archive`](crate::Archive).
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Settings {
    pub(crate) isolation_level: IsolationLevel,
    pub(crate) layout: Option<Layout>,
    pub(crate) max_requests: usize,
    pub(crate) max_range_bytes: usize,
    pub(crate) max_batch_bytes: usize,
    pub(crate) compacted: bool,
}

impl Settings {
    /// The default for [`max_requests`](Self::max_requests), 8.
    pub const DEFAULT_MAX_REQUESTS: usize = 8;
    /// The default for [`max_range_bytes`](Self::max_range_bytes), 4 MiB.
    pub const DEFAULT_MAX_RANGE_BYTES: usize = 4 << 20;
    /// The default for [`max_batch_bytes`](Self::max_batch_bytes), 128 MiB.
    pub const DEFAULT_MAX_BATCH_BYTES: usize = 128 << 20;
    /// More connections than this help no store, and may exhaust the descriptors.
    const MOST_REQUESTS: usize = 4096;

    /// The defaults.
    pub fn new() -> Self {
        Self {
            isolation_level: IsolationLevel::default(),
            layout: None,
            max_requests: Self::DEFAULT_MAX_REQUESTS,
            max_range_bytes: Self::DEFAULT_MAX_RANGE_BYTES,
            max_batch_bytes: Self::DEFAULT_MAX_BATCH_BYTES,
            compacted: false,
        }
    }

    /// Java's `isolation.level`. The default is `ReadUncommitted`, as there.
    pub fn isolation_level(self, isolation_level: IsolationLevel) -> Self {
        Self { isolation_level, ..self }
    }

    /// Reads the folder or bucket in this layout. By default the layout is detected.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// How many requests to a store, or reads of a cold disk, all cursors may have going together.
    pub fn max_requests(self, max_requests: usize) -> Self {
        Self { max_requests, ..self }
    }

    /// The most to read at once. A larger batch, or chunk of Aiven's, is still read whole.
    pub fn max_range_bytes(self, max_range_bytes: usize) -> Self {
        Self { max_range_bytes, ..self }
    }

    /// The largest batch to read, as stored. One that the budget cannot hold overdraws it.
    pub fn max_batch_bytes(self, max_batch_bytes: usize) -> Self {
        Self { max_batch_bytes, ..self }
    }

    /// Declares the topics compacted, so that offsets missing between two segments are no error.
    ///
    /// Without it they are a [`Gap`](ErrorKind::Gap), unless the cleaner's checkpoint or holes
    /// inside the segments show compaction.
    pub fn compacted(self, compacted: bool) -> Self {
        Self { compacted, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let fail = |message| Err(Error::new(ErrorKind::Settings, message));
        if !(1..=Self::MOST_REQUESTS).contains(&self.max_requests) {
            let (most, given) = (Self::MOST_REQUESTS, self.max_requests);
            return fail(format!("the limit on requests must be from 1 to {most}, not {given}"));
        }
        if self.max_range_bytes == 0 || self.max_batch_bytes == 0 {
            return fail("the limits on ranges and batches must be at least 1 byte".into());
        }
        Ok(())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new()
    }
}

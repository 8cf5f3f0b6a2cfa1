//! Walking a partition's batches in order, by their headers. Records are the decoder's business.

mod order;
mod pass;
mod seam;
mod track;

use std::sync::Arc;

use klamm_chunk::RecordSet;
use klamm_records::{Batches, RawBatch};
use klamm_wire::Offset;

pub(crate) use self::order::Order;
pub(crate) use self::seam::{end_of, holder};
pub(crate) use self::track::{Found, Track};
use crate::frame;
use crate::read::Run;
use crate::source::Access;

/// Batches that are in order, and whose offsets their neighbours bear out.
#[derive(Debug)]
pub(crate) struct Span {
    /// The path or address of their log.
    pub(crate) name: Arc<str>,
    pub(crate) run: Run,
    /// The offset after the last of them.
    pub(crate) end: Offset,
}

/// Where a batch was seen, which spares asking the index. It is checked before it is trusted.
#[derive(Debug, Clone)]
pub(crate) struct Bookmark {
    name: Arc<str>,
    byte: u64,
    stored: Offset,
}

impl Span {
    /// Each batch, with its place in the run.
    pub(crate) fn batches(&self) -> impl Iterator<Item = (usize, RawBatch<'_>)> {
        let batches = Batches::new(&self.run.bytes()[..self.run.len()]).map_while(Result::ok);
        batches
            .scan(0, |at, batch| Some((std::mem::replace(at, *at + batch.as_bytes().len()), batch)))
    }

    /// The records from `from` on of `batch`, which lies at `at` in the run.
    pub(crate) fn set_of(
        &self,
        access: &Access,
        at: usize,
        batch: &RawBatch<'_>,
        from: Offset,
    ) -> RecordSet {
        let bytes = self.run.bytes().slice(at..at + batch.as_bytes().len());
        let set = RecordSet::new(access.partition.clone(), bytes, from);
        set.origin(self.name.clone(), self.run.byte + at as u64)
    }

    /// Marks the batch at `at` in the run.
    pub(crate) fn bookmark(&self, at: usize) -> Option<Bookmark> {
        let stored = frame::stored_offset(&self.run.bytes()[at..])?;
        Some(Bookmark { name: self.name.clone(), byte: self.run.byte + at as u64, stored })
    }
}

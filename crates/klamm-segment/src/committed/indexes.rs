//! The outcomes of transactions by the files that a broker uploads with each segment.
//!
//! A segment's snapshot shows the transactions that are open at its end. Any other has its marker
//! in the segment, and is aborted if the segment's transaction index lists it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use klamm_wire::{Offset, ProducerId};

use super::ledger::Outcome;
use crate::epochs::Epochs;
use crate::index::{self, Aborted, Entry};
use crate::remote::Part;
use crate::segment::Segment;
use crate::source::Access;
use crate::{Error, walk};

/// They are kept outside the budget. This is 30,000 aborted transactions or 22,000 producers.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// What is known of segments that follow each other without a hole.
#[derive(Debug, Default)]
pub(super) struct Indexes {
    chain: VecDeque<Facts>,
    /// Where the chain could not be extended, so that asking again is no use.
    broken_at: Option<Offset>,
}

#[derive(Debug)]
struct Facts {
    offsets: Range<Offset>,
    /// By producer and marker.
    aborted: Vec<Aborted>,
    /// By producer.
    open_at_end: Vec<(ProducerId, Offset)>,
}

/// What came of asking for one more segment.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Extended {
    Yes,
    /// The store has no more.
    AtEnd,
    /// The files are missing, implausible or of a log that was cut, so only the markers can tell.
    No,
}

impl Indexes {
    pub(super) fn is_empty(&self) -> bool {
        self.chain.is_empty()
    }

    pub(super) fn end(&self) -> Option<Offset> {
        self.chain.back().map(|last| last.offsets.end)
    }

    /// The outcome of the transaction that `producer` has a record of at `offset`.
    pub(super) fn outcome(&self, producer: ProducerId, offset: Offset) -> Option<Outcome> {
        self.chain.front().filter(|first| first.offsets.start <= offset)?;
        let mut from_offset = self.chain.iter().filter(|facts| facts.offsets.end > offset);
        from_offset.find_map(|facts| facts.outcome(producer, offset))
    }

    /// Loads the next segment that can tell of the transaction at `offset`, which is the oldest.
    pub(super) async fn extend(
        &mut self,
        access: &Access,
        offset: Offset,
    ) -> Result<Extended, Error> {
        while self.chain.front().is_some_and(|facts| facts.offsets.end <= offset) {
            self.chain.pop_front();
        }
        let from = self.end().unwrap_or(offset);
        let usable =
            access.listed().filter(|it| it.is_broker_upload && self.broken_at != Some(from));
        let Some(catalog) = usable else { return Ok(Extended::No) };
        let facts = match Self::after(access, catalog, from).await {
            Ok(Err(Extended::AtEnd)) | Err(_) => {
                Self::after(access, access.list().await?, from).await
            }
            facts => facts,
        };
        match facts {
            Ok(Ok(facts)) => self.chain.push_back(facts),
            Ok(Err(Extended::AtEnd)) => return Ok(Extended::AtEnd),
            Err(error) if error.is_retriable() => return Err(error),
            // A scan meets the same trouble, and reports it in its place.
            _ => {
                self.broken_at = Some(from);
                return Ok(Extended::No);
            }
        }
        Ok(Extended::Yes)
    }

    async fn after(
        access: &Access,
        catalog: Arc<crate::catalog::Catalog>,
        from: Offset,
    ) -> Result<Result<Facts, Extended>, Error> {
        loop {
            let Some(segment) = walk::holder(access, &catalog, from).await? else {
                let at_end = catalog.next_base(from).is_none();
                return Ok(Err(if at_end { Extended::AtEnd } else { Extended::No }));
            };
            match walk::end_of(access, &catalog, &segment).await? {
                // Now that its end is known, it is not chosen again.
                Ok(end) if end <= from => {}
                Ok(end) => {
                    let epochs = Epochs::of(&catalog, &access.source).await?;
                    if !epochs.vouch_for(&segment, &access.source).await? {
                        return Ok(Err(Extended::No));
                    }
                    let facts = access.source.look_up(Facts::load(segment, end)).await?;
                    return Ok(facts.ok_or(Extended::No));
                }
                Err(_) => return Ok(Err(Extended::No)),
            }
        }
    }
}

impl Facts {
    async fn load(segment: Arc<Segment>, end: Offset) -> Result<Option<Self>, Error> {
        let snapshot = segment.read_small(Part::Snapshot, MAX_FILE_BYTES).await?;
        let Some(mut open_at_end) = snapshot.as_deref().and_then(index::open_transactions) else {
            return Ok(None);
        };
        let index = match segment.part_len(Part::TxnIndex).await? {
            Some(_) => segment.read_small(Part::TxnIndex, MAX_FILE_BYTES).await?,
            None => Some(Vec::new()),
        };
        let offsets = segment.base..end;
        let parse = |entry: &[u8]| {
            let whole =
                Aborted::parse(entry, offsets.start).filter(|_| entry.len() == Aborted::LEN);
            whole.filter(|aborted| offsets.contains(&aborted.marker))
        };
        let aborted: Option<Vec<_>> =
            index.and_then(|it| it.chunks(Aborted::LEN).map(parse).collect());
        let Some(mut aborted) = aborted.filter(|it| it.is_sorted_by(|a, b| b.follows(a))) else {
            return Ok(None);
        };
        aborted.sort_unstable_by_key(|it| (it.producer, it.marker));
        open_at_end.sort_unstable();
        Ok(Some(Self { offsets, aborted, open_at_end }))
    }

    fn outcome(&self, producer: ProducerId, offset: Offset) -> Option<Outcome> {
        let next = self.aborted.partition_point(|it| (it.producer, it.marker) < (producer, offset));
        if self.aborted.get(next).is_some_and(|it| it.producer == producer && it.first <= offset) {
            return Some(Outcome::Aborted);
        }
        let open = self.open_at_end.binary_search_by_key(&producer, |(id, _)| *id).ok();
        open.is_none_or(|index| self.open_at_end[index].1 > offset).then_some(Outcome::Committed)
    }
}

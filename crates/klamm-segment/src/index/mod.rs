//! Searching a segment's indexes, a block at a time.
//!
//! They have no checksum. One that is missing or implausible gives no answer, which means a scan.

mod entry;

use std::sync::Arc;

use klamm_wire::Offset;

pub(crate) use self::entry::{Aborted, Entry, OffsetEntry, TimeEntry, open_transactions};
use crate::Error;
use crate::remote::Part;
use crate::segment::Segment;

/// The index of a full segment of 16 KiB batches has 32 such blocks, of which a search reads 6.
const BLOCK_ENTRIES: u64 = 2048;

/// The entries round the place where a search ended, the nearest first.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Around<E> {
    pub(crate) before: [Option<E>; 2],
    pub(crate) after: [Option<E>; 2],
    /// Whether the file ends with the entries before, without any filling.
    pub(crate) at_end: bool,
}

/// Searches the offset index for the first entry that is not `before`. It is a lookup.
pub(crate) async fn offsets(
    segment: Arc<Segment>,
    before: impl Fn(&OffsetEntry) -> bool,
) -> Result<Around<OffsetEntry>, Error> {
    search(&segment, Part::OffsetIndex, before).await
}

/// An offset before which all of the segment is earlier than `millis`, or `None` if all of it is.
/// It is a lookup.
pub(crate) async fn start_for_time(
    segment: Arc<Segment>,
    millis: i64,
) -> Result<Option<Offset>, Error> {
    let latest = segment.load_details().await?.and_then(|details| details.max_timestamp);
    if latest.is_some_and(|latest| latest < millis) {
        return Ok(None);
    }
    let around = search(&segment, Part::TimeIndex, |it: &TimeEntry| it.millis < millis).await?;
    let inside = |entry: &TimeEntry| segment.ceiling().is_none_or(|end| entry.offset < end);
    Ok(match around.before[0].filter(inside) {
        // Closing a segment adds an entry for its latest time.
        Some(_) if around.at_end && !segment.is_active() && latest.is_none() => None,
        Some(entry) => Some(entry.offset),
        None => Some(segment.base),
    })
}

async fn search<E: Entry>(
    segment: &Segment,
    part: Part,
    before: impl Fn(&E) -> bool,
) -> Result<Around<E>, Error> {
    let len = segment.part_len(part).await?.filter(|len| len % E::LEN as u64 == 0);
    let count = len.unwrap_or(0) / E::LEN as u64;
    let mut blocks = Blocks { segment, part, count, cached: Vec::new(), plausible: true };
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        match blocks.entry(middle).await? {
            Some(entry) if before(&entry) => low = middle + 1,
            _ => high = middle,
        }
    }
    let mut near = [None; 4];
    for (entry, index) in near.iter_mut().zip(low..) {
        if let Some(index) = index.checked_sub(2) {
            *entry = blocks.entry(index).await?;
        }
    }
    let [second, first, next, last] = if blocks.plausible { near } else { [None; 4] };
    Ok(Around { before: [first, second], after: [next, last], at_end: low == count })
}

struct Blocks<'a, E> {
    segment: &'a Segment,
    part: Part,
    count: u64,
    /// The last two, since a search that ends near their border goes to and fro.
    cached: Vec<(u64, Vec<E>)>,
    plausible: bool,
}

impl<E: Entry> Blocks<'_, E> {
    async fn entry(&mut self, index: u64) -> Result<Option<E>, Error> {
        if index >= self.count || !self.plausible {
            return Ok(None);
        }
        let first = index / BLOCK_ENTRIES * BLOCK_ENTRIES;
        if self.cached.iter().all(|(start, _)| *start != first) {
            let entries = self.load(first).await?;
            self.cached.insert(0, (first, entries));
            self.cached.truncate(2);
        }
        let block = self.cached.iter().find(|(start, _)| *start == first);
        Ok(block.and_then(|(_, entries)| entries.get((index - first) as usize).copied()))
    }

    async fn load(&mut self, first: u64) -> Result<Vec<E>, Error> {
        let len = (self.count - first).min(BLOCK_ENTRIES) as usize * E::LEN;
        let bytes = self.segment.read_part(self.part, first * E::LEN as u64, len).await?;
        let parse = |entry| E::parse(entry, self.segment.base);
        let entries: Vec<_> =
            bytes.iter().flat_map(|it| it.chunks(E::LEN)).map_while(parse).collect();
        self.plausible &= bytes.is_some() && entries.is_sorted_by(|a, b| b.follows(a));
        Ok(entries)
    }
}

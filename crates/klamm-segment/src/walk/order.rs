//! Whether a batch's header can be believed.
//!
//! The CRC leaves out a batch's offset, and the decoder sees neither the batches that a seek passes
//! over nor the neighbours of a set. Damage there would skip or renumber records.

use klamm_records::{Magic, RawBatch};
use klamm_wire::Offset;

use crate::frame::{self, Flaw};

/// A transaction's marker has 78 bytes.
const MARKER_LEN: usize = 128;

/// The state of the checks along one segment.
#[derive(Debug)]
pub(crate) struct Order {
    /// The offset after the last good batch.
    pub(crate) floor: Offset,
    /// No batch that follows a hole may reach this offset.
    pub(crate) ceiling: Option<Offset>,
    /// The same for the last batch alone, which has no other to run into.
    pub(crate) last_ceiling: Option<Offset>,
    pub(crate) check_crcs: bool,
    /// Whether markers decide which records before them are returned.
    pub(crate) check_markers: bool,
    /// Whether a batch has shown that the cleaner was here.
    pub(crate) compacted: bool,
}

impl Order {
    /// The offset that the entry in `rest` starts with, if it can be one.
    #[inline]
    pub(crate) fn following(rest: &[u8]) -> Option<Offset> {
        frame::stored_offset(rest).filter(|offset| offset.0 > 0)
    }

    /// Checks `batch`, and moves past it. Offsets below `wanted` never reach the decoder.
    #[inline]
    pub(crate) fn accept(
        &mut self,
        batch: &RawBatch<'_>,
        following: Option<Offset>,
        wanted: Offset,
    ) -> Result<(), Flaw> {
        let (base, next) = (batch.base_offset(), batch.next_offset());
        if base != Some(self.floor) || following != Some(next) || next <= self.floor {
            self.check_unusual(batch, following, wanted)?;
        }
        // A marker whose control bit is damaged looks like data, so the length has to tell.
        if self.check_markers && (batch.is_control() || batch.as_bytes().len() <= MARKER_LEN) {
            self.verify(batch)?.control_type()?;
        }
        let count = batch.record_count().map(i64::from);
        self.compacted |=
            base.is_some_and(|base| base > self.floor || count < Some(next.0 - base.0));
        self.floor = next;
        Ok(())
    }

    fn check_unusual(
        &self,
        batch: &RawBatch<'_>,
        following: Option<Offset>,
        wanted: Offset,
    ) -> Result<(), Flaw> {
        let (base, next) = (batch.base_offset(), batch.next_offset());
        let collides = following.is_some_and(|following| following < next);
        // The CRC does cover where a batch ends, counted from its start.
        let unconfirmed = collides || next <= wanted.max(self.floor);
        // The last batch may also be half written, and its magic still 0.
        if (unconfirmed && batch.magic() == Magic::V2) || following.is_none() {
            self.verify(batch)?;
        }
        let stored = base.unwrap_or(batch.last_offset());
        let skips = base != Some(self.floor);
        let misplaced = match base {
            Some(_) => skips && collides,
            // Only the decoder can see where a wrapper starts, unless it is to be passed over.
            None => collides && following.is_some_and(|it| self.floor < it && it <= wanted),
        };
        let last_ceiling = self.last_ceiling.filter(|_| following.is_none() && base.is_some());
        let too_far = skips && self.ceiling.or(last_ceiling).is_some_and(|it| next > it);
        // The walk would go on in another segment, and never meet the batches that this one hides.
        let hides = |ceiling| next > ceiling || (next == ceiling && collides && following > base);
        let overruns = self.ceiling.is_some_and(|ceiling| self.floor < ceiling && hides(ceiling));
        match stored < self.floor || next == Offset(i64::MAX) || misplaced || too_far || overruns {
            true => Err(Flaw::OutOfOrder(stored)),
            false => Ok(()),
        }
    }

    pub(crate) fn verify<'a>(
        &self,
        batch: &RawBatch<'a>,
    ) -> Result<klamm_records::Batch<'a>, Flaw> {
        Ok(if self.check_crcs { batch.verify() } else { batch.trust() }?)
    }
}

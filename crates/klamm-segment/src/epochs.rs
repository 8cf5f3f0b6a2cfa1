//! A partition's leader epochs, which tell the true log from one that an unclean election cut off.

use std::sync::Arc;

use klamm_records::RawBatch;
use klamm_wire::{LeaderEpoch, Offset};

use crate::Error;
use crate::ErrorKind::{BadData, Changed, Encrypted, Layout, NotFound, TooLarge, Vanished};
use crate::catalog::Catalog;
use crate::remote::Part;
use crate::segment::Segment;
use crate::source::Source;

/// Room for 40,000 elections.
const MAX_CHECKPOINT_BYTES: u64 = 1 << 20;
/// The newest leader's copy is almost always the last, but its base may be a little lower.
const COPIES_ASKED: usize = 2;

/// Each epoch with its first offset, both rising.
#[derive(Debug, Clone, Default)]
pub(crate) struct Epochs(Arc<[(LeaderEpoch, Offset)]>);

impl Epochs {
    /// The history that goes furthest among those stored with a store's last copies.
    pub(crate) async fn of(catalog: &Catalog, source: &Source) -> Result<Self, Error> {
        let mut best = Self::default();
        if !catalog.is_broker_upload || catalog.segments.len() < 2 {
            return Ok(best);
        }
        for segment in catalog.segments.iter().rev().take(COPIES_ASKED) {
            let epochs = Self::stored_with(segment, source).await?;
            if epochs.0.last() > best.0.last() {
                best = epochs;
            }
        }
        Ok(best)
    }

    /// Whether the true log has other records at the batch's offsets.
    #[inline]
    pub(crate) fn disown(&self, batch: &RawBatch<'_>) -> bool {
        !self.0.is_empty() && self.contradict(batch.leader_epoch(), batch.last_offset())
    }

    /// Whether a copy whose end is known ends in the true log, which its other files then describe.
    pub(crate) async fn vouch_for(
        &self,
        segment: &Arc<Segment>,
        source: &Source,
    ) -> Result<bool, Error> {
        // Without a manifest, the walk that found its end has met its last batch.
        let Some(end) = segment.ceiling().filter(|_| !self.0.is_empty()) else {
            return Ok(!segment.is_disowned());
        };
        let (own, last) = (Self::stored_with(segment, source).await?, Offset(end.0 - 1));
        Ok(!segment.is_disowned() && !self.contradict(own.at(last), last))
    }

    /// A leader that came back after a later one has lost that one's epoch, so a higher one counts too.
    #[inline]
    fn contradict(&self, epoch: Option<LeaderEpoch>, offset: Offset) -> bool {
        let newest = self.0.last().map(|(epoch, _)| *epoch);
        epoch
            .zip(self.at(offset))
            .is_some_and(|(epoch, truth)| epoch != truth && Some(epoch) <= newest)
    }

    #[inline]
    fn at(&self, offset: Offset) -> Option<LeaderEpoch> {
        let begun = self.0.partition_point(|(_, start)| *start <= offset);
        self.0[..begun].last().map(|(epoch, _)| *epoch)
    }

    async fn stored_with(segment: &Arc<Segment>, source: &Source) -> Result<Self, Error> {
        match segment.epochs.get() {
            Some(epochs) => Ok(epochs.clone()),
            None => source.look_up(Self::load(segment.clone())).await,
        }
    }

    async fn load(segment: Arc<Segment>) -> Result<Self, Error> {
        let text = match segment.read_small(Part::LeaderEpochs, MAX_CHECKPOINT_BYTES).await {
            // A bad last copy must not keep the others from being read.
            Err(error)
                if matches!(
                    error.kind(),
                    BadData | TooLarge | Encrypted | NotFound | Vanished | Changed | Layout
                ) =>
            {
                None
            }
            // Without the history, records that an election took back would be read.
            read => read?,
        };
        let epochs = text.and_then(|text| Self::parse(str::from_utf8(&text).ok()?));
        Ok(segment.epochs.get_or_init(|| epochs.unwrap_or_default()).clone())
    }

    fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let count: usize = (lines.next()? == "0").then(|| lines.next()?.parse().ok())??;
        let entry = |line: &str| {
            let (epoch, start) = line.split_once(' ')?;
            Some((LeaderEpoch(epoch.parse().ok()?), Offset(start.parse().ok()?)))
        };
        let entries: Arc<[_]> = lines.map(entry).collect::<Option<_>>()?;
        let rising = entries.is_sorted_by(|a, b| a.0 < b.0 && a.1 <= b.1);
        (rising && entries.len() == count).then_some(Self(entries))
    }
}

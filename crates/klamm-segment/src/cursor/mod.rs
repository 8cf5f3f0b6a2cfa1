//! Reading one partition.

mod engine;
mod stop;

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;

use klamm_chunk::{Chunk, RecordSet, TopicPartition};
use klamm_wire::{Offset, ProducerId};
use tokio_util::sync::ReusableBoxFuture;

use self::engine::{Engine, Set, Yield};
pub use self::stop::{StopReason, Stopped};
use crate::Error;
use crate::committed::Testimony;
use crate::room::Usage;
use crate::source::Access;

/// A place in one partition of an [`Archive`](crate::Archive), with what was read ahead of it.
///
/// It waits in line while the budget is full. A call that is cancelled goes on in the next one, and
/// until then, or until a seek, keeps the one buffer that it may be filling. Apart from that, a
/// cursor that is not polled holds no connection, and no memory that another cursor needs.
///
/// After an error it stays where it is. Call again to retry, or seek to [`Error::skip_to`].
pub struct Cursor {
    access: Access,
    until: Option<Offset>,
    doubts_from: Option<Offset>,
    /// The end of the last set that the engine gave.
    reached: Offset,
    /// `None` while `step` has it.
    engine: Option<Box<Engine>>,
    /// It outlives a cancelled call, so that polls shorter than a round trip still get somewhere.
    step: ReusableBoxFuture<'static, Stepped>,
    /// The set that `next` is partway through.
    current: Option<Set>,
    stop: Option<Stopped>,
    counted: Arc<()>,
}

type Stepped = (Box<Engine>, Offset, Result<Yield, Error>);

impl Cursor {
    pub(crate) fn new(access: Access, offset: Offset) -> Self {
        Self {
            engine: Some(Box::new(Engine::new(&access, offset, None))),
            step: ReusableBoxFuture::new(step(None, Usage::HandOn)),
            counted: access.source.cursors.clone(),
            access,
            until: None,
            doubts_from: None,
            reached: offset,
            current: None,
            stop: None,
        }
    }

    /// The partition.
    pub fn partition(&self) -> &TopicPartition {
        &self.access.partition
    }

    /// The first offset that has not been accounted for by a chunk or a set.
    pub fn position(&self) -> Offset {
        self.current.as_ref().map_or(self.reached, |set| set.records.position())
    }

    /// Why the last call gave `None`, if it did.
    pub fn stop(&self) -> Option<Stopped> {
        self.stop
    }

    /// Goes to the record at or after `offset`, in a new generation. It cancels the requests in
    /// flight and gives back all memory.
    pub fn seek(&mut self, offset: Offset) {
        self.step.set(step(None, Usage::HandOn));
        let engine = self.engine.insert(Box::new(Engine::new(&self.access, offset, self.until)));
        engine.doubt_holes_from(self.doubts_from);
        (self.reached, self.current, self.stop) = (offset, None, None);
    }

    /// Stops before the record at `until`, and downloads little past it. It implies a seek to the
    /// position.
    pub fn set_until(&mut self, until: Option<Offset>) {
        self.until = until;
        self.seek(self.position());
    }

    /// Makes every hole between segments from `offset` on a [`Gap`](crate::ErrorKind::Gap), unless a
    /// cleaner's checkpoint covers it. In a compacted topic a lost upload looks like any other hole,
    /// and only a broker that still has those offsets can tell.
    #[doc(hidden)]
    pub fn doubt_holes_from(&mut self, offset: Option<Offset>) {
        self.doubts_from = offset;
        match &mut self.engine {
            Some(engine) => engine.doubt_holes_from(offset),
            None => self.seek(self.position()),
        }
    }

    /// If a transaction has held the cursor up, the offset up to which the archive shows it open:
    /// the archive's end, or the start of a gap.
    #[doc(hidden)]
    pub fn undecided_at(&self) -> Option<Offset> {
        self.engine.as_ref()?.undecided_at()
    }

    /// Tells the cursor what a broker knows, for use where the archive ends or has a gap. Every
    /// transaction that is open at `end`, which is [`undecided_at`](Self::undecided_at) or before it,
    /// has ended since: those in `aborted`, each a producer and a first offset, by an abort, and the
    /// others by a commit. It holds until the next seek.
    #[doc(hidden)]
    pub fn assume_outcomes(&mut self, end: Offset, aborted: Vec<(ProducerId, Offset)>) {
        if let Some(engine) = &mut self.engine {
            engine.assume_outcomes(Testimony { end, aborted });
        }
    }

    /// The next records, checked and inflated.
    ///
    /// `None` means that there are no more for now, and [`stop`](Self::stop) says why. A later call
    /// lists the segments again, so polling follows a live folder or store.
    ///
    /// Cancel safe: the position moves past records only as they are returned.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        loop {
            if self.current.is_none() {
                self.current = self.advance(Usage::Keep).await?;
            }
            let Some(set) = &mut self.current else { return Ok(None) };
            match self.access.source.decoder.next_chunk(&mut set.records).await {
                Ok(None) => self.current = None,
                decoded => {
                    self.keep_current();
                    return Ok(decoded?);
                }
            }
        }
    }

    /// The next batches, for the caller to decode with the archive's decoder when and where it
    /// likes. The set ends at what is then the [`position`](Self::position).
    ///
    /// It holds whole batches, mostly 1 MiB or less, and knows its aborted transactions and its
    /// origin. It may turn out to have no records. Otherwise this is like [`next`](Self::next).
    pub async fn next_set(&mut self) -> Result<Option<RecordSet>, Error> {
        let set = match self.current.take() {
            Some(set) => Some(set),
            None => self.advance(Usage::HandOn).await?,
        };
        Ok(set.map(|set| set.records))
    }

    async fn advance(&mut self, usage: Usage) -> Result<Option<Set>, Error> {
        if let Some(engine) = self.engine.take() {
            self.step.set(step(Some(engine), usage));
        }
        self.stop = None;
        // A cancelled call must not hold up the line for memory. The next poll joins it again.
        let _turn = self.access.source.room.turn(self.access.ticket);
        let (engine, reached, stepped) = poll_fn(|cx| self.step.poll(cx)).await;
        (self.engine, self.reached) = (Some(engine), reached);
        Ok(match stepped? {
            Yield::Set(set) => Some(set),
            Yield::Stop(stop) => {
                self.stop = Some(stop);
                None
            }
        })
    }

    /// Keeps the rest of the current set for the next call, or leaves it to be read again.
    fn keep_current(&mut self) {
        let Some(mut set) = self.current.take().filter(|set| set.records.position() < set.end)
        else {
            return;
        };
        // An archive's only cursor can block no other, so it needs no claim.
        if Arc::strong_count(&self.counted) == 2 || set.span.run.keep(&self.access.source.room) {
            return self.current = Some(set);
        }
        let decoded = set.span.run.bytes().len() - set.records.undecoded().len();
        self.reached = set.records.position();
        if let Some(engine) = &mut self.engine {
            engine.rewind(self.reached, set.span.bookmark(decoded));
        }
    }
}

/// Without an engine it is a placeholder of the same size, which keeps the allocation.
async fn step(engine: Option<Box<Engine>>, usage: Usage) -> Stepped {
    let Some(mut engine) = engine else { return std::future::pending().await };
    let (reached, stepped) = engine.step(usage).await;
    (engine, reached, stepped)
}

impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor")
            .field("partition", self.partition())
            .field("position", &self.position())
            .field("until", &self.until)
            .finish_non_exhaustive()
    }
}

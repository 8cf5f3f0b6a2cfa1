//! One walk through one segment, from some offset on.

use std::sync::Arc;

use klamm_records::RawBatch;
use klamm_wire::Offset;

use super::order::Order;
use super::{Bookmark, Span};
use crate::epochs::Epochs;
use crate::frame::{self, Flaw};
use crate::read::{Horizon, Read, Reader, Run};
use crate::room::Usage;
use crate::segment::Segment;
use crate::source::Access;
use crate::{Error, IsolationLevel, index};

#[derive(Debug)]
pub(super) struct Pass {
    access: Access,
    pub(super) segment: Arc<Segment>,
    pub(super) reader: Reader,
    pub(super) order: Order,
    pub(super) limits: Limits,
    /// The last good batch. Before the first read, where to try to start.
    pub(super) bookmark: Option<Bookmark>,
    located: bool,
    /// What comes after the span that was last returned.
    halt: Option<Halt>,
}

/// What ends a pass before its segment ends.
#[derive(Debug, Default)]
pub(super) struct Limits {
    pub(super) high_watermark: Option<Offset>,
    /// Where the next segment starts.
    pub(super) next_base: Option<Offset>,
    pub(super) epochs: Epochs,
}

#[derive(Debug)]
pub(super) enum Step {
    Span(Span),
    /// Another copy has to go on from here.
    Done,
    HighWatermark,
    /// The active segment ends in a batch that may still be being written.
    CutOff,
}

#[derive(Debug)]
enum Halt {
    End,
    NextBase,
    HighWatermark,
    Flaw { flaw: Flaw, byte: u64, following: Option<Offset>, last: bool },
}

impl Pass {
    pub(super) async fn open(
        access: &Access,
        segment: Arc<Segment>,
        horizon: Horizon,
        earlier: Option<Reader>,
    ) -> Result<Self, Error> {
        let reader = Reader::open(earlier, access, &segment, horizon).await?;
        let source = &access.source;
        let order = Order {
            floor: segment.base,
            ceiling: segment.ceiling(),
            last_ceiling: None,
            check_crcs: source.decoder.checks_crcs(),
            check_markers: source.settings.isolation_level == IsolationLevel::ReadCommitted,
            compacted: false,
        };
        let (access, limits) = (access.clone(), Limits::default());
        Ok(Self {
            access,
            segment,
            reader,
            order,
            limits,
            bookmark: None,
            located: false,
            halt: None,
        })
    }

    /// The next batches that reach past `wanted`. After anything but a span, the pass is over.
    pub(super) async fn next(&mut self, wanted: Offset, usage: Usage) -> Result<Step, Error> {
        loop {
            if let Some(halt) = self.halt.take().or_else(|| self.limit()) {
                return self.conclude(halt, wanted).await;
            }
            let read = match std::mem::replace(&mut self.located, true) {
                true => self.reader.read(usage).await?,
                false => self.locate(wanted, usage).await?,
            };
            match read {
                Read::Run(run) => match self.walk(run, wanted) {
                    Some(span) => return Ok(Step::Span(span)),
                    None => continue,
                },
                Read::End => self.halt = Some(Halt::End),
                Read::Broken(flaw) => {
                    let last = flaw.may_be_unwritten();
                    let byte = self.reader.byte();
                    self.halt = Some(Halt::Flaw { flaw, byte, following: None, last });
                }
            }
        }
    }

    fn limit(&self) -> Option<Halt> {
        if self.reader.is_at_end() { Some(Halt::End) } else { self.offset_limit() }
    }

    #[inline]
    fn offset_limit(&self) -> Option<Halt> {
        let reached = |limit: Option<Offset>| limit.is_some_and(|it| self.order.floor >= it);
        if reached(self.limits.high_watermark) {
            return Some(Halt::HighWatermark);
        }
        reached(self.limits.next_base).then_some(Halt::NextBase)
    }

    /// The first read, from as near before `wanted` as is sure to miss nothing.
    async fn locate(&mut self, wanted: Offset, usage: Usage) -> Result<Read, Error> {
        let mark = self.bookmark.take().filter(|mark| mark.name == self.segment.name);
        if let Some(mark) = mark {
            let is_marked = |stored, _: &RawBatch<'_>, _| stored == mark.stored;
            if let Some(run) = self.try_start(mark.byte, usage, is_marked).await? {
                return Ok(Read::Run(run));
            }
        }
        let base = self.segment.base;
        if wanted > base {
            let search = index::offsets(self.segment.clone(), move |it| it.offset <= wanted);
            let [nearest, second] = self.access.source.look_up(search).await?.before;
            // The nearest may lead to wanted records, so something has to bear their offsets out.
            // It may also lead to a wrapper, which does not show where it starts.
            for entry in [nearest, second].into_iter().flatten() {
                let fits = |stored, first: &RawBatch<'_>, following: Option<Offset>| {
                    let borne_out = following == Some(first.next_offset())
                        || first.last_offset() == entry.offset
                        || (Some(entry) == second && first.next_offset() <= wanted);
                    (base..=wanted).contains(&stored) && borne_out
                };
                if let Some(run) = self.try_start(entry.byte, usage, fits).await? {
                    return Ok(Read::Run(run));
                }
            }
        }
        self.reader.seek(0);
        self.reader.read(usage).await
    }

    /// Reads from `byte`, if a sound batch starts there that `fits`, given its stored offset and
    /// that of the entry after it.
    async fn try_start(
        &mut self,
        byte: u64,
        usage: Usage,
        fits: impl Fn(Offset, &RawBatch<'_>, Option<Offset>) -> bool,
    ) -> Result<Option<Run>, Error> {
        self.reader.seek(byte);
        let Read::Run(run) = self.reader.read(usage).await? else { return Ok(None) };
        let Ok(Some(first)) = RawBatch::parse(run.bytes()) else { return Ok(None) };
        let following = Order::following(&run.bytes()[first.as_bytes().len()..]);
        let stored = first.base_offset().unwrap_or(first.last_offset());
        if !fits(stored, &first, following) || first.verify().is_err() {
            return Ok(None);
        }
        self.order.floor = stored;
        Ok(Some(run))
    }

    /// The part of `run` that is wanted, up to anything that halts the pass.
    fn walk(&mut self, run: Run, wanted: Offset) -> Option<Span> {
        let bytes: &[u8] = run.bytes();
        let (mut at, mut first, mut last) = (0, None, None);
        while at < run.len() && self.halt.is_none() {
            let len = frame::entry_len(&bytes[at..]);
            let after = &bytes[at + len..];
            let following = Order::following(after);
            match self.step(&bytes[at..at + len], following, wanted) {
                Ok(None) => {
                    last = Some(at);
                    first = first.or(last.filter(|_| self.order.floor > wanted));
                    at += len;
                }
                Ok(halt) => self.halt = halt,
                // A seek has given up on it.
                Err(_) if following.is_some_and(|it| self.order.floor < it && it <= wanted) => {
                    self.order.floor = following.unwrap_or(wanted);
                    at += len;
                }
                Err(flaw) => {
                    let last = frame::stored_offset(after) == Some(Offset(0));
                    let byte = run.byte + at as u64;
                    self.halt = Some(Halt::Flaw { flaw, byte, following, last });
                }
            }
        }
        let mut span = Span { name: self.segment.name.clone(), run, end: self.order.floor };
        self.bookmark = last.and_then(|last| span.bookmark(last)).or(self.bookmark.take());
        span.run = span.run.part(first?, at);
        Some(span)
    }

    #[inline]
    fn step(
        &mut self,
        entry: &[u8],
        following: Option<Offset>,
        wanted: Offset,
    ) -> Result<Option<Halt>, Flaw> {
        if let Some(halt) = self.offset_limit() {
            return Ok(Some(halt));
        }
        let batch = RawBatch::parse(entry)?.ok_or(Flaw::Torn(entry.len() as u64))?;
        if self.limits.epochs.disown(&batch) {
            self.segment.disown();
            return Ok(Some(Halt::End));
        }
        if self.limits.high_watermark.is_some_and(|limit| batch.next_offset() > limit) {
            // The high watermark lies between batches, so this one may only claim to pass it.
            self.order.verify(&batch)?;
            let skips = batch.base_offset().is_some_and(|base| base > self.order.floor);
            return match skips && self.segment.is_active() {
                true => Err(Flaw::OutOfOrder(batch.base_offset().unwrap_or_default())),
                false => Ok(Some(Halt::HighWatermark)),
            };
        }
        self.order.accept(&batch, following, wanted).map(|()| None)
    }

    async fn conclude(&mut self, halt: Halt, wanted: Offset) -> Result<Step, Error> {
        let (flaw, byte, following, last) = match halt {
            Halt::End => {
                self.segment.ends_at(self.order.floor);
                return Ok(Step::Done);
            }
            Halt::NextBase => return Ok(Step::Done),
            Halt::HighWatermark => return Ok(Step::HighWatermark),
            Halt::Flaw { flaw, byte, following, last } => (flaw, byte, following, last),
        };
        let before = move |it: &index::OffsetEntry| it.byte <= byte || it.offset <= wanted;
        let search = index::offsets(self.segment.clone(), before);
        let indexed = self.access.source.look_up(search).await?.after[0].map(|it| it.offset);
        // What the index or the high watermark counts was written in full.
        if last && self.segment.is_active() && indexed.or(self.limits.high_watermark).is_none() {
            self.segment.ends_at(self.order.floor);
            return Ok(if flaw == Flaw::Zeros { Step::Done } else { Step::CutOff });
        }
        let ends = [following, indexed, self.limits.next_base, self.limits.high_watermark];
        let error = flaw.at(&self.segment.name, byte);
        Err(match ends.into_iter().flatten().filter(|end| *end > wanted).min() {
            Some(end) => error.skipping_to(end),
            None => error,
        })
    }
}

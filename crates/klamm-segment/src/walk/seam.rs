//! Between segments: which copy goes on from an offset, and what a hole before the next one means.

use std::ops::Range;
use std::sync::Arc;

use klamm_wire::Offset;

use super::Span;
use super::pass::{Limits, Pass, Step};
use crate::catalog::{self, Catalog};
use crate::epochs::Epochs;
use crate::read::Horizon;
use crate::room::Usage;
use crate::segment::Segment;
use crate::source::Access;
use crate::{Error, ErrorKind};

/// Replicas roll at different offsets, so a copy with a lower base may reach further than the ones
/// after it. This many are tried before a hole is believed,
const OVERLAPS_AT_HOLE: usize = 64;
/// and this many at the end, which is asked about far more often and loses nothing.
const OVERLAPS_AT_END: usize = 2;
/// The oldest records of a segment are the likeliest to have been compacted away.
const SAMPLE_BYTES: u64 = 1 << 20;

/// The copy to read `offset` from, unless all that start before it are known to end before it.
pub(crate) async fn holder(
    access: &Access,
    catalog: &Arc<Catalog>,
    offset: Offset,
) -> Result<Option<Arc<Segment>>, Error> {
    let up_to = catalog.up_to(offset);
    let Some(nearest) = up_to.last() else { return Ok(None) };
    let copies = catalog.with_base(nearest.base);
    let (mut readable, mut failure) = (Vec::new(), None);
    for copy in copies {
        match copy.describe(&access.source).await {
            Ok(()) => readable.extend(Some(copy).filter(|it| !it.is_known_to_end_by(offset))),
            // Another upload of it may be sound.
            Err(error) if error.kind() == ErrorKind::BadData => failure = Some(error),
            Err(error) => return Err(error),
        }
    }
    if let Some(copy) = catalog::longest(readable) {
        return Ok(Some(copy.clone()));
    }
    let next_base = catalog.next_base(offset);
    if let Some(error) = failure.filter(|_| copies.iter().all(|it| it.details().is_none())) {
        return Err(match next_base {
            Some(next) => error.skipping_to(next),
            None => error,
        });
    }
    let tried = match next_base {
        _ if access.source.is_disk() => 0,
        Some(_) => OVERLAPS_AT_HOLE,
        None => OVERLAPS_AT_END,
    };
    for copy in up_to.iter().rev().skip(copies.len()).take(tried) {
        match end_of(access, catalog, copy).await {
            Ok(Ok(end)) if end > offset => return Ok(Some(copy.clone())),
            Err(error) if error.is_retriable() => return Err(error),
            _ => {}
        }
    }
    Ok(None)
}

/// Where a copy ends. If its tail is damaged, the inner error is the first offset that is lost.
pub(crate) async fn end_of(
    access: &Access,
    catalog: &Arc<Catalog>,
    segment: &Arc<Segment>,
) -> Result<Result<Offset, Offset>, Error> {
    segment.describe(&access.source).await?;
    if let Some(end) = segment.end() {
        return Ok(Ok(end));
    }
    let mut pass = open(access, segment).await?;
    let epochs = Epochs::of(catalog, &access.source).await?;
    pass.limits = Limits { high_watermark: catalog.high_watermark, next_base: None, epochs };
    let last = catalog.high_watermark.map_or(i64::MAX, |limit| limit.0 - 1);
    loop {
        match pass.next(Offset(last), Usage::HandOn).await {
            Ok(Step::Span(_)) => {}
            Ok(_) => return Ok(Ok(pass.order.floor)),
            Err(error) if matches!(error.kind(), ErrorKind::BadData | ErrorKind::TooLarge) => {
                return Ok(Err(pass.order.floor));
            }
            Err(error) => return Err(error),
        }
    }
}

/// Passes only if compaction explains why no segment has the offsets in `hole`.
/// `compacted` says whether the batches read so far have shown compaction.
pub(super) async fn explain(
    access: &Access,
    catalog: &Arc<Catalog>,
    hole: Range<Offset>,
    compacted: bool,
) -> Result<(), Error> {
    let (before, after) = (catalog.up_to(hole.start).last(), catalog.after(hole.start).first());
    let from = before.map_or(hole.start, |before| before.base.next().min(hole.start));
    let partial = catalog.unfinished.iter().find(|base| (from..hole.end).contains(base));
    let why = match partial {
        Some(base) => format!("; only some files of segment {base} are there"),
        None if access.source.settings.compacted => return Ok(()),
        None if catalog.is_broker_upload => String::new(),
        None => {
            if catalog.cleaned_to.is_some_and(|cleaned| cleaned >= hole.end) {
                return Ok(());
            }
            let mut compacted = compacted;
            for segment in before.into_iter().chain(after) {
                compacted = compacted || shows_compaction(access, segment).await?;
            }
            if compacted {
                let (partition, from, to) = (&access.partition, hole.start.0, hole.end.0);
                tracing::warn!(%partition, from, to, "taking a hole between segments for compaction");
                return Ok(());
            }
            ", and nothing shows that the topic is compacted".into()
        }
    };
    Err(gap(catalog, hole, &why))
}

pub(super) fn gap(catalog: &Catalog, hole: Range<Offset>, why: &str) -> Error {
    let (first, last) = (hole.start, hole.end.0 - 1);
    let next = catalog.after(hole.start).first().map_or("", |after| &after.name);
    let message = format_args!("offsets {first} to {last} are missing before {next}{why}");
    Error::new(ErrorKind::Gap, message).skipping_to(hole.end)
}

async fn shows_compaction(access: &Access, segment: &Arc<Segment>) -> Result<bool, Error> {
    let mut pass = open(access, segment).await?;
    while !pass.order.compacted && pass.reader.byte() < SAMPLE_BYTES {
        let from = pass.order.floor;
        match pass.next(from, Usage::HandOn).await {
            Ok(Step::Span(span)) => {
                pass.order.compacted |= has_inner_hole(access, &span, from).await
            }
            Err(error) if error.is_retriable() => return Err(error),
            _ => break,
        }
    }
    Ok(pass.order.compacted)
}

/// Whether a legacy wrapper in `span` lacks records, which only inflating it shows.
async fn has_inner_hole(access: &Access, span: &Span, mut from: Offset) -> bool {
    for (at, batch) in span.batches() {
        if batch.base_offset().is_none() {
            let mut set = span.set_of(access, at, &batch, from);
            let Ok(Some(chunk)) = access.source.decoder.next_chunk(&mut set).await else { break };
            if (chunk.len() as i64) < batch.next_offset().0 - from.0 {
                return true;
            }
        }
        from = batch.next_offset();
    }
    false
}

/// A pass that reads ahead into no other segment.
async fn open(access: &Access, segment: &Arc<Segment>) -> Result<Pass, Error> {
    let horizon = Horizon { catalog: Arc::default(), until: None };
    Pass::open(access, segment.clone(), horizon, None).await
}

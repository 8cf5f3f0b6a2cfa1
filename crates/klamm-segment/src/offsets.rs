//! A partition's end, and its offset for a time.

use std::collections::VecDeque;
use std::sync::Arc;

use klamm_wire::Offset;

use crate::catalog::Catalog;
use crate::room::Usage;
use crate::source::Access;
use crate::walk::{self, Found, Span, Track};
use crate::{Error, ErrorKind, index};

/// A copy with a lower base than the last may reach further.
const LAST_COPIES: usize = 3;

pub(crate) async fn end(access: Access, catalog: Arc<Catalog>) -> Result<Offset, Error> {
    let below = catalog.high_watermark.map_or(&catalog.segments[..], |it| catalog.up_to(it));
    let copies = if access.source.is_disk() { 1 } else { LAST_COPIES };
    let mut end = Offset(0);
    for segment in below.iter().rev().take(copies) {
        // Past damage, so that a read up to the end reports it.
        end = end.max(walk::end_of(&access, &catalog, segment).await?.unwrap_or_else(Offset::next));
    }
    Ok(end.max(catalog.first().unwrap_or(end)))
}

pub(crate) async fn for_time(
    access: Access,
    catalog: Arc<Catalog>,
    millis: i64,
) -> Result<Option<Offset>, Error> {
    let Some(first) = catalog.first() else { return Ok(None) };
    // Segments need not be in order of time, so each is asked, several at once.
    let skipped = catalog
        .up_to(first)
        .last()
        .map_or(0, |it| catalog.up_to(first).len() - catalog.with_base(it.base).len());
    let (mut segments, mut asked) = (catalog.segments[skipped..].iter(), VecDeque::new());
    let (source, mut scanned) = (&access.source, first);
    for round in 1.. {
        while asked.len() < source.settings.max_requests.min(round)
            && let Some(segment) = segments.next()
        {
            asked.push_back((
                segment,
                source.look_up(index::start_for_time(segment.clone(), millis)),
            ));
        }
        let Some((segment, start)) = asked.pop_front() else { break };
        let Some(start) = start.await? else { continue };
        let until = catalog.next_base(segment.base.max(start));
        let mut track = Track::new(access.clone(), start.max(scanned), until);
        while until.is_none_or(|until| track.position() < until) {
            let from = track.position();
            let span = match track.next(Usage::HandOn).await {
                Ok(Found::Span(span)) => span,
                Ok(Found::Stop(_)) => return Ok(None),
                // The segment has ended, and the next is asked in its turn.
                Err(error) if error.kind() == ErrorKind::Gap => break,
                Err(error) => return Err(error),
            };
            if let Some(offset) = search(&access, &span, from, millis).await? {
                return Ok(Some(offset));
            }
        }
        scanned = track.position();
    }
    Ok(None)
}

/// The first offset from `from` on with a time of `millis` or later. Markers count, as at a broker.
async fn search(
    access: &Access,
    span: &Span,
    from: Offset,
    millis: i64,
) -> Result<Option<Offset>, Error> {
    for (at, batch) in span.batches() {
        if batch.max_timestamp().millis() < Some(millis) || batch.record_count() == Some(0) {
            continue;
        }
        if batch.is_control() {
            return Ok(Some(batch.last_offset()));
        }
        let mut set = span.set_of(access, at, &batch, from);
        let chunk = access.source.decoder.next_chunk(&mut set).await?;
        let found = chunk.iter().flatten().find(|it| it.timestamp().millis() >= Some(millis));
        if let Some(record) = found {
            return Ok(Some(record.offset()));
        }
    }
    Ok(None)
}

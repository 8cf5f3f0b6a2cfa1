//! One walk through a partition, from segment to segment and from listing to listing.

use std::sync::Arc;

use klamm_wire::{Offset, Uuid};

use super::pass::{Limits, Pass, Step};
use super::{Bookmark, Span, seam};
use crate::catalog::Catalog;
use crate::epochs::Epochs;
use crate::read::{Horizon, Reader};
use crate::room::Usage;
use crate::source::Access;
use crate::{Error, ErrorKind, StopReason};

#[derive(Debug)]
pub(crate) struct Track {
    access: Access,
    until: Option<Offset>,
    /// The offset after the last span.
    next: Offset,
    /// Some listing has shown that the log reaches this far.
    promised: Offset,
    bookmark: Option<Bookmark>,
    catalog: Option<Arc<Catalog>>,
    topic_id: Option<Uuid>,
    pass: Option<Pass>,
    /// Whether a batch has shown that the topic is compacted.
    compacted: bool,
    /// From here on, a hole between segments is a gap even if compaction could explain it.
    pub(crate) doubts_from: Option<Offset>,
}

#[derive(Debug)]
pub(crate) enum Found {
    Span(Span),
    Stop(StopReason),
}

impl Track {
    /// `until` only bounds reading ahead.
    pub(crate) fn new(access: Access, from: Offset, until: Option<Offset>) -> Self {
        let (catalog, bookmark, topic_id, pass) = (access.listed(), None, None, None);
        let (next, compacted, doubts_from) = (from, false, None);
        Self {
            access,
            until,
            next,
            promised: Offset(0),
            bookmark,
            catalog,
            topic_id,
            pass,
            compacted,
            doubts_from,
        }
    }

    /// Another walk through the same listing, with no bound.
    pub(crate) fn fork(&self, from: Offset, bookmark: Option<Bookmark>) -> Self {
        let Self { topic_id, compacted, doubts_from, .. } = *self;
        let (catalog, fresh) = (self.catalog.clone(), Self::new(self.access.clone(), from, None));
        Self { bookmark, catalog, topic_id, compacted, doubts_from, ..fresh }
    }

    pub(crate) fn position(&self) -> Offset {
        self.next
    }

    /// The last batch of the last span.
    pub(crate) fn bookmark(&self) -> Option<Bookmark> {
        self.pass.as_ref().map_or(&self.bookmark, |pass| &pass.bookmark).clone()
    }

    /// Goes back to `offset`, which lies in the marked batch or after it.
    pub(crate) fn rewind(&mut self, offset: Offset, bookmark: Option<Bookmark>) {
        self.close();
        (self.next, self.bookmark) = (offset, bookmark);
    }

    /// Gives back the read-ahead and the open file.
    pub(crate) fn close(&mut self) -> Option<Reader> {
        let pass = self.pass.take()?;
        self.compacted |= pass.order.compacted;
        self.bookmark = pass.bookmark;
        Some(pass.reader)
    }

    /// The next span. Anything else is only believed of a listing made during this call.
    ///
    /// The track must be dropped with the future.
    pub(crate) async fn next(&mut self, usage: Usage) -> Result<Found, Error> {
        let (mut listings, mut has_lost_segment) = (0, false);
        loop {
            let catalog = match self.catalog.clone() {
                Some(catalog) => catalog,
                None => {
                    listings += 1;
                    self.catalog.insert(self.access.list().await?).clone()
                }
            };
            let found = match self.advance(&catalog, usage).await {
                Ok(Found::Stop(StopReason::End))
                    if has_lost_segment || self.next < self.promised =>
                {
                    let message =
                        "segments that were listed have gone, and no other has their offsets";
                    Err(Error::new(ErrorKind::Gap, message))
                }
                found => found,
            };
            has_lost_segment |= found.as_ref().is_err_and(|it| it.kind() == ErrorKind::Vanished);
            // A folder is not listed in one instant, and its files change in place.
            let racy = usize::from(self.access.source.is_disk());
            let needed = match found.as_ref().map_err(Error::kind) {
                Ok(Found::Span(_)) => return found,
                Ok(Found::Stop(_)) => 1,
                Err(ErrorKind::Gap | ErrorKind::OutOfRange) => 1 + racy,
                Err(ErrorKind::BadData | ErrorKind::TooLarge) => 2 * racy,
                Err(ErrorKind::Vanished | ErrorKind::Changed) => 3,
                Err(_) => 0,
            };
            self.close();
            self.catalog = None;
            if listings >= needed {
                return found;
            }
        }
    }

    async fn advance(&mut self, catalog: &Arc<Catalog>, usage: Usage) -> Result<Found, Error> {
        let last_base = catalog.segments.last().map(|last| last.base).unwrap_or_default();
        // A replica may cut whatever lies past its high watermark.
        self.promised =
            self.promised.max(last_base.min(catalog.high_watermark.unwrap_or(last_base)));
        let mut reader = None;
        loop {
            let pass = match &mut self.pass {
                Some(pass) => pass,
                None => match self.enter(catalog, reader.take()).await? {
                    Ok(pass) => self.pass.insert(pass),
                    Err(reason) => return Ok(Found::Stop(reason)),
                },
            };
            match pass.next(self.next, usage).await? {
                Step::Span(span) => {
                    self.next = span.end;
                    return Ok(Found::Span(span));
                }
                Step::Done => reader = self.close(),
                Step::HighWatermark => return Ok(Found::Stop(StopReason::HighWatermark)),
                Step::CutOff => return Ok(Found::Stop(StopReason::CutOff)),
            }
        }
    }

    /// Opens the copy that holds the next offset, or the first after a hole that compaction left.
    async fn enter(
        &mut self,
        catalog: &Arc<Catalog>,
        reader: Option<Reader>,
    ) -> Result<Result<Pass, StopReason>, Error> {
        self.check_range(catalog)?;
        let segment = loop {
            if let Some(segment) = seam::holder(&self.access, catalog, self.next).await? {
                break segment;
            }
            let Some(base) = catalog.next_base(self.next) else { return Ok(Err(StopReason::End)) };
            if catalog.high_watermark.is_some_and(|limit| self.next >= limit) {
                return Ok(Err(StopReason::HighWatermark));
            }
            let is_cleaned = catalog.cleaned_to.is_some_and(|cleaned| cleaned >= base);
            let believed = self.doubts_from.filter(|_| !is_cleaned).map_or(base, |it| it.min(base));
            if believed <= self.next {
                return Err(seam::gap(catalog, self.next..base, ""));
            }
            seam::explain(&self.access, catalog, self.next..base, self.compacted).await?;
            (self.next, self.compacted) = (believed, true);
        };
        tracing::debug!(segment = %segment.name, offset = self.next.0, "reading a segment");
        let epochs = Epochs::of(catalog, &self.access.source).await?;
        let horizon = Horizon { catalog: catalog.clone(), until: self.until };
        let mut pass = Pass::open(&self.access, segment, horizon, reader).await?;
        let (high_watermark, next_base) = (catalog.high_watermark, catalog.next_base(self.next));
        pass.limits = Limits { high_watermark, next_base, epochs };
        let has_holes = !catalog.is_broker_upload || self.access.source.settings.compacted;
        // A file has a ceiling wherever one is known. An object's is only likely, as copies overlap.
        if !self.access.source.is_disk() {
            pass.order.last_ceiling = if has_holes { next_base } else { Some(Offset(0)) };
        }
        pass.bookmark = self.bookmark.take();
        Ok(Ok(pass))
    }

    fn check_range(&mut self, catalog: &Catalog) -> Result<(), Error> {
        let Some(first) = catalog.first() else { return Ok(()) };
        self.topic_id = self.topic_id.or(catalog.topic_id);
        let message = match catalog.topic_id {
            Some(id) if Some(id) != self.topic_id => {
                format!("the topic was created anew, with id {id}, and starts at offset {first}")
            }
            _ if self.next < first => format!("the archive starts at offset {first}"),
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::OutOfRange, message).skipping_to(first))
    }
}

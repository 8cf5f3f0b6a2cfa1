//! A partition's segments at one moment.

use std::sync::Arc;

use klamm_chunk::TopicPartition;
use klamm_wire::{Offset, Uuid};

use crate::disk::Files;
use crate::remote::Remote;
use crate::segment::{Home, Object, Segment};
use crate::{Error, Layout};

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    /// By rising base. A store's may repeat and overlap.
    pub(crate) segments: Vec<Arc<Segment>>,
    /// The bases of segments of which only some files are there.
    pub(crate) unfinished: Vec<Offset>,
    pub(crate) topic_id: Option<Uuid>,
    pub(crate) high_watermark: Option<Offset>,
    /// The cleaner has compacted the offsets below this.
    pub(crate) cleaned_to: Option<Offset>,
    /// Whether brokers uploaded it: then it is not compacted, and has all of each segment's files.
    pub(crate) is_broker_upload: bool,
    log_start: Option<Offset>,
}

impl Catalog {
    pub(crate) fn of_files(files: Files) -> Self {
        let Files { segments, orphans, topic_id, log_start, high_watermark, cleaned_to } = files;
        Self {
            segments: segments.into_iter().map(|it| Segment::new(Home::File(it), None)).collect(),
            unfinished: orphans,
            topic_id,
            high_watermark,
            cleaned_to,
            is_broker_upload: false,
            log_start,
        }
    }

    /// Copies that are unchanged since `earlier` keep what was learnt about them.
    pub(crate) async fn of_store(
        remote: &Remote,
        partition: &TopicPartition,
        earlier: Option<Arc<Self>>,
    ) -> Result<Self, Error> {
        let (listing, earlier) = (remote.list(partition).await?, earlier.unwrap_or_default());
        let mut segments = Vec::with_capacity(listing.segments.len());
        for copy in listing.segments {
            // The listing gives an unchanged copy the very same name.
            let same = |known: &&Arc<Segment>| Arc::ptr_eq(&known.name, &copy.name);
            if let Some(known) = earlier.with_base(copy.base).iter().find(same) {
                segments.push(known.clone());
                continue;
            }
            let details = match remote.layout() {
                Layout::Aiven => None,
                Layout::Pinterest | Layout::Kip405 => Some(remote.describe(&copy).await?),
            };
            let object = Object { remote: remote.clone(), copy };
            segments.push(Segment::new(Home::Object(object), details));
        }
        Ok(Self {
            segments,
            unfinished: listing.unfinished,
            topic_id: listing.topic_id,
            is_broker_upload: remote.layout().is_broker_upload(),
            ..Self::default()
        })
    }

    /// The lowest offset that can be read.
    pub(crate) fn first(&self) -> Option<Offset> {
        let base = self.segments.first()?.base;
        // A tiered log starts below its local segments.
        Some(self.log_start.map_or(base, |start| start.max(base)))
    }

    /// The segments that start at or before `offset`.
    pub(crate) fn up_to(&self, offset: Offset) -> &[Arc<Segment>] {
        &self.segments[..self.segments.partition_point(|segment| segment.base <= offset)]
    }

    /// The segments that start after `offset`.
    pub(crate) fn after(&self, offset: Offset) -> &[Arc<Segment>] {
        &self.segments[self.up_to(offset).len()..]
    }

    /// The lowest base above `offset`.
    pub(crate) fn next_base(&self, offset: Offset) -> Option<Offset> {
        self.after(offset).first().map(|next| next.base)
    }

    /// The copies that start at `base`.
    pub(crate) fn with_base(&self, base: Offset) -> &[Arc<Segment>] {
        let up_to = self.up_to(base);
        &up_to[up_to.partition_point(|segment| segment.base < base)..]
    }
}

/// Of copies with one base, the one that reaches furthest, as far as their details tell.
pub(crate) fn longest<'a>(
    copies: impl IntoIterator<Item = &'a Arc<Segment>>,
) -> Option<&'a Arc<Segment>> {
    copies.into_iter().max_by_key(|copy| copy.details().map(|details| (details.end, details.len)))
}

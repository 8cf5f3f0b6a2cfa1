//! A partition's objects, sorted into finished and unfinished copies of segments.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use klamm_wire::{Offset, Uuid};

use super::names::{self, SegmentFile};
use super::{Layout, aiven};
use crate::store::Object;

/// What a store holds of one partition.
#[derive(Debug, Clone, Default)]
pub(crate) struct Listing {
    /// Every finished copy by rising base, with duplicates and overlaps.
    pub(crate) segments: Vec<RemoteSegment>,
    /// The rising bases of copies that lack a file: not yet uploaded in full, or partly deleted.
    pub(crate) unfinished: Vec<Offset>,
    /// Pinterest's layout has none.
    pub(crate) topic_id: Option<Uuid>,
}

/// One finished copy of a segment, in the version that was listed.
#[derive(Debug, Clone)]
pub(crate) struct RemoteSegment {
    pub(crate) base: Offset,
    /// The address of its `.log`, which no other copy shares. The next listing gives the very same
    /// `Arc` if, and only if, the copy is unchanged.
    pub(crate) name: Arc<str>,
    pub(super) stored: Arc<Stored>,
}

/// One of the files of a segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Log,
    OffsetIndex,
    TimeIndex,
    /// Pinterest's layout never has it. In the others, none means that no abort marker is here.
    TxnIndex,
    /// The producers' state at the segment's end.
    Snapshot,
    LeaderEpochs,
}

pub(super) type ByPart<T> = [Option<T>; 6];

/// What is known of a segment without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Details {
    /// The length of the original `.log`.
    pub(crate) len: u64,
    /// The offset after its last, if the layout records that.
    pub(crate) end: Option<Offset>,
    /// Its largest timestamp in milliseconds, if the layout records that.
    pub(crate) max_timestamp: Option<i64>,
    /// Ranges of the log that meet at multiples of this share no stored byte. At least 1.
    pub(crate) alignment: u64,
    pub(super) parts: ByPart<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Stored {
    /// Each part is an object of its own, unchanged.
    Files(ByPart<Object>),
    Aiven(aiven::Upload),
}

impl Details {
    pub(super) fn of_files(files: &ByPart<Object>) -> Self {
        let parts = files.each_ref().map(|file| file.as_ref().map(|file| file.size));
        let len = parts[Part::Log as usize].unwrap_or(0);
        Self { len, end: None, max_timestamp: None, alignment: 1, parts }
    }

    /// The length of `part`, if the copy has it.
    pub(crate) fn part_len(&self, part: Part) -> Option<u64> {
        self.parts[part as usize]
    }
}

impl Listing {
    /// Sorts the `objects` of `folder`. Copies that are unchanged since `earlier` keep what was
    /// learnt about them.
    pub(super) fn new(
        layout: Layout,
        root: &str,
        folder: &str,
        objects: Vec<Object>,
        earlier: &[RemoteSegment],
    ) -> Self {
        let mut copies = BTreeMap::<_, Objects>::new();
        for object in objects {
            let name = object.key.strip_prefix(folder);
            if let Some(SegmentFile { base, id, extension }) =
                name.and_then(|name| names::segment_file(layout, name))
            {
                copies.entry((base, id)).or_default().0.push((extension, object));
            }
        }

        let mut listing = Self::default();
        for ((base, _), copy) in copies {
            let Some((log, stored)) = copy.finish(layout, base) else {
                listing.unfinished.push(base);
                continue;
            };
            let known = with_base(earlier, base).find(|known| *known.stored == stored);
            listing.segments.push(known.cloned().unwrap_or_else(|| RemoteSegment {
                base,
                name: format!("{root}{log}").into(),
                stored: Arc::new(stored),
            }));
        }
        listing.unfinished.dedup();
        listing
    }

    /// Whether a copy that is new since `earlier` has no transaction index.
    pub(super) fn may_lack_aborts(&self, earlier: &[RemoteSegment]) -> bool {
        self.segments.iter().any(|copy| {
            matches!(&*copy.stored, Stored::Files(files) if files[Part::TxnIndex as usize].is_none())
                && !with_base(earlier, copy.base).any(|known| known.stored == copy.stored)
        })
    }

    /// Counts a copy as finished only if it was so in `before` too.
    pub(super) fn finished_in(mut self, before: &Self) -> Self {
        let is_new = |copy: &mut RemoteSegment| {
            !with_base(&before.segments, copy.base).any(|known| known.name == copy.name)
        };
        self.unfinished.extend(self.segments.extract_if(.., is_new).map(|copy| copy.base));
        self.unfinished.sort_unstable();
        self.unfinished.dedup();
        self
    }
}

fn with_base(sorted: &[RemoteSegment], base: Offset) -> impl Iterator<Item = &RemoteSegment> {
    let from_base = &sorted[sorted.partition_point(|copy| copy.base < base)..];
    from_base.iter().take_while(move |copy| copy.base == base)
}

/// The objects of one upload, by extension.
#[derive(Default)]
struct Objects(Vec<(&'static str, Object)>);

impl Objects {
    /// The log's key and all the objects, unless one that must be there is not.
    fn finish(mut self, layout: Layout, base: Offset) -> Option<(String, Stored)> {
        let log = self.take("log")?;
        let key = log.key.clone();
        let stored = match layout {
            // The three are uploaded side by side, so none of them vouches for another.
            Layout::Pinterest => {
                let (offsets, times) = (self.take("index")?, self.take("timeindex")?);
                Stored::Files([Some(log), Some(offsets), Some(times), None, None, None])
            }
            // The snapshot is written last.
            Layout::Kip405 => Stored::Files([
                Some(log),
                self.take("index"),
                self.take("timeindex"),
                self.take("txnindex"),
                Some(self.take("snapshot")?),
                self.take("leader_epoch_checkpoint"),
            ]),
            // The manifest is written last, and in a folder it is empty at first. An early build's
            // `.index` counts, so that its manifest gets an error where it would look unfinished.
            Layout::Aiven => {
                let manifest = self.take("rsm-manifest").filter(|manifest| manifest.size > 0)?;
                let indexes = self.take("indexes").or_else(|| self.take("index"))?;
                Stored::Aiven(aiven::Upload::new(base, log, indexes, manifest))
            }
        };
        Some((key, stored))
    }

    fn take(&mut self, extension: &str) -> Option<Object> {
        let index = self.0.iter().position(|(found, _)| *found == extension)?;
        Some(self.0.swap_remove(index).1)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Log => "log",
            Self::OffsetIndex => "offset index",
            Self::TimeIndex => "time index",
            Self::TxnIndex => "transaction index",
            Self::Snapshot => "producer snapshot",
            Self::LeaderEpochs => "leader epoch checkpoint",
        })
    }
}

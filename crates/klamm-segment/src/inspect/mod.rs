//! Lists and verifies a broker's files: each batch with its records, and each index against its log.
//!
//! ```
//! use klamm_segment::inspect::{Event, Inspection};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tiered/kip405/local");
//! let mut records = 0;
//! for event in Inspection::open(path)? {
//!     match event {
//!         Event::Finding(finding) => println!("{finding}"),
//!         Event::Summary(summary) => records += summary.records,
//!         _ => {}
//!     }
//! }
//! assert!(records > 0);
//! # Ok::<(), klamm_segment::Error>(())
//! ```

mod event;
mod indexes;
mod log;
mod window;

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::vec;

use klamm_chunk::TopicPartition;
use klamm_records::Inflater;
pub use klamm_records::{Codec, ControlType, Magic, ProducerStamp, Timestamp};
use klamm_wire::{Offset, ProducerId};

pub use self::event::{Batch, Event, Finding, Segment, Severity, Summary};
use self::log::Log;
use crate::disk::{Files, Root, SegmentFile};
use crate::{Error, ErrorKind, Settings};

/// Iterates over what is in a segment's `.log`, a partition's folder or a broker's log folder.
///
/// Each segment gives a [`Segment`], its batches and findings, and a [`Summary`]. It shows the files
/// as they are, also below the log start offset and above the high watermark.
///
/// It blocks, holds one batch or 1 MiB of the log at a time, and allocates nothing for a sound batch.
/// Like a cursor, it leaves the page cache as it was.
#[derive(Debug)]
pub struct Inspection {
    root: Root,
    partitions: vec::IntoIter<TopicPartition>,
    partition: Option<Partition>,
    log: Option<Log>,
    tools: Tools,
}

/// What is reused from segment to segment.
#[derive(Debug)]
struct Tools {
    max_batch_bytes: usize,
    inflater: Inflater,
    buffer: Vec<u8>,
    events: VecDeque<Event>,
}

/// What one segment tells about the next.
#[derive(Debug)]
struct Partition {
    name: TopicPartition,
    segments: vec::IntoIter<SegmentFile>,
    high_watermark: Option<Offset>,
    cleaned_to: Option<Offset>,
    /// Where the last segment ended, if it could be read to its end.
    end: Option<Offset>,
    compacted: bool,
    /// The first offset of each producer's open transaction.
    open: HashMap<ProducerId, Offset>,
}

impl Inspection {
    /// Finds the partitions at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let root = Root::detect(path)?.ok_or_else(|| {
            let message = format!("{} holds no segment and no partition's folder", path.display());
            Error::new(ErrorKind::NotFound, message)
        })?;
        let (inflater, buffer, events) = Default::default();
        let max_batch_bytes = Settings::DEFAULT_MAX_BATCH_BYTES;
        let tools = Tools { max_batch_bytes, inflater, buffer, events };
        let partitions = root.partitions()?.into_iter();
        Ok(Self { root, partitions, partition: None, log: None, tools })
    }

    /// The most that a batch may take as stored, and inflated. The default is 128 MiB for both.
    #[must_use]
    pub fn limits(mut self, max_batch_bytes: usize, max_inflated_bytes: usize) -> Self {
        self.tools.max_batch_bytes = max_batch_bytes;
        self.tools.inflater = Inflater::with_limit(max_inflated_bytes);
        self
    }

    /// The partitions that it has yet to start on.
    pub fn partitions(&self) -> &[TopicPartition] {
        self.partitions.as_slice()
    }

    /// Leaves out the partitions that are not `wanted`. Several threads can so share a log folder.
    #[must_use]
    pub fn only(mut self, wanted: impl FnMut(&TopicPartition) -> bool) -> Self {
        self.partitions = self.partitions.filter(wanted).collect::<Vec<_>>().into_iter();
        self
    }

    /// Takes one step, which may give no event. `None` at the end.
    fn advance(&mut self) -> Option<()> {
        let Some(partition) = &mut self.partition else {
            let name = self.partitions.next()?;
            self.partition = Some(self.list(name));
            return Some(());
        };
        if let Some(log) = &mut self.log {
            if !log.advance(partition, &mut self.tools) {
                self.log = None;
            }
        } else if let Some(file) = partition.segments.next() {
            self.log = Log::open(file, partition, &mut self.tools);
        } else {
            self.partition = None;
        }
        Some(())
    }

    fn list(&mut self, name: TopicPartition) -> Partition {
        let events = &mut self.tools.events;
        let folder = self.root.folder(&name).unwrap_or_default();
        let mut files = Files::default();
        // The segments are worth seeing without their checkpoints.
        let listed = [Root::read_checkpoints, Root::read_folder]
            .map(|read| read(&self.root, &name, &mut files));
        let errors = listed.into_iter().filter_map(Result::err);
        events.extend(errors.map(|error| Finding::damage(&folder, 0, None, error)));
        for base in files.orphans {
            let path = folder.join(format!("{:020}.log", base.0));
            events.push_back(Finding::damage(
                &path,
                0,
                Some(base),
                "its index is there, but it is not",
            ));
        }
        Partition {
            name,
            segments: files.segments.into_iter(),
            high_watermark: files.high_watermark,
            cleaned_to: files.cleaned_to,
            end: None,
            compacted: false,
            open: HashMap::new(),
        }
    }
}

impl Iterator for Inspection {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        while self.tools.events.is_empty() {
            self.advance()?;
        }
        self.tools.events.pop_front()
    }
}

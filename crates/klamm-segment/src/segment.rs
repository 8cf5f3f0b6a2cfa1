//! One copy of one segment, on disk or in a store, and what has been learnt about it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};

use klamm_wire::Offset;

use crate::disk::SegmentFile;
use crate::epochs::Epochs;
use crate::remote::{Details, Part, Remote, RemoteSegment};
use crate::source::Source;
use crate::task::Task;
use crate::{Error, ErrorKind};

#[derive(Debug)]
pub(crate) struct Segment {
    pub(crate) base: Offset,
    /// The path or address of its log.
    pub(crate) name: Arc<str>,
    pub(crate) home: Home,
    pub(crate) epochs: OnceLock<Epochs>,
    /// Where its valid batches were found to end, or `i64::MAX`.
    end: AtomicI64,
    disowned: AtomicBool,
    details: OnceLock<Details>,
    asked: AtomicBool,
}

#[derive(Debug)]
pub(crate) enum Home {
    File(SegmentFile),
    Object(Object),
}

#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) remote: Remote,
    pub(crate) copy: RemoteSegment,
}

impl Segment {
    pub(crate) fn new(home: Home, details: Option<Details>) -> Arc<Self> {
        let (base, name) = match &home {
            Home::File(file) => (file.base, file.path.display().to_string().into()),
            Home::Object(object) => (object.copy.base, object.copy.name.clone()),
        };
        let details = details.map_or_else(OnceLock::new, OnceLock::from);
        let (end, (epochs, disowned, asked)) = (AtomicI64::new(i64::MAX), Default::default());
        Arc::new(Self { base, name, home, end, epochs, disowned, details, asked })
    }

    pub(crate) fn is_active(&self) -> bool {
        matches!(&self.home, Home::File(file) if file.active)
    }

    /// An offset that none of its batches can reach.
    pub(crate) fn ceiling(&self) -> Option<Offset> {
        match &self.home {
            Home::File(file) => file.ceiling,
            Home::Object(_) => self.details()?.end,
        }
    }

    /// Where a walk or a manifest has shown it to end.
    pub(crate) fn end(&self) -> Option<Offset> {
        let found = Some(self.end.load(Ordering::Relaxed)).filter(|end| *end < i64::MAX);
        found.map(Offset).or_else(|| self.details()?.end)
    }

    /// It only falls: a walk that starts earlier may find sooner that the copy has been disowned.
    pub(crate) fn ends_at(&self, end: Offset) {
        self.end.fetch_min(end.0, Ordering::Relaxed);
    }

    /// A walk has met a batch in it that the true log lacks.
    pub(crate) fn disown(&self) {
        self.disowned.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_disowned(&self) -> bool {
        self.disowned.load(Ordering::Relaxed)
    }

    pub(crate) fn is_known_to_end_by(&self, offset: Offset) -> bool {
        self.end().or_else(|| self.ceiling()).is_some_and(|end| end <= offset)
    }

    /// An object's details, if they are at hand.
    pub(crate) fn details(&self) -> Option<&Details> {
        self.details.get()
    }

    /// Puts an object's details at hand.
    pub(crate) async fn describe(self: &Arc<Self>, source: &Source) -> Result<(), Error> {
        if matches!(self.home, Home::File(_)) || self.details().is_some() {
            return Ok(());
        }
        let this = self.clone();
        source.look_up(async move { this.load_details().await.map(drop) }).await
    }

    /// Asks once for the details, ahead of need. An error comes again when they are needed.
    pub(crate) fn describe_ahead(self: &Arc<Self>, source: &Source) -> Option<Task<()>> {
        let wanted = self.details().is_none() && !self.asked.swap(true, Ordering::Relaxed);
        let this = wanted.then(|| self.clone())?;
        Some(source.look_up(async move { this.load_details().await.map(drop) }))
    }

    /// For lookups only, as are the methods below: they make their requests in place.
    pub(crate) async fn load_details(&self) -> Result<Option<&Details>, Error> {
        if let (Home::Object(Object { remote, copy }), None) = (&self.home, self.details()) {
            let details = remote.describe(copy).await?;
            self.details.get_or_init(|| details);
        }
        Ok(self.details())
    }

    /// The length of one of its other files, if it has that.
    pub(crate) async fn part_len(&self, part: Part) -> Result<Option<u64>, Error> {
        let Home::File(file) = &self.home else {
            return Ok(self.load_details().await?.and_then(|details| details.part_len(part)));
        };
        let path = file.sibling(extension(part));
        Task::blocking(move || Ok(path.metadata().ok().map(|file| file.len()))).await
    }

    /// Some bytes of one of its other files, unless that has turned out unreadable.
    pub(crate) async fn read_part(
        &self,
        part: Part,
        at: u64,
        len: usize,
    ) -> Result<Option<Vec<u8>>, Error> {
        let mut bytes = vec![0; len];
        match &self.home {
            Home::Object(object) => {
                match object.remote.read(&object.copy, part, at, &mut bytes).await {
                    Err(error) if error.kind() == ErrorKind::BadData => Ok(None),
                    read => read.map(|()| Some(bytes)),
                }
            }
            Home::File(file) => {
                let path = file.sibling(extension(part));
                let read = move || {
                    let mut file = File::open(path).ok()?;
                    file.seek(SeekFrom::Start(at)).ok()?;
                    file.read_exact(&mut bytes).ok().map(|()| bytes)
                };
                Task::blocking(|| Ok(read())).await
            }
        }
    }

    /// The whole of one of its other files, unless that is missing or has more than `most` bytes.
    pub(crate) async fn read_small(&self, part: Part, most: u64) -> Result<Option<Vec<u8>>, Error> {
        match self.part_len(part).await? {
            Some(0) => Ok(Some(Vec::new())),
            Some(len) if len <= most => self.read_part(part, 0, len as usize).await,
            _ => Ok(None),
        }
    }
}

fn extension(part: Part) -> &'static str {
    match part {
        Part::Log => "log",
        Part::OffsetIndex => "index",
        Part::TimeIndex => "timeindex",
        Part::TxnIndex => "txnindex",
        Part::Snapshot => "snapshot",
        Part::LeaderEpochs => "leader_epoch_checkpoint",
    }
}

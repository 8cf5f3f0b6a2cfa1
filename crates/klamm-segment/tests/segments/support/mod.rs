//! Logs to read, places to put them, and ways to read them.

mod bucket;
mod log;
mod upload;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use klamm_segment::IsolationLevel::{ReadCommitted, ReadUncommitted};
use klamm_segment::{
    Archive, Chunk, Cursor, Decoder, Error, Memory, Offset, Settings, StopReason, TopicPartition,
};
use tempfile::TempDir;

pub(crate) use self::bucket::Bucket;
pub(crate) use self::log::{Log, Segment};
pub(crate) use self::upload::Uploader;

pub(crate) const KIB: usize = 1 << 10;
pub(crate) const MIB: usize = 1 << 20;

pub(crate) fn orders() -> TopicPartition {
    TopicPartition::new("orders", 0)
}

pub(crate) fn vectors() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../klamm-records/tests/vectors")
}

pub(crate) fn tiered() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tiered")
}

pub(crate) fn committed() -> Settings {
    Settings::new().isolation_level(ReadCommitted)
}

pub(crate) fn budget(bytes: usize) -> Decoder {
    Decoder::new(Memory::new(bytes))
}

pub(crate) async fn open(path: impl AsRef<Path>, settings: Settings) -> Archive {
    Archive::open(path, settings, Decoder::new(Memory::default())).await.unwrap()
}

/// A broker's log folder.
pub(crate) struct Disk(TempDir);

impl Disk {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// With `segments` as `orders-0`.
    pub(crate) fn with(segments: &[Segment]) -> Self {
        let disk = Self::new();
        disk.write(&orders(), segments);
        disk
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// A file of `orders-0`.
    pub(crate) fn file(&self, base: i64, extension: &str) -> PathBuf {
        self.path().join(format!("orders-0/{base:020}.{extension}"))
    }

    pub(crate) fn write(&self, partition: &TopicPartition, segments: &[Segment]) {
        let folder = self.path().join(partition.to_string());
        std::fs::create_dir_all(&folder).unwrap();
        for segment in segments {
            let files =
                [("log", &segment.log), ("index", &segment.index), ("timeindex", &segment.times)];
            let aborted = Some(("txnindex", &segment.aborted)).filter(|it| !it.1.is_empty());
            for (extension, bytes) in files.into_iter().chain(aborted) {
                std::fs::write(folder.join(format!("{:020}.{extension}", segment.base)), bytes)
                    .unwrap();
            }
        }
    }

    /// Sets `orders-0` in the checkpoint whose name starts with `name`.
    pub(crate) fn checkpoint(&self, name: &str, offset: i64) {
        let path = self.path().join(format!("{name}-offset-checkpoint"));
        std::fs::write(path, format!("0\n1\norders 0 {offset}\n")).unwrap();
    }

    pub(crate) async fn cursor(&self, settings: Settings) -> Cursor {
        open(self.path(), settings).await.cursor(&orders()).await.unwrap()
    }
}

/// The same segments of `orders-0` on disk and in each layout.
pub(crate) struct Everywhere {
    disk: Disk,
    buckets: Vec<Arc<Bucket>>,
}

impl Everywhere {
    pub(crate) fn new(segments: &[Segment]) -> Self {
        let buckets = Uploader::ALL.map(|uploader| Bucket::with(uploader, segments)).into();
        Self { disk: Disk::with(segments), buckets }
    }

    pub(crate) async fn open(&self, settings: &Settings, memory: usize) -> Vec<Archive> {
        let disk = Archive::open(self.disk.path(), settings.clone(), budget(memory));
        let mut archives = vec![disk.await.unwrap()];
        for bucket in &self.buckets {
            archives.push(bucket.open_in(settings.clone(), memory).await);
        }
        archives
    }

    pub(crate) async fn cursors(&self, settings: Settings) -> Vec<Cursor> {
        let mut cursors = Vec::new();
        for archive in self.open(&settings, Memory::DEFAULT_LIMIT).await {
            cursors.push(archive.cursor(&orders()).await.unwrap());
        }
        cursors
    }
}

/// The offsets of a generated log's records. Each must have the value that was written at it.
pub(crate) fn offsets(chunk: &Chunk) -> impl Iterator<Item = i64> {
    chunk.iter().map(|record| {
        let offset = record.offset().0;
        assert_eq!(record.value().unwrap()[..8], offset.to_be_bytes(), "renumbered record");
        offset
    })
}

/// Reads a generated log until the cursor stops or fails.
pub(crate) async fn try_read(cursor: &mut Cursor) -> (Vec<i64>, Option<Error>) {
    let mut read = Vec::new();
    loop {
        match cursor.next().await {
            Ok(Some(chunk)) => read.extend(offsets(&chunk)),
            end => return (read, end.err()),
        }
    }
}

pub(crate) async fn read(cursor: &mut Cursor) -> Vec<i64> {
    let (read, error) = try_read(cursor).await;
    assert!(error.is_none(), "after {} records: {}", read.len(), error.unwrap());
    read
}

/// Reads as a consumer does, which decodes the sets itself.
pub(crate) async fn read_sets(cursor: &mut Cursor, decoder: &Decoder) -> Vec<i64> {
    let mut read = Vec::new();
    while let Some(mut set) = cursor.next_set().await.unwrap() {
        while let Some(chunk) = decoder.next_chunk(&mut set).await.unwrap() {
            read.extend(offsets(&chunk));
        }
        assert_eq!(set.position(), cursor.position());
    }
    read
}

pub(crate) fn stop(cursor: &Cursor) -> (StopReason, i64) {
    let stop = cursor.stop().expect("the cursor has stopped");
    assert_eq!(stop.offset(), cursor.position());
    (stop.reason(), stop.offset().0)
}

/// Where an error leaves the cursor, and where it says to go on.
pub(crate) fn lost(error: &Error) -> (i64, Option<i64>) {
    (error.offset().unwrap().0, error.skip_to().map(|Offset(offset)| offset))
}

pub(crate) fn range(offsets: std::ops::Range<i64>) -> Vec<i64> {
    offsets.collect()
}

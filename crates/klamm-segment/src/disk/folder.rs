//! Finding partitions and their segments. Every function here blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use klamm_chunk::TopicPartition;
use klamm_wire::{Offset, Uuid};

use super::{checkpoint, names};
use crate::{Error, ErrorKind};

/// The topic of a file or folder whose place does not name one.
const UNNAMED: &str = "segment";
/// A folder that changes more often than this in a row is taken as it was last seen.
const MOST_LISTINGS: usize = 16;

/// What a path holds.
#[derive(Debug, Clone)]
pub(crate) enum Root {
    Segment(PathBuf),
    Partition(PathBuf),
    Logs(PathBuf),
}

/// A partition's folder at one moment.
#[derive(Debug, Default)]
pub(crate) struct Files {
    /// By rising base.
    pub(crate) segments: Vec<SegmentFile>,
    /// The bases of indexes whose log is not there.
    pub(crate) orphans: Vec<Offset>,
    pub(crate) topic_id: Option<Uuid>,
    pub(crate) log_start: Option<Offset>,
    pub(crate) high_watermark: Option<Offset>,
    /// The cleaner has compacted the offsets below this.
    pub(crate) cleaned_to: Option<Offset>,
}

#[derive(Debug, Clone)]
pub(crate) struct SegmentFile {
    pub(crate) base: Offset,
    pub(crate) path: PathBuf,
    /// No offset in it reaches this.
    pub(crate) ceiling: Option<Offset>,
    /// Whether a broker may be appending to it.
    pub(crate) active: bool,
}

impl Root {
    /// `None` for a folder without a broker's files, which may be a store's.
    pub(crate) fn detect(path: &Path) -> Result<Option<Self>, Error> {
        // The names of the folders above say which partition this is, so `.` will not do.
        let plain = path.parent().is_some_and(|parent| parent.file_name().is_some());
        let full = fs::canonicalize(path).map_err(|error| Error::io(path, &error))?;
        let path = if plain && path.file_name().is_some() { path.to_owned() } else { full };
        if path.is_file() {
            return match path.extension().and_then(|it| it.to_str()) {
                Some(kind @ ("index" | "timeindex" | "txnindex" | "snapshot")) => {
                    let message = format!("{}: give the .log, not its .{kind}", path.display());
                    Err(Error::new(ErrorKind::Layout, message))
                }
                _ => Ok(Some(Self::Segment(path))),
            };
        }
        let entries = entries(&path)?;
        if has_logs(&entries) {
            return Ok(Some(Self::Partition(path)));
        }
        for name in entries.iter().filter(|name| names::partition(name).is_some()) {
            if self::entries(&path.join(name)).is_ok_and(|files| has_logs(&files)) {
                return Ok(Some(Self::Logs(path)));
            }
        }
        let is_brokers = entries.iter().any(|name| name == checkpoint::HIGH_WATERMARK);
        Ok(is_brokers.then_some(Self::Logs(path)))
    }

    /// Whether it is a copy of a part of Pinterest's layout, whose names are otherwise a broker's.
    pub(crate) fn is_uploaded(&self) -> bool {
        let marked = |partition: &TopicPartition| {
            self.folder(partition).is_ok_and(|folder| folder.join("offset.wm").exists())
        };
        !matches!(self, Self::Segment(_))
            && self.partitions().is_ok_and(|partitions| partitions.iter().take(8).any(marked))
    }

    pub(crate) fn partitions(&self) -> Result<Vec<TopicPartition>, Error> {
        let Self::Logs(path) = self else {
            let unnamed = || TopicPartition::new(UNNAMED, 0);
            return Ok(vec![self.named().unwrap_or_else(unnamed)]);
        };
        let folders = entries(path)?.into_iter().filter(|name| path.join(name).is_dir());
        let mut partitions: Vec<_> = folders.filter_map(|name| names::partition(&name)).collect();
        partitions.sort_unstable();
        Ok(partitions)
    }

    pub(crate) fn list(&self, partition: &TopicPartition) -> Result<Files, Error> {
        let mut files = Files::default();
        // In this order, the bytes below the high watermark are all in the listing.
        self.read_checkpoints(partition, &mut files)?;
        self.read_folder(partition, &mut files)?;
        Ok(files)
    }

    pub(crate) fn read_checkpoints(
        &self,
        partition: &TopicPartition,
        files: &mut Files,
    ) -> Result<(), Error> {
        if let Some(logs) = self.folder(partition)?.parent().filter(|_| self.is_brokers()) {
            let read = |name| checkpoint::offset(&logs.join(name), partition);
            files.high_watermark = read(checkpoint::HIGH_WATERMARK)?;
            files.log_start = read(checkpoint::LOG_START)?;
            files.cleaned_to = read(checkpoint::CLEANER).unwrap_or(None);
        }
        Ok(())
    }

    pub(crate) fn read_folder(
        &self,
        partition: &TopicPartition,
        files: &mut Files,
    ) -> Result<(), Error> {
        let folder = self.folder(partition)?;
        files.topic_id = topic_id(&folder.join("partition.metadata"));
        (files.segments, files.orphans) = segments(&folder)?;
        if let Self::Segment(path) = self {
            let base = file_name(path).and_then(names::base).map_or(Offset(0), |(base, _)| base);
            let alone = SegmentFile { base, path: path.clone(), ceiling: None, active: false };
            let listed = files.segments.drain(..).find(|it| self.is_brokers() && it.path == *path);
            (files.segments, files.orphans) = (vec![listed.unwrap_or(alone)], Vec::new());
        }
        Ok(())
    }

    /// Whether its files lie as a broker keeps them.
    fn is_brokers(&self) -> bool {
        matches!(self, Self::Logs(_)) || self.named().is_some()
    }

    fn path(&self) -> &Path {
        let (Self::Segment(path) | Self::Partition(path) | Self::Logs(path)) = self;
        path
    }

    /// The one partition of a file or a partition's folder, if the folder's name gives it.
    fn named(&self) -> Option<TopicPartition> {
        let folder = match self {
            Self::Segment(path) => path.parent()?,
            _ => self.path(),
        };
        names::partition(file_name(folder)?)
    }

    pub(crate) fn folder(&self, partition: &TopicPartition) -> Result<PathBuf, Error> {
        let is_own = || self.partitions().is_ok_and(|own| own.contains(partition));
        let name = partition.to_string();
        let folder = match self {
            Self::Segment(path) => path.parent().filter(|_| is_own()).map(Path::to_owned),
            Self::Partition(path) => is_own().then(|| path.clone()),
            Self::Logs(path) => {
                Some(path.join(&name)).filter(|it| file_name(it) == Some(&name) && it.is_dir())
            }
        };
        folder.ok_or_else(|| {
            let message = format!("{} has no partition {partition}", self.path().display());
            Error::new(ErrorKind::NotFound, message)
        })
    }
}

impl SegmentFile {
    /// The path of its file with this extension, such as `index`.
    pub(crate) fn sibling(&self, extension: &str) -> PathBuf {
        match self.path.extension() {
            Some(last) if last == "swap" || last == "deleted" => {
                let log = self.path.with_extension("");
                log.with_extension(format!("{extension}.{}", last.display()))
            }
            _ => self.path.with_extension(extension),
        }
    }
}

fn segments(folder: &Path) -> Result<(Vec<SegmentFile>, Vec<Offset>), Error> {
    let entries = steady(|| entries(folder))?;
    let with = |extension| {
        let named = entries.iter().filter_map(|name| Some((names::base(name)?, name)));
        named.filter(move |((_, rest), _)| *rest == extension).map(|((base, _), name)| (base, name))
    };
    let mut logs: BTreeMap<_, _> = with(".log").collect();
    // As in Kafka's recovery: a swap is whole, and may be the only copy, once no `.cleaned` is left.
    let unswapped = with(".log.cleaned").map(|(base, _)| base).min();
    logs.extend(with(".log.swap").filter(|(base, _)| unswapped.is_none_or(|it| *base < it)));

    let ceilings = logs.keys().skip(1).map(|next| Some(*next)).chain([None]);
    let segments = logs.iter().zip(ceilings).map(|((base, name), next)| SegmentFile {
        base: *base,
        path: folder.join(name),
        // A swap merges the segments after it, which may still be listed.
        ceiling: next.filter(|_| name.ends_with(".log")),
        active: next.is_none(),
    });
    let indexes = with(".index").chain(with(".timeindex")).map(|(base, _)| base);
    let orphans: BTreeSet<_> = indexes.filter(|base| !logs.contains_key(base)).collect();
    Ok((segments.collect(), orphans.into_iter().collect()))
}

/// A listing that overlaps a rename can miss both names, and a missing segment looks like a hole
/// that compaction left. So it counts once the next has the same logs.
fn steady(mut list: impl FnMut() -> Result<Vec<String>, Error>) -> Result<Vec<String>, Error> {
    fn logs(names: &[String]) -> BTreeSet<&String> {
        names.iter().filter(|name| name.contains(".log")).collect()
    }
    let mut names = list()?;
    for _ in 1..MOST_LISTINGS {
        let earlier = std::mem::replace(&mut names, list()?);
        if logs(&earlier) == logs(&names) {
            break;
        }
    }
    Ok(names)
}

fn topic_id(metadata: &Path) -> Option<Uuid> {
    let mut text = String::new();
    File::open(metadata).ok()?.take(1024).read_to_string(&mut text).ok()?;
    names::topic_id(&text)
}

fn has_logs(names: &[String]) -> bool {
    names.iter().any(|name| matches!(names::base(name), Some((_, ".log" | ".log.swap"))))
}

fn entries(folder: &Path) -> Result<Vec<String>, Error> {
    let names = fs::read_dir(folder).and_then(|entries| {
        let names = entries.map(|entry| Ok(entry?.file_name().into_string().ok()));
        names.filter_map(Result::transpose).collect()
    });
    names.map_err(|error| Error::io(folder, &error))
}

fn file_name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_that_missed_a_renamed_log_is_not_believed() {
        let (before, torn, after) = ("0.log 5.log.swap 9.log", "0.log 9.log", "9.log 5.log 0.log");
        for listings in [&[torn, after, after][..], &[before, torn, after, after]] {
            let mut listings = listings.iter();
            let list = || Ok(listings.next().unwrap().split(' ').map(String::from).collect());
            assert_eq!(steady(list).unwrap().join(" "), after);
        }
    }
}

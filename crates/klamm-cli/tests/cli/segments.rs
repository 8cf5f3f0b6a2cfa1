//! Real segments, and scratch folders made from them.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::vectors;

/// A broker's log folder, with a partition for each vector.
pub(crate) fn logs() -> PathBuf {
    vectors::folder().join("logs")
}

/// The topics in [`logs`].
pub(crate) fn cases() -> Vec<String> {
    let names = fs::read_dir(logs()).unwrap().map(|it| it.unwrap().file_name());
    let cases = names.filter_map(|name| Some(name.to_str()?.strip_suffix("-0")?.to_owned()));
    let cases: Vec<_> = cases.collect();
    assert_eq!(cases.len(), 35);
    cases
}

pub(crate) fn tiered(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../klamm-segment/tests/tiered").join(path)
}

/// The files below a folder that have this extension, sorted.
pub(crate) fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
        if path.is_dir() {
            found.extend(files(&path, extension));
        } else if path.extension() == Some(extension.as_ref()) {
            found.push(path);
        }
    }
    found.sort();
    found
}

pub(crate) fn copy_of(folder: &Path) -> TempDir {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() {
                copy(&from, &to)
            } else {
                fs::write(to, fs::read(from).unwrap()).unwrap()
            }
        }
    }
    let scratch = TempDir::new().unwrap();
    copy(folder, scratch.path());
    scratch
}

/// A batch of one record, whose offset is yet to be set.
pub(crate) fn batch() -> Vec<u8> {
    let mut log = fs::read(&files(&logs().join("single-records-0"), "log")[0]).unwrap();
    log.truncate(12 + u32::from_be_bytes(log[8..12].try_into().unwrap()) as usize);
    // The embedded broker's first leader epoch. It lies outside the CRC.
    log[12..16].fill(0);
    log
}

/// Writes a segment with one [`batch`] for each offset.
pub(crate) fn write(logs: &Path, partition: &str, offsets: std::ops::Range<i64>) -> PathBuf {
    let (folder, batch) = (logs.join(partition), batch());
    let path = folder.join(format!("{:020}.log", offsets.start));
    let batches: Vec<_> = offsets.map(|it| [&it.to_be_bytes(), &batch[8..]].concat()).collect();
    fs::create_dir_all(folder).unwrap();
    // A reader that follows the folder never sees half of it.
    fs::write(logs.join("draft"), batches.concat()).unwrap();
    fs::rename(logs.join("draft"), &path).unwrap();
    path
}

/// Spoils the last byte of a written segment's batch, and returns where that batch starts.
pub(crate) fn spoil(segment: &Path, index: usize) -> usize {
    let (mut log, len) = (fs::read(segment).unwrap(), batch().len());
    log[(index + 1) * len - 1] ^= 0xff;
    fs::write(segment, log).unwrap();
    index * len
}

//! Cutting the start off a real segment, with the matching start of each index.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(super) const EXTENSIONS: [&str; 3] = ["log", "index", "timeindex"];

/// One file of the segment at offset 0.
pub(super) fn file(partition: &Path, extension: &str) -> PathBuf {
    partition.join(format!("{:020}.{extension}", 0))
}

/// Copies the batches within the first `size` bytes. Returns how many records they hold.
pub(super) fn copy_start(from: &Path, to: &Path, size: u64) -> Result<u64> {
    let last_u32 = |entry: &[u8]| u64::from(u32::from_be_bytes(*entry.last_chunk().unwrap()));
    let (index, times) = (fs::read(file(from, "index"))?, fs::read(file(from, "timeindex"))?);
    // An entry of the one ends with a batch's position, and of the other with an offset.
    let beyond = index.chunks_exact(8).position(|entry| last_u32(entry) > size);
    let kept = beyond.and_then(|it| it.checked_sub(1)).context("the segment is too short")?;
    let len = last_u32(&index[kept * 8..][..8]);

    let (log, mut base_offset) = (File::open(file(from, "log"))?, [0; 8]);
    log.read_exact_at(&mut base_offset, len)?;
    let records = u64::from_be_bytes(base_offset);
    let kept_times = times.chunks_exact(12).take_while(|entry| last_u32(entry) < records).count();

    fs::create_dir_all(to)?;
    let mut copy = File::create(file(to, "log"))?;
    io::copy(&mut log.take(len), &mut copy)?;
    // Otherwise the kernel would be writing it out during the first measurements.
    copy.sync_all()?;
    fs::write(file(to, "index"), &index[..kept * 8])?;
    fs::write(file(to, "timeindex"), &times[..kept_times * 12])?;
    Ok(records)
}

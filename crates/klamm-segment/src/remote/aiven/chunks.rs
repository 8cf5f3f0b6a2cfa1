//! Where the compressed chunks of a log are.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::manifest::{Refusal, bad};
use crate::ErrorKind;

/// A whole chunk must fit in memory, so it has the same hard limit as a batch.
const MAX_CHUNK_LEN: u64 = 128 << 20;
/// The largest segment in chunks of 2 KiB.
const MAX_COUNT: u64 = 1 << 20;
/// A frame's magic, header and one block header.
const MIN_STORED_LEN: u64 = 9;
/// The count, the base and the width.
const HEADER_LEN: usize = 9;

/// The chunks of one log. All but the last hold `chunk_len` bytes of the original.
#[derive(Debug)]
pub(super) struct Chunks {
    pub(super) chunk_len: u64,
    pub(super) len: u64,
    /// Where each chunk starts in the object, and where the last one ends.
    starts: Vec<u64>,
}

impl Chunks {
    /// Reads the `table` of a log of `len` bytes whose object has `stored` bytes.
    pub(super) fn parse(
        table: &str,
        chunk_len: u64,
        len: u64,
        stored: u64,
    ) -> Result<Self, Refusal> {
        if len == 0 {
            return Ok(Self { chunk_len: 1, len, starts: vec![0] });
        }
        if chunk_len > MAX_CHUNK_LEN {
            let problem = format!("chunks of {chunk_len} bytes pass the limit of {MAX_CHUNK_LEN}");
            return Err((ErrorKind::TooLarge, problem));
        }
        if chunk_len == 0 || len.div_ceil(chunk_len) > MAX_COUNT.min(stored / MIN_STORED_LEN) {
            return bad(format!(
                "{len} bytes in chunks of {chunk_len} cannot be a log of {stored}"
            ));
        }
        let count = len.div_ceil(chunk_len) as usize;
        let frame = STANDARD.decode(table).ok();
        let table = frame.and_then(|it| zstd::bulk::decompress(&it, HEADER_LEN + 4 * count).ok());
        match table.and_then(|table| starts(&table, count)) {
            Some(starts) if starts[count] == stored => Ok(Self { chunk_len, len, starts }),
            Some(starts) => bad(format!("it gives {} bytes for a log of {stored}", starts[count])),
            None => bad(format!("`transformedChunks` is not a table of {count} chunks")),
        }
    }

    /// Where a run of chunks is in the object.
    pub(super) fn stored(&self, chunks: Range<usize>) -> Range<u64> {
        self.starts[chunks.start]..self.starts[chunks.end]
    }

    /// What a run of chunks holds of the original.
    pub(super) fn original(&self, chunks: Range<usize>) -> Range<u64> {
        chunks.start as u64 * self.chunk_len..self.len.min(chunks.end as u64 * self.chunk_len)
    }
}

fn starts(mut table: &[u8], count: usize) -> Option<Vec<u64>> {
    let mut take = |width: usize| {
        let bytes = table.split_off(..width)?;
        Some(bytes.iter().fold(0, |value, byte| value << 8 | u64::from(*byte)))
    };
    if take(4)? != count as u64 {
        return None;
    }
    let (base, width) = if count > 1 { (take(4)?, take(1)? as usize) } else { (0, 4) };
    if !(1..=4).contains(&width) {
        return None;
    }
    let mut starts = Vec::with_capacity(count + 1);
    starts.push(0);
    for index in 0..count {
        let size = if index + 1 < count { base + take(width)? } else { take(4)? };
        starts.push(starts[index] + Some(size).filter(|size| *size >= MIN_STORED_LEN)?);
    }
    table.is_empty().then_some(starts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_table_that_the_plugin_writes() {
        let chunks = Chunks::parse("KLUv/SAPeQAAAAAAAwAAAAoBAAoAAAAe", 100, 250, 60).unwrap();
        assert_eq!(chunks.starts, [0, 10, 30, 60]);
        assert_eq!((chunks.stored(1..3), chunks.original(1..3)), (10..60, 100..250));
    }
}

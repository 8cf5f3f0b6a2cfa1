//! Writing entries in any format.

mod draft;
mod legacy;
mod options;
mod v2;

use klamm_compress::{Codec, Compressor};
use klamm_wire::{Offset, TooLong};

pub use draft::Draft;
pub use options::{BatchOptions, NewRecord};

use crate::compress::Error as CodecError;
use crate::{ControlType, layout};

/// Collects records and writes them as one batch, one wrapper, or a run of plain messages.
///
/// It can be used again after [`finish`](Self::finish) or [`reset`](Self::reset), and then does
/// not allocate.
#[derive(Debug, Clone)]
pub struct BatchBuilder {
    draft: Draft,
    /// The records so far, encoded but not compressed.
    plain: Vec<u8>,
}

/// Why records could not be written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// Magic 0 and 1 cannot hold the thing named.
    #[error("magic 0 and 1 cannot hold {0}")]
    NeedsMagic2(&'static str),
    /// An offset is not above the one before it, or is too far from the base offset.
    #[error("offset {0} is out of order, or too far from the base offset")]
    BadOffset(Offset),
    /// A field, a record or the whole entry is over 2 GiB.
    #[error("{0} bytes is over the format's limit of 2 GiB")]
    TooLong(usize),
    /// The codec failed or is switched off.
    #[error(transparent)]
    Compress(#[from] CodecError),
}

impl From<TooLong> for EncodeError {
    fn from(error: TooLong) -> Self {
        Self::TooLong(error.len)
    }
}

impl BatchBuilder {
    /// An empty builder.
    pub fn new(options: BatchOptions) -> Self {
        Self { draft: Draft::new(options), plain: Vec::new() }
    }

    /// Drops any records and starts a batch with other options.
    pub fn reset(&mut self, options: BatchOptions) {
        self.plain.clear();
        self.draft = Draft::new(options);
    }

    /// Adds a record at the next offset. After an error the builder is as it was.
    pub fn push(&mut self, record: NewRecord<'_>) -> Result<(), EncodeError> {
        let start = self.plain.len();
        self.plain.resize(start + self.draft.record_len(&record)?, 0);
        let pushed = self.draft.push(&record, &mut self.plain[start..]);
        pushed.map(drop).inspect_err(|_| self.plain.truncate(start))
    }

    /// Adds a transaction marker, and makes this a transactional control batch.
    pub fn push_marker(&mut self, kind: ControlType, timestamp: i64) -> Result<(), EncodeError> {
        // The key is version 0 and the type; the value is version 0 and coordinator epoch 0.
        let [high, low] = kind.0.to_be_bytes();
        self.push(NewRecord::new().timestamp(timestamp).key(&[0, 0, high, low]).value(&[0; 6]))?;
        self.draft.options =
            self.draft.options.codec(Codec::None).transactional(true).control(true);
        Ok(())
    }

    /// Leaves a hole up to `offset`, as compaction does. Only magic 2 can keep a hole at the end.
    pub fn skip_to(&mut self, offset: Offset) -> Result<(), EncodeError> {
        if offset < self.draft.next_offset {
            return Err(EncodeError::BadOffset(offset));
        }
        self.draft.delta(offset)?;
        self.draft.next_offset = offset;
        Ok(())
    }

    /// The offset that the next record gets.
    pub fn next_offset(&self) -> Offset {
        self.draft.next_offset
    }

    /// The size of the records so far, before compression.
    pub fn plain_len(&self) -> usize {
        self.plain.len()
    }

    /// Appends what was pushed to `out`, and starts a batch at the next offset with the same options.
    ///
    /// With no records it writes nothing, except that a magic 2 batch which skipped offsets is
    /// written empty. After an error `out` and the builder are as they were.
    pub fn finish(
        &mut self,
        compressor: &mut Compressor,
        out: &mut Vec<u8>,
    ) -> Result<(), EncodeError> {
        self.draft.write(&self.plain, compressor, out)?;
        self.reset(self.draft.options.base_offset(self.draft.next_offset));
        Ok(())
    }
}

#[inline]
fn int32_len(len: usize) -> Result<i32, EncodeError> {
    i32::try_from(len).map_err(|_| EncodeError::TooLong(len))
}

/// Fills in the `INT32` at `at` with the number of bytes that follow it.
fn patch_len(bytes: &mut [u8], at: usize) -> Result<(), EncodeError> {
    let (prefix, rest) = bytes[at..].split_at_mut(4);
    prefix.copy_from_slice(&int32_len(rest.len())?.to_be_bytes());
    Ok(())
}

/// Fills in an entry's size, and the CRC at `crc_at`, which covers everything after it.
fn seal(entry: &mut [u8], crc_at: usize, checksum: fn(&[u8]) -> u32) -> Result<(), EncodeError> {
    patch_len(entry, layout::SIZE)?;
    let (crc, covered) = entry[crc_at..].split_at_mut(4);
    crc.copy_from_slice(&checksum(covered).to_be_bytes());
    Ok(())
}

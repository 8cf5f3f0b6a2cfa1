//! Where batches start and end, by their length fields alone.

use klamm_wire::Offset;

use crate::{Error, ErrorKind};

/// The offset that an entry starts with.
pub(crate) const OFFSET_LEN: usize = 8;
/// An entry's offset and size.
pub(crate) const HEADER_LEN: usize = 12;
/// The size field of an empty magic 0 message.
const MIN_SIZE: i32 = 14;

/// Why a log cannot be read on at some byte.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("the log is filled with zeros from here")]
    Zeros,
    #[error("the log ends {0} bytes into a batch")]
    Torn(u64),
    #[error("a batch's size, {0}, is impossible")]
    BadSize(i32),
    #[error("a batch of {len} bytes is over the limit of {limit}")]
    TooLarge { len: usize, limit: usize },
    #[error("{0}")]
    Batch(#[from] klamm_records::Error),
    #[error("the batch at offset {0} is out of order")]
    OutOfOrder(Offset),
}

impl Flaw {
    /// Whether an append in progress looks like this, in a preallocated log or another.
    pub(crate) fn may_be_unwritten(&self) -> bool {
        matches!(self, Self::Zeros | Self::Torn(_) | Self::BadSize(0))
    }

    pub(crate) fn at(&self, name: &str, byte: u64) -> Error {
        let too_large = matches!(self, Self::TooLarge { .. });
        let kind = if too_large { ErrorKind::TooLarge } else { ErrorKind::BadData };
        Error::new(kind, format_args!("{name}, byte {byte}: {self}"))
    }
}

/// The rest of a log from the start of a batch.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rest {
    pub(crate) len: u64,
    pub(crate) max_batch: usize,
}

impl Rest {
    /// At most `len` of its bytes.
    pub(crate) fn clip(self, len: usize) -> usize {
        self.len.min(len as u64) as usize
    }

    pub(crate) fn after(self, bytes: usize) -> Self {
        Self { len: self.len - bytes as u64, ..self }
    }

    /// The length of its first batch, if enough of `start` is there to tell.
    #[inline]
    pub(crate) fn first_len(self, start: &[u8]) -> Result<Option<usize>, Flaw> {
        let Some(header @ [.., a, b, c, d]) = start.first_chunk::<HEADER_LEN>() else {
            let torn = self.len < HEADER_LEN as u64;
            return if torn { Err(Flaw::Torn(self.len)) } else { Ok(None) };
        };
        let size = i32::from_be_bytes([*a, *b, *c, *d]);
        if size < MIN_SIZE {
            return Err(if *header == [0; HEADER_LEN] { Flaw::Zeros } else { Flaw::BadSize(size) });
        }
        match HEADER_LEN + size as usize {
            len if len as u64 > self.len => Err(Flaw::Torn(self.len)),
            len if len > self.max_batch => Err(Flaw::TooLarge { len, limit: self.max_batch }),
            len => Ok(Some(len)),
        }
    }

    /// The bytes to have before the first batch, of `len` bytes, counts as whole. They include the
    /// next header, since only that can bear out a batch's offset, which lies outside its CRC.
    pub(crate) fn needed(self, len: usize) -> usize {
        self.clip(len + HEADER_LEN)
    }

    /// The length of the whole batches that `start` starts with. Past the first, at most `most`.
    pub(crate) fn whole(self, start: &[u8], most: usize) -> usize {
        let mut at = 0;
        while let Ok(Some(len)) = self.after(at).first_len(&start[at..])
            && self.needed(at + len) <= start.len()
            && (at == 0 || at + len <= most)
        {
            at += len;
        }
        at
    }
}

/// The offset that `entry` starts with. A legacy wrapper has its last offset there.
#[inline]
pub(crate) fn stored_offset(entry: &[u8]) -> Option<Offset> {
    entry.first_chunk::<OFFSET_LEN>().map(|bytes| Offset(i64::from_be_bytes(*bytes)))
}

/// The length of an entry that [`Rest::whole`] has counted.
#[inline]
pub(crate) fn entry_len(entry: &[u8]) -> usize {
    let size = [entry[8], entry[9], entry[10], entry[11]];
    HEADER_LEN + u32::from_be_bytes(size) as usize
}

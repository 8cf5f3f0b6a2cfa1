//! Why an entry could not be read.

use klamm_wire::Offset;

use klamm_compress::Error as CodecError;

/// A bad entry, and where it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("batch at offset {offset}: {kind}")]
pub struct Error {
    offset: Offset,
    kind: ErrorKind,
}

impl Error {
    #[cold]
    pub(crate) fn new(offset: Offset, kind: ErrorKind) -> Self {
        Self { offset, kind }
    }

    /// The offset that the entry starts with. A legacy wrapper stores its last offset there.
    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// What is wrong with the entry.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}

/// What is wrong with an entry.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The size field is too small for the entry's format.
    #[error("its size, {0}, is impossible")]
    BadSize(i32),
    /// The magic byte is none that Kafka has used.
    #[error("unknown magic {0}")]
    UnknownMagic(i8),
    /// The codec is none that Kafka has used with this magic.
    #[error("unknown compression codec {0}")]
    UnknownCodec(u8),
    /// The bytes are not those that the CRC was computed over.
    #[error("CRC mismatch: stored {stored:#010x}, computed {computed:#010x}")]
    #[non_exhaustive]
    CrcMismatch {
        /// The CRC in the entry.
        stored: u32,
        /// The CRC of the entry's bytes.
        computed: u32,
    },
    /// The payload could not be inflated.
    #[error("{0}")]
    Inflate(CodecError),
    /// The record count is negative, or differs from the records that are there.
    #[error("its record count, {0}, does not match its contents")]
    BadCount(i32),
    /// Offsets overflow, fail to rise, or leave the range that the entry declares.
    #[error("its offsets are out of order or out of range")]
    BadOffsets,
    /// A record's fields do not fill its length exactly.
    #[error("record {index} is malformed: {cause}")]
    #[non_exhaustive]
    BadRecord {
        /// The record's place in the entry, from 0.
        index: usize,
        /// The first thing wrong with it.
        cause: klamm_wire::ErrorKind,
    },
    /// A legacy wrapper breaks the rule given.
    #[error("bad compressed message: {0}")]
    BadWrapper(&'static str),
    /// A control batch breaks the rule given.
    #[error("bad control batch: {0}")]
    BadControl(&'static str),
}

//! Why a partition cannot be read further.

use std::fmt;
use std::sync::Arc;

use klamm_wire::Offset;

use crate::TopicPartition;

/// A bad batch. Every record before it has been returned, and none of its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub(crate) partition: TopicPartition,
    pub(crate) offset: Offset,
    pub(crate) skip_to: Offset,
    pub(crate) origin: Option<Box<(Arc<str>, u64)>>,
    pub(crate) kind: ErrorKind,
}

/// What is wrong with a batch.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The batch is damaged, or in a format that is unknown or switched off.
    #[error("{}", .0.kind())]
    Batch(#[from] klamm_records::Error),
    /// The batch's offsets overlap a neighbour's, lie past the log's end, or are not those that it
    /// declares.
    #[error("the batch's offsets are out of order")]
    OutOfOrder,
    /// The batch inflates to more than this many bytes.
    #[error("the batch inflates to more than {0} bytes; raise max.inflated.bytes to read it")]
    TooLarge(usize),
    /// The batch has more records than this.
    #[error("the batch has more than {0} records; raise max.inflated.bytes to read it")]
    TooManyRecords(usize),
}

impl Error {
    /// The partition.
    pub fn partition(&self) -> &TopicPartition {
        &self.partition
    }

    /// The first offset that could not be read, which is where the position stays.
    pub fn offset(&self) -> Offset {
        self.offset
    }

    /// Where to seek to give up on the batch. If the headers round the damage do not agree on
    /// its end, this is only the next offset, and the error may come again there.
    pub fn skip_to(&self) -> Offset {
        self.skip_to
    }

    /// The file or object that holds the batch, and the byte that it starts at. A broker has none.
    pub fn origin(&self) -> Option<(&str, u64)> {
        self.origin.as_deref().map(|(name, byte)| (&**name, *byte))
    }

    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (topic, partition) = (self.partition.topic(), self.partition.partition());
        write!(f, "topic {topic}, partition {partition}, offset {}: ", self.offset)?;
        if let Some((name, byte)) = self.origin() {
            write!(f, "{name}, byte {byte}: ")?;
        }
        match &self.kind {
            ErrorKind::Batch(error) if error.offset() != self.offset => error.fmt(f),
            ErrorKind::Batch(error) => write!(f, "bad batch: {}", error.kind()),
            kind => kind.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

//! Why an archive cannot be opened or read further.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use klamm_chunk::TopicPartition;
use klamm_wire::Offset;

/// What went wrong, and where.
#[derive(Debug, Clone)]
pub struct Error(Arc<Inner>);

#[derive(Debug, Clone)]
struct Inner {
    kind: ErrorKind,
    message: String,
    partition: Option<TopicPartition>,
    offset: Option<Offset>,
    skip_to: Option<Offset>,
}

/// The cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or address makes no sense.
    Settings,
    /// There is no such bucket, folder, topic or partition.
    NotFound,
    /// The credentials are wrong, or lack the rights.
    Denied,
    /// A passing fault outlasted its retries.
    Unavailable,
    /// A listed file or object is gone.
    Vanished,
    /// A listed file or object was overwritten or cut.
    Changed,
    /// The names in the folder or bucket fit no known layout, or not the one asked for.
    Layout,
    /// The segment is encrypted.
    Encrypted,
    /// A segment, manifest or checkpoint is damaged.
    BadData,
    /// A batch is larger than the limits allow.
    TooLarge,
    /// The position lies before the first offset, which is [`Error::skip_to`].
    OutOfRange,
    /// The offsets from [`Error::offset`] are missing: up to [`Error::skip_to`], or without one, all
    /// that the archive had when it was listed.
    Gap,
    /// The operating system could not read a file.
    Io,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Arc::new(Inner { kind, message, partition: None, offset: None, skip_to: None }))
    }

    pub(crate) fn io(path: &Path, error: &io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::PermissionDenied => ErrorKind::Denied,
            _ => ErrorKind::Io,
        };
        Self::new(kind, format_args!("{}: {error}", path.display()))
    }

    /// Says where a cursor stands.
    pub(crate) fn at(mut self, partition: &TopicPartition, offset: Offset) -> Self {
        let inner = Arc::make_mut(&mut self.0);
        (inner.partition, inner.offset) = (Some(partition.clone()), Some(offset));
        self
    }

    pub(crate) fn skipping_to(mut self, offset: Offset) -> Self {
        Arc::make_mut(&mut self.0).skip_to = Some(offset);
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, in words, without the partition and offset.
    pub fn reason(&self) -> &str {
        &self.0.message
    }

    /// Whether the same call may succeed later.
    pub fn is_retriable(&self) -> bool {
        matches!(self.kind(), ErrorKind::Unavailable | ErrorKind::Vanished | ErrorKind::Changed)
    }

    /// The partition that was being read, if any.
    pub fn partition(&self) -> Option<&TopicPartition> {
        self.0.partition.as_ref()
    }

    /// The first offset that could not be read, which is where the cursor stays.
    pub fn offset(&self) -> Option<Offset> {
        self.0.offset
    }

    /// Where to seek to give up on what is damaged or missing, if reading can go on.
    pub fn skip_to(&self) -> Option<Offset> {
        self.0.skip_to
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(partition), Some(offset)) = (self.partition(), self.offset()) {
            let (topic, partition) = (partition.topic(), partition.partition());
            write!(f, "topic {topic}, partition {partition}, offset {offset}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<klamm_chunk::Error> for Error {
    fn from(error: klamm_chunk::Error) -> Self {
        use klamm_chunk::ErrorKind::{TooLarge, TooManyRecords};
        let (kind, what) = match error.kind() {
            what @ (TooLarge(_) | TooManyRecords(_)) => (ErrorKind::TooLarge, what),
            what => (ErrorKind::BadData, what),
        };
        let plain = match error.origin() {
            Some((name, byte)) => Self::new(kind, format_args!("{name}, byte {byte}: {what}")),
            None => Self::new(kind, what),
        };
        plain.at(error.partition(), error.offset()).skipping_to(error.skip_to())
    }
}

//! What goes wrong, and whom it concerns.

use std::fmt::{self, Display};
use std::sync::Arc;

use klamm_chunk::{Offset, TopicPartition};
use klamm_protocol::ErrorCode;

use crate::ResetCause;

/// A fault that retrying in silence cannot mend.
///
/// If it has a [`partition`](Self::partition), the other partitions flow on. That one keeps its
/// position and is tried again, so the error returns about once a second until its cause is gone or
/// the application seeks, pauses or unassigns the partition. Otherwise it concerns the whole client,
/// which tries again only once the error has been read.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Arc<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    partition: Option<TopicPartition>,
    offset: Option<Offset>,
    skip_to: Option<Offset>,
}

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an argument cannot be used.
    Settings,
    /// No broker could be reached in time, on first contact or for an assignment.
    Unreachable,
    /// TLS failed, or one side does not expect it.
    Tls,
    /// The credentials were refused, or one side does not expect any.
    Authentication,
    /// A broker sent something that is not a valid reply.
    Protocol,
    /// A broker and the client have no version of an API in common.
    UnsupportedVersion,
    /// A broker answered with this code.
    Refused(ErrorCode),
    /// The topic does not exist.
    UnknownTopic,
    /// The topic has no such partition.
    UnknownPartition,
    /// The partition is not assigned.
    NotAssigned,
    /// A batch is damaged, or in a format that is unknown or switched off.
    BadData,
    /// A reply or an inflated batch is over its limit.
    TooLarge,
    /// The position is no longer in the log, and the policy is
    /// [`ResetPolicy::Fail`](crate::ResetPolicy::Fail).
    PositionLost(ResetCause),
    /// The offsets from [`Error::offset`] up to [`Error::skip_to`] cannot be had.
    Gap,
    /// A read with a stop has got nothing for 30 s, though the log goes on. Either compaction has
    /// removed all the rest, or the broker's tiered storage is slow. Polling again waits on.
    Stalled,
    /// The partition's feed cannot be read.
    #[doc(hidden)]
    Feed,
    /// The partition has no start, and the policy is [`ResetPolicy::Fail`](crate::ResetPolicy::Fail).
    NoStart,
    /// So many separate stretches of the partition are not marked as done that no more is fetched.
    TooManyGaps,
    /// The application has held the whole memory budget for 30 seconds.
    MemoryHeld,
    /// The client was closed or dropped, or its runtime has stopped.
    Closed,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(Arc::new(Details { kind, message, partition: None, offset: None, skip_to: None }))
    }

    pub(crate) fn in_partition(
        kind: ErrorKind,
        partition: &TopicPartition,
        offset: Option<Offset>,
        cause: impl Display,
    ) -> Self {
        let (topic, index) = (partition.topic(), partition.partition());
        let place = offset.map(|offset| format!(", offset {offset}")).unwrap_or_default();
        let message = format!("topic {topic}, partition {index}{place}: {cause}");
        let partition = Some(partition.clone());
        Self(Arc::new(Details { kind, message, partition, offset, skip_to: None }))
    }

    pub(crate) fn with_skip_to(mut self, offset: Option<Offset>) -> Self {
        Arc::make_mut(&mut self.0).skip_to = offset;
        self
    }

    pub(crate) fn closed() -> Self {
        Self::new(ErrorKind::Closed, "the consumer is closed")
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The one partition that the error concerns, or `None` if it concerns the whole client.
    pub fn partition(&self) -> Option<&TopicPartition> {
        self.0.partition.as_ref()
    }

    /// That partition's position, which is the first offset that could not be read.
    pub fn offset(&self) -> Option<Offset> {
        self.0.offset
    }

    /// Where to seek to carry on: past a bad batch, or back to where a truncated log diverges.
    ///
    /// For a damaged batch it rests on the headers around the damage, so it is a best guess.
    pub fn skip_to(&self) -> Option<Offset> {
        self.0.skip_to
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Error").field(&self.0.kind).field(&self.0.message).finish()
    }
}

impl std::error::Error for Error {}

impl From<klamm_chunk::Error> for Error {
    fn from(error: klamm_chunk::Error) -> Self {
        use klamm_chunk::ErrorKind::{TooLarge, TooManyRecords};
        Self(Arc::new(Details {
            kind: match error.kind() {
                TooLarge(_) | TooManyRecords(_) => ErrorKind::TooLarge,
                _ => ErrorKind::BadData,
            },
            message: error.to_string(),
            partition: Some(error.partition().clone()),
            offset: Some(error.offset()),
            skip_to: Some(error.skip_to()),
        }))
    }
}

impl From<klamm_cluster::Error> for Error {
    fn from(error: klamm_cluster::Error) -> Self {
        use klamm_cluster::ErrorKind as Cause;
        let kind = match error.kind() {
            Cause::Settings => ErrorKind::Settings,
            Cause::Unreachable | Cause::TimedOut => ErrorKind::Unreachable,
            Cause::Tls => ErrorKind::Tls,
            Cause::Authentication => ErrorKind::Authentication,
            Cause::UnsupportedVersion => ErrorKind::UnsupportedVersion,
            Cause::TooLarge => ErrorKind::TooLarge,
            _ => ErrorKind::Protocol,
        };
        Self::new(kind, error)
    }
}

//! One error type over all the layers.

mod layers;

use std::fmt::{self, Display};
use std::sync::Arc;

use crate::{ErrorCode, Offset, ResetCause, TopicPartition, Undelivered};

/// A fault that retrying in silence cannot mend, or a call that has run out of time.
///
/// A consumer can be polled again after any error. If the error has a [`partition`](Self::partition),
/// the others flow on; that one keeps its position, and the error returns about once a second until
/// its cause is gone or the application seeks, pauses or unassigns the partition.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Arc<Details>);

#[derive(PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    is_retriable: bool,
    is_fatal: bool,
    partition: Option<TopicPartition>,
    offset: Option<Offset>,
    skip_to: Option<Offset>,
    code: Option<ErrorCode>,
    may_be_written: bool,
    undelivered: Option<Undelivered>,
}

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an argument cannot be used.
    Settings,
    /// No broker or store could be reached in time, on first contact or for an assignment.
    Unreachable,
    /// TLS failed, or one side does not expect it.
    Tls,
    /// The credentials were refused, or one side does not expect any.
    Authentication,
    /// A broker sent something that is not a valid reply.
    Protocol,
    /// A broker and the client have no version of an API in common.
    UnsupportedVersion,
    /// A broker answered a fetch, a look-up or a batch with this code.
    Refused(ErrorCode),
    /// The topic does not exist.
    UnknownTopic,
    /// The topic has no such partition.
    UnknownPartition,
    /// The partition is not assigned, or not as it was when the position was read.
    NotAssigned,
    /// A batch is damaged, or in a format that is unknown or switched off.
    BadData,
    /// A reply, an inflated batch or a record to send is over its limit.
    TooLarge,
    /// The position is no longer in the log, and the policy is
    /// [`ResetPolicy::Fail`](crate::ResetPolicy::Fail).
    PositionLost(ResetCause),
    /// The offsets from [`Error::offset`] up to [`Error::skip_to`] are missing from the archive, and no
    /// broker has them.
    Gap,
    /// A read with a stop has got nothing for 30 s, though the log goes on. Either compaction has
    /// removed all the rest, or the broker's tiered storage is slow. Polling again waits on.
    Stalled,
    /// The archive cannot be read: a wrong path, bucket, credentials or layout, an encrypted segment,
    /// or a fault of the disk.
    Archive,
    /// The partition has no committed offset, and the policy is
    /// [`ResetPolicy::Fail`](crate::ResetPolicy::Fail).
    NoStart,
    /// The application has held the whole memory budget for 30 seconds.
    MemoryHeld,
    /// The partition has 10,000 separate stretches that are not marked as done.
    TooManyGaps,
    /// The group does not let this consumer in. It asks again a second after the error is read.
    JoinRefused(ErrorCode),
    /// Another process has taken this consumer's `group.instance.id`. It does not join again.
    Fenced,
    /// The group's coordinator did not store an offset.
    CommitRefused(ErrorCode),
    /// The producer's `buffer.memory` stayed full for `max.block.ms`.
    BufferFull,
    /// The leader lacks records that were acknowledged, as after an unclean election.
    DataLoss,
    /// The broker can no longer tell whether it has the record, as after an earlier one timed out.
    InDoubt,
    /// A flush or a close did not see every record delivered. [`Error::undelivered`] has the counts.
    Undelivered,
    /// A call or a delivery got no final answer in time. A commit may or may not have been stored.
    TimedOut,
    /// The client was closed or dropped, or its runtime has stopped.
    Closed,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Arc::new(Details::new(kind, message)))
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether the cause can pass by itself, so that the same call may succeed later. If not, someone
    /// has to change a setting, a right or a position first.
    pub fn is_retriable(&self) -> bool {
        self.0.is_retriable
    }

    /// Whether the client has stopped for good, so that only a new one can go on.
    pub fn is_fatal(&self) -> bool {
        self.0.is_fatal
    }

    /// The one partition that the error concerns, or `None` if it concerns the whole consumer or
    /// comes from a producer.
    pub fn partition(&self) -> Option<&TopicPartition> {
        self.0.partition.as_ref()
    }

    /// The first offset of that partition that could not be read, or that is not marked.
    pub fn offset(&self) -> Option<Offset> {
        self.0.offset
    }

    /// Where to seek to carry on: past a bad batch or a gap, or back to where a truncated log diverges.
    ///
    /// For a damaged batch it rests on the headers around the damage, so it is a best guess.
    pub fn skip_to(&self) -> Option<Offset> {
        self.0.skip_to
    }

    /// The code that a broker refused with, if one did.
    pub fn code(&self) -> Option<ErrorCode> {
        self.0.code
    }

    /// Whether a record that has failed may be in the log all the same, because a request with it
    /// went unanswered. Sending it again could then write it twice.
    pub fn may_be_written(&self) -> bool {
        self.0.may_be_written
    }

    /// What a producer's `flush` or `close` has left undelivered.
    pub fn undelivered(&self) -> Option<Undelivered> {
        self.0.undelivered
    }
}

impl Details {
    fn new(kind: ErrorKind, message: impl Display) -> Self {
        let is_retriable = match kind {
            ErrorKind::Refused(code) => code.is_retriable(),
            ErrorKind::Unreachable
            | ErrorKind::TimedOut
            | ErrorKind::BufferFull
            | ErrorKind::Stalled
            | ErrorKind::InDoubt => true,
            _ => false,
        };
        let code = match kind {
            ErrorKind::Refused(code)
            | ErrorKind::JoinRefused(code)
            | ErrorKind::CommitRefused(code) => Some(code),
            _ => None,
        };
        Self {
            kind,
            message: message.to_string(),
            is_retriable,
            is_fatal: matches!(kind, ErrorKind::Closed | ErrorKind::Fenced),
            code,
            partition: None,
            offset: None,
            skip_to: None,
            may_be_written: false,
            undelivered: None,
        }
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

//! What a group refuses, and whether asking again can help.

use std::fmt::{self, Display};
use std::sync::Arc;

use klamm_chunk::TopicPartition;
use klamm_protocol::ErrorCode;

/// A fault that retrying in silence cannot mend, or a call that has run out of time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
    partition: Option<TopicPartition>,
}

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an argument cannot be used.
    Settings,
    /// A broker could not be talked to.
    Connection(klamm_cluster::ErrorKind),
    /// The coordinator does not let the member in. It asks again a second after the error is read.
    JoinRefused(ErrorCode),
    /// Another process has taken this static member's `group.instance.id`. It does not join again.
    Fenced,
    /// The coordinator did not store an offset.
    CommitRefused(ErrorCode),
    /// A broker refused a look-up.
    Refused(ErrorCode),
    /// The member does not own the partition, or not as it did when the position was read.
    NotAssigned,
    /// The coordinator gave no final answer in time. A commit may or may not have been stored.
    TimedOut,
    /// The member was closed or dropped, or its runtime has stopped.
    Closed,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string().into(), partition: None }
    }

    pub(crate) fn about(self, partition: &TopicPartition) -> Self {
        let (topic, index) = (partition.topic(), partition.partition());
        let message = format!("topic {topic}, partition {index}: {self}").into();
        Self { message, partition: Some(partition.clone()), ..self }
    }

    pub(crate) fn closed() -> Self {
        Self::new(ErrorKind::Closed, "the consumer is closed")
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The one partition that the error concerns, if there is one.
    pub fn partition(&self) -> Option<&TopicPartition> {
        self.partition.as_ref()
    }

    /// Whether the cause can pass by itself, so that the same call may succeed later.
    pub fn is_retriable(&self) -> bool {
        use klamm_cluster::ErrorKind::{TimedOut, Unreachable};
        match self.kind {
            ErrorKind::TimedOut | ErrorKind::Connection(Unreachable | TimedOut) => true,
            // These end when another member goes.
            ErrorKind::JoinRefused(
                ErrorCode::GROUP_MAX_SIZE_REACHED | ErrorCode::UNRELEASED_INSTANCE_ID,
            ) => true,
            ErrorKind::JoinRefused(code)
            | ErrorKind::CommitRefused(code)
            | ErrorKind::Refused(code) => code.is_retriable(),
            _ => false,
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<klamm_cluster::Error> for Error {
    fn from(error: klamm_cluster::Error) -> Self {
        Self::new(ErrorKind::Connection(error.kind()), error)
    }
}

/// A code, with what to do about it if that is known.
pub(crate) struct Explained(pub(crate) ErrorCode);

impl Display for Explained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let advice = match self.0 {
            ErrorCode::INCONSISTENT_GROUP_PROTOCOL => {
                "partition.assignment.strategy must name an assignor that all its members have"
            }
            ErrorCode::INVALID_SESSION_TIMEOUT => {
                "session.timeout.ms must lie within the broker's group.min.session.timeout.ms and \
                 group.max.session.timeout.ms"
            }
            ErrorCode::GROUP_AUTHORIZATION_FAILED => {
                "this client needs the right to read the group"
            }
            ErrorCode::TOPIC_AUTHORIZATION_FAILED => {
                "this client needs the right to read the topic"
            }
            ErrorCode::GROUP_MAX_SIZE_REACHED => {
                "the group has as many members as the broker allows"
            }
            ErrorCode::UNSUPPORTED_VERSION => {
                "the broker has this protocol switched off; try group.protocol=classic"
            }
            ErrorCode::UNSUPPORTED_ASSIGNOR => "check group.remote.assignor",
            ErrorCode::UNRELEASED_INSTANCE_ID => "another member still has this group.instance.id",
            ErrorCode::OFFSET_METADATA_TOO_LARGE => {
                "the broker's offset.metadata.max.bytes is the limit"
            }
            ErrorCode::UNKNOWN_MEMBER_ID => "while a group has members, only they may commit",
            code => return code.fmt(f),
        };
        write!(f, "{}; {advice}", self.0)
    }
}

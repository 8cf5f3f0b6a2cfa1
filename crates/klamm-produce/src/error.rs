//! Why a record was not taken or not delivered.

use std::fmt::{self, Display};
use std::sync::Arc;

use klamm_protocol::ErrorCode;

/// Why a record was not taken or not delivered. Cloning it does not allocate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Arc<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    code: Option<ErrorCode>,
    may_be_written: bool,
    is_fatal: bool,
    undelivered: Option<Undelivered>,
}

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting has a value that cannot be used.
    Settings,
    /// A broker could not be reached, or the connection broke, and no retry is left.
    Unreachable,
    /// `delivery.timeout.ms` ran out, or `max.block.ms` did before a broker described the topic.
    TimedOut,
    /// A broker sent something that is not a valid reply.
    Protocol,
    /// The brokers are too old for this, such as for headers before Kafka 0.11.
    UnsupportedVersion,
    /// A certificate was refused by either side, or only one side speaks TLS.
    Tls,
    /// The broker refused the credentials or the mechanism.
    Authentication,
    /// The topic does not exist.
    UnknownTopic,
    /// The topic has no such partition.
    UnknownPartition,
    /// `buffer.memory` stayed full for `max.block.ms`.
    BufferFull,
    /// The record is over a limit of the producer or of the topic.
    TooLarge,
    /// The broker refused the record, or the client may not write there.
    Refused(ErrorCode),
    /// The leader lacks records that were acknowledged, as after an unclean election.
    DataLoss,
    /// The broker can no longer tell whether it has the record, as after an earlier one timed out.
    InDoubt,
    /// Not every record was delivered. [`Error::undelivered`] has the counts.
    Undelivered,
    /// The producer was closed, or its runtime has ended.
    Closed,
}

/// The records that a flush or a close did not see delivered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Undelivered {
    failed: u64,
    pending: u64,
}

impl Undelivered {
    /// How many have failed since this handle's last flush.
    pub fn failed(&self) -> u64 {
        self.failed
    }

    /// How many had no outcome when the time was up. After a flush they are still on their way. After
    /// a close they have failed, though some may be in the log.
    pub fn pending(&self) -> u64 {
        self.pending
    }
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The broker's error code, if one is the cause.
    pub fn code(&self) -> Option<ErrorCode> {
        self.0.code
    }

    /// Whether the record may be in the log all the same, so that sending it again may repeat it.
    pub fn may_be_written(&self) -> bool {
        self.0.may_be_written
    }

    /// Whether the producer has stopped for good, so that only a new one can send.
    pub fn is_fatal(&self) -> bool {
        self.0.is_fatal
    }

    /// The counts, in an error from a flush or a close.
    pub fn undelivered(&self) -> Option<Undelivered> {
        self.0.undelivered
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(Arc::new(Details {
            kind,
            message,
            code: None,
            may_be_written: false,
            is_fatal: false,
            undelivered: None,
        }))
    }

    /// A broker's answer, with what to do about it where that is known.
    pub(crate) fn refused(code: ErrorCode, words: Option<&str>) -> Self {
        let (kind, advice) = match code {
            ErrorCode::MESSAGE_TOO_LARGE => {
                (ErrorKind::TooLarge, "; raise the topic's max.message.bytes")
            }
            ErrorCode::RECORD_LIST_TOO_LARGE => {
                (ErrorKind::TooLarge, "; raise the topic's segment.bytes")
            }
            ErrorCode::CLUSTER_AUTHORIZATION_FAILED => (
                ErrorKind::Refused(code),
                "; allow the client IdempotentWrite, or set enable.idempotence=false",
            ),
            ErrorCode::UNSUPPORTED_FOR_MESSAGE_FORMAT => (
                ErrorKind::UnsupportedVersion,
                "; the topic has an old message format, so set enable.idempotence=false",
            ),
            ErrorCode::UNKNOWN_TOPIC_OR_PARTITION => (ErrorKind::UnknownTopic, ""),
            _ => (ErrorKind::Refused(code), ""),
        };
        let words = words.filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
        let message = format!("the broker answered {code}{}{advice}", words.unwrap_or_default());
        Self::new(kind, message).edit(|it| it.code = Some(code))
    }

    pub(crate) fn missing_topic(message: impl Display) -> Self {
        let code = ErrorCode::UNKNOWN_TOPIC_OR_PARTITION;
        Self::new(ErrorKind::UnknownTopic, message).edit(|it| it.code = Some(code))
    }

    pub(crate) fn not_delivered(failed: u64, pending: u64, cause: Option<&Self>) -> Self {
        let records = |count| format!("{count} record{}", if count == 1 { "" } else { "s" });
        let mut message = match (failed, pending) {
            (_, 0) => format!("{} failed", records(failed)),
            (0, _) => format!("{} had no outcome in time", records(pending)),
            _ => format!("{} failed and {pending} had no outcome in time", records(failed)),
        };
        if let Some(cause) = cause {
            message = format!("{message}: {cause}");
        }
        // The records that failed have said so themselves. Those that were lost cannot.
        let loss = cause.map(Self::kind).filter(|kind| *kind == ErrorKind::DataLoss);
        Self::new(loss.unwrap_or(ErrorKind::Undelivered), message).edit(|it| {
            (it.code, it.is_fatal) =
                (cause.and_then(Self::code), cause.is_some_and(Self::is_fatal));
            // Only the last failure is known here, so it cannot speak for the others.
            it.may_be_written = true;
            it.undelivered = Some(Undelivered { failed, pending });
        })
    }

    /// The same error, saying what it is about.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        self.edit(|it| it.message = format!("{subject}: {}", it.message))
    }

    pub(crate) fn in_doubt(self) -> Self {
        self.edit(|it| {
            it.may_be_written = true;
            it.message += "; the record may be in the log";
        })
    }

    pub(crate) fn fatal(self) -> Self {
        self.edit(|it| it.is_fatal = true)
    }

    fn edit(mut self, edit: impl FnOnce(&mut Details)) -> Self {
        edit(Arc::make_mut(&mut self.0));
        self
    }
}

impl From<klamm_cluster::Error> for Error {
    fn from(error: klamm_cluster::Error) -> Self {
        use klamm_cluster::ErrorKind as Theirs;
        let kind = match error.kind() {
            Theirs::Settings => ErrorKind::Settings,
            Theirs::TimedOut => ErrorKind::TimedOut,
            Theirs::Protocol | Theirs::TooLarge => ErrorKind::Protocol,
            Theirs::UnsupportedVersion => ErrorKind::UnsupportedVersion,
            Theirs::Tls => ErrorKind::Tls,
            Theirs::Authentication => ErrorKind::Authentication,
            _ => ErrorKind::Unreachable,
        };
        Self::new(kind, error)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

//! Why a broker could not be talked to.

use std::fmt::Display;
use std::sync::Arc;

use klamm_protocol::{DecodeError, EncodeError};

use crate::Address;

/// A failed connection or request. The connection that it happened on must not be used again.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
    evidence: Evidence,
}

/// What an error's kind rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Firm,
    /// The peer closed the connection without saying why.
    HangUp,
    /// The peer answered in another protocol, as a proxy does while its broker is down.
    Foreign,
}

/// The broad cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting has a value that cannot be used.
    Settings,
    /// A broker could not be reached, or the connection broke. Once a cluster has answered, a
    /// handshake with something that is not a broker counts too.
    Unreachable,
    /// A broker did not answer in time.
    TimedOut,
    /// The peer sent something that is not a valid Kafka reply.
    Protocol,
    /// The broker and the client have no version of an API in common.
    UnsupportedVersion,
    /// A reply is larger than [`Settings::max_frame_bytes`](crate::Settings::max_frame_bytes).
    TooLarge,
    /// A certificate was refused by either side, or only one side speaks TLS.
    Tls,
    /// The broker refused the credentials or the mechanism, or only one side speaks SASL.
    Authentication,
}

impl Error {
    /// An error with this text, for code that stands in for a connection.
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string().into(), evidence: Evidence::Firm }
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the fault can pass by itself, so that trying again makes sense.
    pub fn is_retriable(&self) -> bool {
        matches!(self.kind, ErrorKind::Unreachable | ErrorKind::TimedOut)
    }

    /// The same error, naming the broker that it came from.
    #[must_use]
    #[doc(hidden)]
    pub fn at(self, address: &Address) -> Self {
        Self { message: format!("broker {address}: {self}").into(), ..self }
    }

    pub(crate) fn hang_up(message: impl Display) -> Self {
        Self { evidence: Evidence::HangUp, ..Self::new(ErrorKind::Unreachable, message) }
    }

    pub(crate) fn is_hang_up(&self) -> bool {
        self.evidence == Evidence::HangUp
    }

    /// A TLS error in which neither side has turned the other down.
    pub(crate) fn foreign(message: impl Display) -> Self {
        Self { evidence: Evidence::Foreign, ..Self::new(ErrorKind::Tls, message) }
    }

    /// A handshake's error as it counts once the settings have worked: an answer that makes no
    /// sense is then the network's fault.
    pub(crate) fn excuse(self) -> Self {
        if self.kind == ErrorKind::Protocol || self.evidence == Evidence::Foreign {
            return Self { kind: ErrorKind::Unreachable, ..self };
        }
        self
    }

    /// The same error, with a guess at its cause.
    pub(crate) fn blame(self, kind: ErrorKind, reason: impl Display) -> Self {
        Self { kind, message: format!("{self}: {reason}").into(), ..self }
    }

    /// Whether one side has turned the other down, and that is known rather than guessed.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.kind, ErrorKind::Tls | ErrorKind::Authentication) && !self.is_hang_up()
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        Self::new(ErrorKind::Protocol, error)
    }
}

impl From<EncodeError> for Error {
    fn from(error: EncodeError) -> Self {
        Self::new(ErrorKind::Settings, error)
    }
}

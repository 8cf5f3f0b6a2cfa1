//! Why one call to a store failed.

use std::{fmt, io};

/// A failed call to a [`Store`](super::Store). The reader adds the address to its message.
#[derive(Debug, Clone)]
pub struct StoreError {
    kind: StoreErrorKind,
    message: String,
}

/// What a reader should make of a [`StoreError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StoreErrorKind {
    /// There is no such bucket or object.
    NotFound,
    /// The object is no longer the one that was listed.
    Changed,
    /// The credentials are wrong, or lack the rights.
    Denied,
    /// The region, the endpoint or the trusted certificates are wrong.
    Settings,
    /// The fault may pass. Only this kind is retried.
    Transient,
    /// Anything else.
    Other,
}

impl StoreError {
    /// An error with a message of one line, which must hold no secret.
    pub fn new(kind: StoreErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// The cause.
    pub fn kind(&self) -> StoreErrorKind {
        self.kind
    }

    pub(crate) fn changed() -> Self {
        Self::new(StoreErrorKind::Changed, "it was overwritten after it was listed")
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for StoreError {}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind as Io;
        let kind = match error.kind() {
            Io::NotFound => StoreErrorKind::NotFound,
            Io::PermissionDenied => StoreErrorKind::Denied,
            Io::BrokenPipe
            | Io::ConnectionAborted
            | Io::ConnectionRefused
            | Io::ConnectionReset
            | Io::Interrupted
            | Io::StaleNetworkFileHandle
            | Io::TimedOut => StoreErrorKind::Transient,
            _ => StoreErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

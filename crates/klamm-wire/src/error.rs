//! What can go wrong while reading or writing a primitive.

/// Why a primitive could not be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input ends inside a value.
    #[error("the data ends inside a value")]
    UnexpectedEnd,
    /// A varint goes on past 5 bytes, or a varlong past 10.
    #[error("a varint is too long")]
    VarintTooLong,
    /// A length or count is negative, or larger than the bytes that are left.
    #[error("a length or count is impossible")]
    BadLength,
    /// A value that may not be null is null.
    #[error("a required value is null")]
    UnexpectedNull,
    /// A string is not UTF-8.
    #[error("a string is not UTF-8")]
    InvalidUtf8,
    /// One of `nom`'s own combinators refused the input.
    #[error("the data does not match what is expected")]
    Mismatch,
}

/// A failed parse: the cause, and the start of the value that has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{kind}, {remaining} bytes before the end")]
pub struct ParseError {
    kind: ErrorKind,
    remaining: usize,
}

impl ParseError {
    /// An error in the value at the start of `input`.
    pub fn new(kind: ErrorKind, input: &[u8]) -> Self {
        Self { kind, remaining: input.len() }
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where the bad value starts in `whole`, the input that parsing began with.
    pub fn position(&self, whole: &[u8]) -> usize {
        whole.len().saturating_sub(self.remaining)
    }
}

impl nom::error::ParseError<&[u8]> for ParseError {
    fn from_error_kind(input: &[u8], kind: nom::error::ErrorKind) -> Self {
        match kind {
            nom::error::ErrorKind::Eof => Self::new(ErrorKind::UnexpectedEnd, input),
            _ => Self::new(ErrorKind::Mismatch, input),
        }
    }

    fn append(_: &[u8], _: nom::error::ErrorKind, inner: Self) -> Self {
        inner
    }
}

impl From<nom::Err<ParseError>> for ParseError {
    fn from(error: nom::Err<ParseError>) -> Self {
        match error {
            nom::Err::Error(error) | nom::Err::Failure(error) => error,
            nom::Err::Incomplete(_) => Self::new(ErrorKind::UnexpectedEnd, &[]),
        }
    }
}

/// A value is longer than its length prefix can say. Nothing was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a length of {len} is over the format's limit of {limit}")]
#[non_exhaustive]
pub struct TooLong {
    /// The value's length.
    pub len: usize,
    /// The most that the prefix can say.
    pub limit: usize,
}

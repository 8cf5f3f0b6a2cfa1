//! Reads the fields of one message in one version.

use klamm_wire::parse::{self, Parsed, TaggedFields};
use klamm_wire::{ErrorKind, ParseError};

use super::Wire;
use crate::{ApiKey, ApiVersion, DecodeError, DecodeErrorKind};

/// The bytes that are left, and the form that they are in.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    version: ApiVersion,
    flexible: bool,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], version: ApiVersion, flexible: bool) -> Self {
        Self { rest: bytes, version, flexible }
    }

    #[inline]
    pub(crate) fn version(&self) -> ApiVersion {
        self.version
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Reads a field. If it is null where the version forbids that, `is_forbidden` says so.
    #[inline(always)]
    pub(crate) fn field<T: Wire<'a>>(
        &mut self,
        name: &'static str,
        is_forbidden: impl FnOnce(&T) -> bool,
    ) -> ReadResult<T> {
        let start = *self;
        match T::read(self) {
            Ok(value) if is_forbidden(&value) => {
                Err(start.malformed(ErrorKind::UnexpectedNull).within(name))
            }
            Ok(value) => Ok(value),
            Err(error) => Err(error.within(name)),
        }
    }

    /// The tagged fields that end the struct `name`, each as a reader of its own.
    #[inline(always)]
    pub(crate) fn tagged_fields(&mut self, name: &'static str) -> ReadResult<Option<Tagged<'a>>> {
        match self.rest {
            _ if !self.flexible => Ok(None),
            // Nearly every struct has none.
            [0, rest @ ..] => {
                self.rest = rest;
                Ok(None)
            }
            _ => {
                let fields =
                    self.parse(parse::tagged_fields).map_err(|error| error.within(name))?;
                Ok(Some(Tagged { fields, version: self.version }))
            }
        }
    }

    #[inline(always)]
    pub(crate) fn array_len(&mut self) -> ReadResult<Option<usize>> {
        if self.flexible {
            self.parse(parse::compact_array_len)
        } else {
            self.parse(parse::array_len)
        }
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self) -> ReadResult<Option<&'a [u8]>> {
        if self.flexible {
            self.parse(parse::compact_nullable_bytes)
        } else {
            self.parse(parse::nullable_bytes)
        }
    }

    pub(crate) fn string(&mut self) -> ReadResult<Option<&'a str>> {
        if !self.flexible {
            return self.parse(parse::nullable_string);
        }
        let start = *self;
        match self.parse(parse::compact_nullable_string)? {
            // The prefix could say more, but Kafka keeps the old limit.
            Some(text) if text.len() > i16::MAX as usize => {
                Err(start.malformed(ErrorKind::BadLength))
            }
            text => Ok(text),
        }
    }

    #[inline(always)]
    pub(crate) fn parse<T>(&mut self, parser: impl Fn(&'a [u8]) -> Parsed<'a, T>) -> ReadResult<T> {
        match parser(self.rest) {
            Ok((rest, value)) => {
                self.rest = rest;
                Ok(value)
            }
            Err(error) => Err(self.parse_failure(error.into())),
        }
    }

    #[cold]
    fn parse_failure(self, error: ParseError) -> ReadError {
        let rest = &self.rest[error.position(self.rest)..];
        Self { rest, ..self }.malformed(error.kind())
    }

    pub(crate) fn malformed(self, kind: ErrorKind) -> ReadError {
        self.fail(DecodeErrorKind::Malformed(kind))
    }

    /// An error in the value that comes next.
    pub(crate) fn fail(self, kind: DecodeErrorKind) -> ReadError {
        ReadError { kind, field: None, address: self.rest.as_ptr().addr() }
    }
}

/// Iterates over tagged fields, as each one's tag and a reader of its value.
pub(crate) struct Tagged<'a> {
    fields: TaggedFields<'a>,
    version: ApiVersion,
}

impl<'a> Iterator for Tagged<'a> {
    type Item = (u32, Reader<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        self.fields.next().map(|(tag, value)| (tag, Reader::new(value, self.version, true)))
    }
}

pub(crate) type ReadResult<T> = Result<T, ReadError>;

/// The part of a [`DecodeError`] that is known deep inside a message.
pub(crate) struct ReadError {
    kind: DecodeErrorKind,
    field: Option<&'static str>,
    /// Where the bad value is in memory, so that no reader has to count its distance from the
    /// start.
    address: usize,
}

impl ReadError {
    /// Names the field, unless one further in has been named.
    #[inline]
    pub(crate) fn within(self, field: &'static str) -> Self {
        Self { field: self.field.or(Some(field)), ..self }
    }

    pub(crate) fn locate(self, api: ApiKey, version: ApiVersion, whole: &[u8]) -> DecodeError {
        let position = self.address.saturating_sub(whole.as_ptr().addr());
        let field = self.field.unwrap_or_default();
        DecodeError { api, version, field, position, kind: self.kind }
    }
}

//! How values go to and from bytes. The API modules only list their fields.

mod reader;
mod schema;
mod types;
mod writer;

pub(crate) use reader::{ReadResult, Reader};
pub(crate) use schema::{impl_message, schema};
pub(crate) use writer::{WriteResult, Writer};

use crate::{ApiVersion, DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind, Request};

/// A type that a field can have.
pub(crate) trait Wire<'a>: Sized {
    fn read(reader: &mut Reader<'a>) -> ReadResult<Self>;
    fn write(&self, writer: &mut Writer<'_>) -> WriteResult;
}

/// A type behind a length prefix, which can also say null. Both `T` and `Option<T>` are [`Wire`].
pub(crate) trait Nullable<'a>: Sized {
    fn read_nullable(reader: &mut Reader<'a>) -> ReadResult<Option<Self>>;
    fn write_nullable(value: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult;
}

/// What an error names when the version itself is at fault.
pub(crate) const VERSION_FIELD: &str = "the version";

/// Reads a body of the API `R`.
pub(crate) fn decode<'a, R: Request, T: Wire<'a>>(
    bytes: &'a [u8],
    version: ApiVersion,
) -> Result<T, DecodeError> {
    let mut reader = Reader::new(bytes, version, R::is_flexible(version));
    let body = if R::VERSIONS.contains(version) {
        T::read(&mut reader)
    } else {
        Err(reader.fail(DecodeErrorKind::UnsupportedVersion(R::VERSIONS)).within(VERSION_FIELD))
    };
    body.map_err(|error| error.locate(R::KEY, version, bytes))
}

/// Appends a body of the API `R`, or nothing.
pub(crate) fn encode<'a, R: Request, T: Wire<'a>>(
    body: &T,
    version: ApiVersion,
    out: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    let start = out.len();
    let mut writer = Writer::new(out, version, R::is_flexible(version));
    let written = if R::VERSIONS.contains(version) {
        body.write(&mut writer)
    } else {
        Err(writer.fail(EncodeErrorKind::UnsupportedVersion(R::VERSIONS)).within(VERSION_FIELD))
    };
    written
        .map_err(|error| error.locate(R::KEY, version, start))
        .inspect_err(|_| out.truncate(start))
}

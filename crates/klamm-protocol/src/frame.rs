//! Whole frames: a size, a header and a body.
//!
//! The encoders write the size. The decoders take a frame without it, since whoever reads from the
//! socket has already used it up.

use klamm_wire::write;

use crate::codec::{ReadResult, Reader, WriteResult, Writer};
use crate::{
    ApiKey, ApiVersion, DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind, Message,
    Request,
};

/// What comes before the body of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct RequestHeader<'a> {
    /// The API.
    pub api_key: ApiKey,
    /// The version of the body, and of the response.
    pub api_version: ApiVersion,
    /// A number that the response repeats.
    pub correlation_id: i32,
    /// The client's name in the broker's logs and quotas.
    pub client_id: Option<&'a str>,
}

impl<'a> RequestHeader<'a> {
    /// Reads the header of any request, so that a broker knows what to pass to [`decode_request`].
    /// `frame` is without its four bytes of size.
    pub fn peek(frame: &'a [u8]) -> Option<Self> {
        Self::read(&mut Reader::new(frame, 0, false)).ok()
    }

    /// Reads up to the tagged fields. The client id is never compact, so that this works for any
    /// API.
    fn read(reader: &mut Reader<'a>) -> ReadResult<Self> {
        Ok(Self {
            api_key: reader.field("RequestHeader.api_key", |_| false)?,
            api_version: reader.field("RequestHeader.api_version", |_| false)?,
            correlation_id: reader.field("RequestHeader.correlation_id", |_| false)?,
            client_id: reader.field("RequestHeader.client_id", |_| false)?,
        })
    }

    fn write(&self, writer: &mut Writer<'_>) -> WriteResult {
        write::int16(writer.out(), self.api_key.0);
        write::int16(writer.out(), self.api_version);
        write::int32(writer.out(), self.correlation_id);
        writer.field("RequestHeader.client_id", &self.client_id, false)
    }
}

/// What comes before the body of a response.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResponseHeader {
    /// The number from the request's header.
    pub correlation_id: i32,
}

impl ResponseHeader {
    /// Reads the header of any response, so that a client can match it to a request. `frame` is
    /// without its four bytes of size.
    pub fn peek(frame: &[u8]) -> Option<Self> {
        Self::read(&mut Reader::new(frame, 0, false)).ok()
    }

    fn read(reader: &mut Reader<'_>) -> ReadResult<Self> {
        Ok(Self { correlation_id: reader.field("ResponseHeader.correlation_id", |_| false)? })
    }
}

/// Appends a request to `out` as a whole frame, with its size.
pub fn encode_request<'a, R: Request + Message<'a>>(
    out: &mut Vec<u8>,
    version: ApiVersion,
    correlation_id: i32,
    client_id: Option<&str>,
    request: &R,
) -> Result<(), EncodeError> {
    let header = RequestHeader { api_key: R::KEY, api_version: version, correlation_id, client_id };
    encode_frame(out, R::KEY, version, R::is_flexible(version), |out| header.write(out), request)
}

/// Reads the response to a request that was sent in `version`, from a frame without its size.
pub fn decode_response<R: Request>(
    frame: &[u8],
    version: ApiVersion,
) -> Result<(ResponseHeader, R::Response<'_>), DecodeError> {
    let mut reader = Reader::new(frame, version, response_header_has_tags::<R>(version));
    let header = ResponseHeader::read(&mut reader)
        .and_then(|header| reader.tagged_fields("ResponseHeader").map(|_| header))
        .map_err(|error| error.locate(R::KEY, version, frame))?;
    Ok((header, decode_body(frame, reader)?))
}

/// Reads a request of the API `R`, from a frame without its size.
pub fn decode_request<'a, R: Request + Message<'a>>(
    frame: &'a [u8],
) -> Result<(RequestHeader<'a>, R), DecodeError> {
    let start = Reader::new(frame, 0, false);
    let mut reader = start;
    let header = RequestHeader::read(&mut reader).map_err(|error| {
        let version = frame.get(2..4).map_or(0, |bytes| i16::from_be_bytes([bytes[0], bytes[1]]));
        error.locate(R::KEY, version, frame)
    })?;
    let version = header.api_version;
    if header.api_key != R::KEY {
        let error = start.fail(DecodeErrorKind::UnexpectedValue).within("RequestHeader.api_key");
        return Err(error.locate(R::KEY, version, frame));
    }
    let mut reader = Reader::new(reader.rest(), version, R::is_flexible(version));
    reader.tagged_fields("RequestHeader").map_err(|error| error.locate(R::KEY, version, frame))?;
    Ok((header, decode_body(frame, reader)?))
}

/// Appends the response to a request that came in `version` to `out` as a whole frame, with its
/// size.
pub fn encode_response<R: Request>(
    out: &mut Vec<u8>,
    version: ApiVersion,
    correlation_id: i32,
    response: &R::Response<'_>,
) -> Result<(), EncodeError> {
    let header = |out: &mut Writer<'_>| out.field("ResponseHeader", &correlation_id, false);
    encode_frame(out, R::KEY, version, response_header_has_tags::<R>(version), header, response)
}

/// A client reads the answer to ApiVersions before it knows what the broker speaks, so that header
/// never changes.
fn response_header_has_tags<R: Request>(version: ApiVersion) -> bool {
    R::KEY != ApiKey::API_VERSIONS && R::is_flexible(version)
}

fn decode_body<'a, M: Message<'a>>(frame: &[u8], body: Reader<'a>) -> Result<M, DecodeError> {
    let header_len = frame.len() - body.rest().len();
    M::decode(body.rest(), body.version())
        .map_err(|error| DecodeError { position: header_len + error.position, ..error })
}

fn encode_frame<'a>(
    out: &mut Vec<u8>,
    api: ApiKey,
    version: ApiVersion,
    header_has_tags: bool,
    header: impl FnOnce(&mut Writer<'_>) -> WriteResult,
    body: &impl Message<'a>,
) -> Result<(), EncodeError> {
    let start = out.len();
    let append = |out: &mut Vec<u8>| {
        write::int32(out, 0);
        header(&mut Writer::new(out, version, false))
            .map_err(|error| error.locate(api, version, start))?;
        Writer::new(out, version, header_has_tags).begin_tags();
        let header_len = out.len() - start;
        body.encode(version, out)
            .map_err(|error| EncodeError { position: header_len + error.position, ..error })?;

        // A frame's size has the same form and the same limit as an array's count.
        let (mut size, rest) = out[start..].split_at_mut(size_of::<i32>());
        write::array_len(&mut size, Some(rest.len())).map_err(|error| {
            let kind = EncodeErrorKind::TooLong(error);
            EncodeError { api, version, field: "the frame's size", position: 0, kind }
        })
    };
    append(out).inspect_err(|_| out.truncate(start))
}

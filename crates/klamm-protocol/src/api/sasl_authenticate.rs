//! SaslAuthenticate: carries one round of a SASL exchange.

use std::fmt;

use crate::codec::{Nullable, ReadResult, Reader, WriteResult, Writer, impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for SaslAuthenticateRequest {
    const KEY: ApiKey = ApiKey::SASL_AUTHENTICATE;
    const VERSIONS: VersionRange = VersionRange::new(0, 2);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(2);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = None;
    type Response<'r> = SaslAuthenticateResponse;
}

impl_message!(SaslAuthenticateRequest, SaslAuthenticateResponse);

schema! {
    /// The client's turn.
    pub struct SaslAuthenticateRequest {
        /// The mechanism's message.
        auth_bytes: Token [0..],
    }

    /// The broker's turn.
    pub struct SaslAuthenticateResponse {
        /// Why authentication failed.
        error_code: ErrorCode [0..],
        /// The error in words.
        error_message: Option<String> [0..] = Some(String::new()),
        /// The mechanism's message.
        auth_bytes: Token [0..],
        /// How soon the client has to authenticate again (KIP-368), or 0 for never.
        session_lifetime_ms: i64 [1..],
    }
}

/// A SASL message. It may hold a password, so `Debug` shows neither its bytes nor its length.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Token(pub Vec<u8>);

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

impl Nullable<'_> for Token {
    fn read_nullable(reader: &mut Reader<'_>) -> ReadResult<Option<Self>> {
        Ok(reader.bytes()?.map(|bytes| Self(bytes.to_vec())))
    }

    fn write_nullable(token: Option<&Self>, writer: &mut Writer<'_>) -> WriteResult {
        writer.bytes(token.map(|token| token.0.as_slice()))
    }
}

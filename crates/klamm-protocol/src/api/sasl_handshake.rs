//! SaslHandshake: picks a SASL mechanism.
//!
//! After v0 the tokens travel as bare frames, and after v1 in
//! [`sasl_authenticate`](crate::sasl_authenticate) requests.

use crate::codec::{impl_message, schema};
use crate::{ApiKey, ApiVersion, ErrorCode, Request, VersionRange};

impl Request for SaslHandshakeRequest {
    const KEY: ApiKey = ApiKey::SASL_HANDSHAKE;
    const VERSIONS: VersionRange = VersionRange::new(0, 1);
    const FLEXIBLE_FROM: Option<ApiVersion> = None;
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = None;
    type Response<'r> = SaslHandshakeResponse;
}

impl_message!(SaslHandshakeRequest, SaslHandshakeResponse);

schema! {
    /// Proposes a mechanism.
    pub struct SaslHandshakeRequest {
        /// Its name, such as `SCRAM-SHA-256`.
        mechanism: String [0..],
    }

    /// Accepts or refuses the mechanism.
    pub struct SaslHandshakeResponse {
        /// Why it is refused.
        error_code: ErrorCode [0..],
        /// The mechanisms that the listener has.
        mechanisms: Vec<String> [0..],
    }
}

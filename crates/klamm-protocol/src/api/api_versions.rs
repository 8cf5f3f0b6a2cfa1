//! ApiVersions: asks which versions of each API a broker speaks. It opens every connection.
//!
//! A broker that finds the request too new answers in v0 with `UNSUPPORTED_VERSION`. The response's
//! codec follows that rule both ways, whatever version it is given.

use crate::codec::{self, impl_message, schema};
use crate::{
    ApiKey, ApiVersion, DecodeError, EncodeError, ErrorCode, Message, Request, VersionRange,
};

impl Request for ApiVersionsRequest {
    const KEY: ApiKey = ApiKey::API_VERSIONS;
    const VERSIONS: VersionRange = VersionRange::new(0, 4);
    const FLEXIBLE_FROM: Option<ApiVersion> = Some(3);
    const CLIENT_THROTTLES_FROM: Option<ApiVersion> = Some(2);
    type Response<'r> = ApiVersionsResponse;
}

impl_message!(ApiVersionsRequest);

schema! {
    /// Asks for a broker's versions.
    pub struct ApiVersionsRequest {
        /// The client library. Brokers want ASCII letters and digits, with `-` and `.` only inside.
        client_software_name: String [3..],
        /// The library's version, under the same rule.
        client_software_version: String [3..],
    }

    /// A broker's versions.
    pub struct ApiVersionsResponse {
        /// Why the request failed.
        error_code: ErrorCode [0..],
        /// The APIs on offer. With `UNSUPPORTED_VERSION`, at most ApiVersions itself.
        api_keys: Vec<SupportedApi> [0..],
        /// How long a quota holds the client back.
        throttle_time_ms: i32 [1..],
        /// The feature levels that this broker could run at.
        supported_features: Vec<SupportedFeatureKey> [3.., tag 0],
        /// Rises when the finalized features change. It is -1 if they are not known.
        finalized_features_epoch: i64 [3.., tag 1] = -1,
        /// The feature levels that the cluster runs at.
        finalized_features: Vec<FinalizedFeatureKey> [3.., tag 2],
        /// Whether a controller is set up to take over from ZooKeeper.
        zk_migration_ready: bool [3.., tag 3],
    }

    /// The versions of one API.
    pub struct SupportedApi {
        /// The API.
        api_key: ApiKey [0..],
        /// Its oldest version.
        min_version: ApiVersion [0..],
        /// Its newest version.
        max_version: ApiVersion [0..],
    }

    /// The levels of one feature that a broker could run at.
    pub struct SupportedFeatureKey {
        /// The feature.
        name: String [3..],
        /// The lowest level.
        min_version: i16 [3..],
        /// The highest level.
        max_version: i16 [3..],
    }

    /// The levels of one feature that the cluster runs at.
    pub struct FinalizedFeatureKey {
        /// The feature.
        name: String [3..],
        /// The highest level.
        max_version_level: i16 [3..],
        /// The lowest level.
        min_version_level: i16 [3..],
    }
}

impl ApiVersionsResponse {
    /// The versions of `api` that the broker speaks, if it has that API.
    pub fn versions(&self, api: ApiKey) -> Option<VersionRange> {
        let supported = self.api_keys.iter().find(|supported| supported.api_key == api)?;
        Some(VersionRange::new(supported.min_version, supported.max_version))
    }
}

impl<'a> Message<'a> for ApiVersionsResponse {
    fn encode(&self, version: ApiVersion, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let refused = self.error_code == ErrorCode::UNSUPPORTED_VERSION;
        codec::encode::<ApiVersionsRequest, Self>(self, if refused { 0 } else { version }, out)
    }

    fn decode(bytes: &'a [u8], version: ApiVersion) -> Result<Self, DecodeError> {
        let refused = bytes.starts_with(&ErrorCode::UNSUPPORTED_VERSION.0.to_be_bytes());
        codec::decode::<ApiVersionsRequest, Self>(bytes, if refused { 0 } else { version })
    }
}

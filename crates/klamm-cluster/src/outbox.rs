//! The half of a connection that needs no I/O: picking versions and framing a request.

use klamm_protocol::api_versions::ApiVersionsResponse;
use klamm_protocol::{ApiVersion, Message, Request, VersionRange, encode_request};

use crate::{Error, ErrorKind};

/// Holds the one request that a connection sends next, in a buffer that is reused.
///
/// A state machine writes its request here without waiting, and a task then sends it.
#[derive(Debug)]
pub struct Outbox {
    client_id: String,
    versions: ApiVersionsResponse,
    correlation_id: i32,
    bytes: Vec<u8>,
}

impl Outbox {
    /// An outbox for a broker that gave this answer to ApiVersions.
    #[doc(hidden)]
    pub fn new(client_id: impl Into<String>, versions: ApiVersionsResponse) -> Self {
        Self { client_id: client_id.into(), versions, correlation_id: 0, bytes: Vec::new() }
    }

    /// The newest version of `R` that the broker speaks, within those that the caller can use.
    pub fn version<R: Request>(&self, usable: VersionRange) -> Result<ApiVersion, Error> {
        let ours =
            VersionRange::new(usable.min.max(R::VERSIONS.min), usable.max.min(R::VERSIONS.max));
        let theirs = self.versions.versions(R::KEY);
        theirs.and_then(|theirs| theirs.highest_common(ours)).ok_or_else(|| {
            let theirs =
                theirs.map_or_else(|| "no version".to_owned(), |theirs| theirs.to_string());
            let message = format!("it offers {theirs} of {}, but klamm needs {ours}", R::KEY);
            Error::new(ErrorKind::UnsupportedVersion, message)
        })
    }

    /// Frames `request` in place of whatever was here.
    pub fn put<'a, R>(&mut self, version: ApiVersion, request: &R) -> Result<(), Error>
    where
        R: Request + Message<'a>,
    {
        self.clear();
        self.append(version, request)
    }

    /// Frames `request` after what is here.
    pub(crate) fn append<'a, R>(&mut self, version: ApiVersion, request: &R) -> Result<(), Error>
    where
        R: Request + Message<'a>,
    {
        // Java's clients keep the top of the range for SASL, and no id is negative.
        self.correlation_id = self.correlation_id % (1 << 30) + 1;
        let client_id = Some(self.client_id.as_str());
        Ok(encode_request(&mut self.bytes, version, self.correlation_id, client_id, request)?)
    }

    /// The request's frame, with its size.
    #[doc(hidden)]
    pub fn frame(&self) -> &[u8] {
        &self.bytes
    }

    /// A second outbox for the same broker, with correlation ids far from this one's.
    pub(crate) fn aside(&self) -> Self {
        let outbox = Self::new(&self.client_id, self.versions.clone());
        Self { correlation_id: self.correlation_id ^ (1 << 29), ..outbox }
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
    }

    pub(crate) fn correlation_id(&self) -> i32 {
        self.correlation_id
    }

    pub(crate) fn set_versions(&mut self, versions: ApiVersionsResponse) {
        self.versions = versions;
    }
}

//! What to trust, and what to show. These types exist without the `tls` feature too.

use std::path::PathBuf;

use crate::secret::Secret;

/// How to encrypt connections (`security.protocol` `SSL` or `SASL_SSL`).
///
/// By default a broker's certificate must lead to one of the system's roots and name the host that
/// was dialled. Files are read once, by [`Cluster::connect`](crate::Cluster::connect), which fails
/// if one is bad or if the `tls` feature is off.
///
/// ```
/// use klamm_cluster::{Pem, Tls};
///
/// let tls = Tls::new()
///     .trust(Pem::path("ca.crt"))
///     .client_certificate(Pem::path("client.crt"), Pem::path("client.key"));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Tls {
    pub(super) roots: Vec<Pem>,
    pub(super) identity: Option<Identity>,
    pub(super) key_password: Option<Secret>,
    pub(super) any_host_name: bool,
    pub(super) any_certificate: bool,
    pub(super) version: Option<TlsVersion>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Identity {
    pub(super) chain: Pem,
    pub(super) key: Pem,
}

impl Tls {
    /// The system's roots, host name checks, no client certificate, and TLS 1.2 or 1.3.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts these CA certificates in place of the system's (`ssl.truststore.location`,
    /// `ssl.ca.location`). A path may be a folder of them. Each call adds to the last.
    pub fn trust(mut self, certificates: Pem) -> Self {
        self.roots.push(certificates);
        self
    }

    /// The certificate to show a broker that asks for one, followed by any intermediates, and its key
    /// (`ssl.certificate.location`, `ssl.key.location`). For one file that holds both, as a PEM
    /// `ssl.keystore.location` does, give it twice.
    pub fn client_certificate(mut self, chain: Pem, key: Pem) -> Self {
        self.identity = Some(Identity { chain, key });
        self
    }

    /// The password of an encrypted PKCS#8 key (`ssl.key.password`). A plain key ignores it.
    pub fn key_password(mut self, password: impl Into<String>) -> Self {
        self.key_password = Some(Secret::new(password));
        self
    }

    /// Whether a broker's certificate must name the host that was dialled. The default is `true`,
    /// and `false` is an empty `ssl.endpoint.identification.algorithm`.
    ///
    /// Without the check, anyone with a certificate from a trusted CA can pose as a broker.
    pub fn verify_host_name(mut self, verify: bool) -> Self {
        self.any_host_name = !verify;
        self
    }

    /// Accepts any certificate at all (`enable.ssl.certificate.verification=false`).
    ///
    /// Anyone on the path can then read and change everything, passwords included.
    pub fn danger_accept_any_certificate(mut self, accept: bool) -> Self {
        self.any_certificate = accept;
        self
    }

    /// Speaks only this version (`ssl.enabled.protocols`).
    pub fn require_version(mut self, version: TlsVersion) -> Self {
        self.version = Some(version);
        self
    }
}

/// A version of TLS.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TlsVersion {
    /// TLS 1.2.
    V1_2,
    /// TLS 1.3.
    V1_3,
}

/// Certificates or a key in PEM format. `Debug` shows a path, but never the text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pem(pub(super) Source);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Source {
    Path(PathBuf),
    Text(Secret),
}

impl Pem {
    /// A file, or for [`Tls::trust`] also a folder of files.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Source::Path(path.into()))
    }

    /// The text itself. Spaces may stand for its line breaks, as they do in a Java properties file.
    pub fn text(text: impl Into<String>) -> Self {
        Self(Source::Text(Secret::new(text)))
    }
}

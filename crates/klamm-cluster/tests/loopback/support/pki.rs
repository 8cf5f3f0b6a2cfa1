//! Certificates that live as long as a test.

use std::sync::Arc;

use klamm_cluster::{Pem, Tls};
use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{RootCertStore, ServerConfig, SupportedProtocolVersion};

use super::{Broker, Script};

pub(crate) struct Authority(CertifiedIssuer<'static, KeyPair>);

pub(crate) struct Identity {
    pub(crate) certificate: Certificate,
    pub(crate) key: KeyPair,
}

impl Authority {
    pub(crate) fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub(crate) fn pem(&self) -> String {
        self.0.pem()
    }

    pub(crate) fn trusted(&self) -> Tls {
        Tls::new().trust(Pem::text(self.pem()))
    }

    pub(crate) fn issue(&self, host: &str) -> Identity {
        self.issue_with(host, |_| {})
    }

    pub(crate) fn issue_with(
        &self,
        host: &str,
        edit: impl FnOnce(&mut CertificateParams),
    ) -> Identity {
        let mut params = CertificateParams::new([host.to_owned()]).unwrap();
        edit(&mut params);
        let key = KeyPair::generate().unwrap();
        Identity { certificate: params.signed_by(&key, &self.0).unwrap(), key }
    }

    /// A broker with a good certificate.
    pub(crate) fn broker(&self) -> Broker {
        self.issue("127.0.0.1").broker(rustls::ALL_VERSIONS, None)
    }

    /// The same, which also demands a certificate of its clients.
    pub(crate) fn mutual_broker(&self) -> Broker {
        self.issue("127.0.0.1").broker(rustls::ALL_VERSIONS, Some(self))
    }
}

impl Identity {
    pub(crate) fn shown_by(&self, tls: Tls) -> Tls {
        tls.client_certificate(
            Pem::text(self.certificate.pem()),
            Pem::text(self.key.serialize_pem()),
        )
    }

    pub(crate) fn broker(
        &self,
        versions: &[&'static SupportedProtocolVersion],
        clients: Option<&Authority>,
    ) -> Broker {
        let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
            let mut roots = RootCertStore::empty();
            roots.add(authority.0.der().clone()).unwrap();
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build().unwrap()
        });
        let key = PrivateKeyDer::Pkcs8(self.key.serialize_der().into());
        let key = provider().key_provider.load_private_key(key).unwrap();
        let certified = CertifiedKey::new(vec![self.certificate.der().clone()], key);
        let config = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(versions)
            .unwrap()
            .with_client_cert_verifier(verifier)
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(certified)));
        Broker::start(Script { tls: Some(config.into()), ..Script::default() })
    }
}

#[allow(deprecated, reason = "the provider that the crate itself uses")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

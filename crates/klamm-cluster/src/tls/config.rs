//! Turns the settings into rustls's configuration. It reads files, so it blocks.

use std::sync::Arc;

use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, ring};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, InconsistentKeys, RootCertStore};

use super::settings::Identity;
use super::verifier::Verifier;
use super::{Pem, Tls, TlsVersion, key, pem};
use crate::secret::Secret;
use crate::{Error, ErrorKind};

pub(super) fn load(tls: &Tls) -> Result<ClientConfig, Error> {
    // Not the process's default provider, which an application may have left unset.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no cmake")]
    let provider = Arc::new(ring::default_provider());
    let versions: &[_] = match tls.version {
        None => &[&TLS13, &TLS12],
        Some(TlsVersion::V1_2) => &[&TLS12],
        Some(TlsVersion::V1_3) => &[&TLS13],
    };
    let verifier = Verifier {
        roots: if tls.any_certificate { None } else { Some(roots(&tls.roots)?) },
        check_name: !tls.any_host_name,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(versions)
        .map_err(|error| Error::new(ErrorKind::Settings, error))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match &tls.identity {
        Some(identity) => {
            let key = certified_key(identity, tls.key_password.as_ref(), &provider)?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key)))
        }
        None => builder.with_no_client_auth(),
    };
    // Connections last long, so resuming saves little, and it would skip the certificate checks.
    config.resumption = Resumption::disabled();
    Ok(config)
}

fn roots(sources: &[Pem]) -> Result<RootCertStore, Error> {
    if sources.is_empty() {
        return system_roots();
    }
    let mut roots = RootCertStore::empty();
    for source in sources {
        let unusable = |why: &str| source.unusable("CA certificates", why);
        let certificates = pem::trusted(source).map_err(|why| unusable(&why))?;
        if let (0, _) = roots.add_parsable_certificates(certificates) {
            return Err(unusable("it holds no valid certificate"));
        }
    }
    Ok(roots)
}

fn system_roots() -> Result<RootCertStore, Error> {
    let found = rustls_native_certs::load_native_certs();
    let mut roots = RootCertStore::empty();
    if let (0, _) = roots.add_parsable_certificates(found.certs) {
        let why = found.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
        let message =
            format!("the system has no CA certificates{why}; install some, or set ssl.ca.location");
        return Err(Error::new(ErrorKind::Settings, message));
    }
    Ok(roots)
}

fn certified_key(
    identity: &Identity,
    password: Option<&Secret>,
    provider: &CryptoProvider,
) -> Result<CertifiedKey, Error> {
    let bad_chain = |why: &str| identity.chain.unusable("client certificate", why);
    let bad_key = |why: &str| identity.key.unusable("client key", why);
    let mut text = identity.chain.read().map_err(|why| bad_chain(&why))?;
    let chain = pem::certificates(&text).map_err(|why| bad_chain(&why))?;
    // One source for both may be a pipe, which can be read only once.
    if identity.key != identity.chain {
        text = identity.key.read().map_err(|why| bad_key(&why))?;
    }
    let key = key::load(&text, password).map_err(|why| bad_key(&why))?;
    let key = provider.key_provider.load_private_key(key).map_err(|_| {
        bad_key("it is not a key for RSA (2048 to 4096 bits), P-256, P-384 or Ed25519")
    })?;
    let certified = CertifiedKey::new(chain, key);
    match certified.keys_match() {
        Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => {
            Err(bad_key("it does not belong to the first client certificate"))
        }
        // Brokers accept certificates that rustls cannot read, such as X.509 v1.
        _ => Ok(certified),
    }
}

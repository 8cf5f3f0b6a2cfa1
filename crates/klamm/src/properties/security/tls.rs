//! Makes the TLS settings.

use super::{Security, Slot, store};
use crate::{Error, Tls, TlsVersion};

pub(super) fn settings(given: &Security<'_>) -> Result<Tls, Error> {
    if let Some(entry) = given.get(Slot::StoreType) {
        return Err(store::bad_type(entry));
    }
    let mut tls = Tls::new();
    match given.last(&[Slot::TrustFile, Slot::TrustStore, Slot::TrustText]) {
        Some((Slot::TrustFile, entry)) if entry.text() == "probe" => {}
        Some((slot, entry)) => tls = tls.trust(store::pem(slot, entry)?),
        None => {}
    }
    tls = with_identity(tls, given)?;
    if let Some(entry) = given.get(Slot::HostNameCheck) {
        let verify =
            !entry.text().is_empty() && entry.choice(&[("https", true), ("none", false)])?;
        tls = tls.verify_host_name(verify);
    }
    if let Some(entry) = given.get(Slot::CertificateCheck) {
        tls = tls.danger_accept_any_certificate(!entry.flag()?);
    }
    Ok(match only_version(given)? {
        Some(version) => tls.require_version(version),
        None => tls,
    })
}

fn with_identity(tls: Tls, given: &Security<'_>) -> Result<Tls, Error> {
    let chain = given.last(&[Slot::ChainFile, Slot::ChainText, Slot::KeyStore]);
    let key = given.last(&[Slot::KeyFile, Slot::KeyText, Slot::KeyStore]);
    let tls = match (chain, key) {
        (None, None) => return Ok(tls),
        (Some((chain_slot, chain)), Some((key_slot, key))) => {
            tls.client_certificate(store::pem(chain_slot, chain)?, store::pem(key_slot, key)?)
        }
        (Some((_, chain)), None) => {
            return Err(chain.error("its key is missing; set ssl.key.location or ssl.keystore.key"));
        }
        (None, Some((_, key))) => {
            return Err(key.error(
                "its certificate is missing; set ssl.certificate.location or \
                 ssl.keystore.certificate.chain",
            ));
        }
    };
    Ok(match given.get(Slot::KeyPassword).or(given.get(Slot::StorePassword)) {
        Some(password) => tls.key_password(password.password()),
        None => tls,
    })
}

/// The one version that is allowed, or `None` if both are.
fn only_version(given: &Security<'_>) -> Result<Option<TlsVersion>, Error> {
    // As in Java, `TLSv1.3` here still allows 1.2.
    let newest = [("TLSv1.2", false), ("TLSv1.3", true), ("TLS", true), ("SSL", true)];
    let allows_1_3 = given.get(Slot::NewestVersion).map_or(Ok(true), |e| e.choice(&newest))?;
    let Some(entry) = given.get(Slot::Versions) else {
        return Ok((!allows_1_3).then_some(TlsVersion::V1_2));
    };
    let (mut v1_2, mut v1_3) = (false, false);
    let bad_list = || entry.bad_value("a list with TLSv1.2, TLSv1.3 or both");
    for version in entry.text().to_ascii_lowercase().split(',').map(str::trim) {
        match version {
            "tlsv1.2" => v1_2 = true,
            "tlsv1.3" => v1_3 = true,
            "" | "tlsv1.1" | "tlsv1" | "sslv3" | "sslv2" | "sslv2hello" => {}
            _ => return Err(bad_list()),
        }
    }
    match (v1_2, v1_3 && allows_1_3) {
        (true, true) => Ok(None),
        (true, false) => Ok(Some(TlsVersion::V1_2)),
        (false, true) => Ok(Some(TlsVersion::V1_3)),
        (false, false) if v1_3 => Err(entry.error("ssl.protocol rules TLSv1.3 out; remove that")),
        (false, false) => Err(bad_list()),
    }
}

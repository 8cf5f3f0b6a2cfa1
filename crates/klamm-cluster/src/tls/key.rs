//! Finds the client's private key, and decrypts it. An error here is a reason, as in `pem`.

use pkcs8::EncryptedPrivateKeyInfoRef;
use rustls::pki_types::PrivateKeyDer;

use super::pem;
use crate::secret::Secret;

const CONVERT: &str = "convert it with `openssl pkcs8 -topk8 -v2 aes256 -in KEY -out new.key`";

pub(crate) fn load(
    text: &str,
    password: Option<&Secret>,
) -> Result<PrivateKeyDer<'static>, String> {
    let sections = pem::sections(text)?;
    let key = sections.iter().find(|section| section.label.ends_with("PRIVATE KEY"));
    let key = key.ok_or("it holds no PEM private key")?;
    if key.body.contains("Proc-Type:") {
        return Err(format!("it is encrypted in OpenSSL's old format; {CONVERT}"));
    }
    let der = key.decode()?;
    Ok(match key.label {
        "RSA PRIVATE KEY" => PrivateKeyDer::Pkcs1(der.into()),
        "EC PRIVATE KEY" => PrivateKeyDer::Sec1(der.into()),
        "ENCRYPTED PRIVATE KEY" => PrivateKeyDer::Pkcs8(decrypt(&der, password)?.into()),
        _ => PrivateKeyDer::Pkcs8(der.into()),
    })
}

fn decrypt(der: &[u8], password: Option<&Secret>) -> Result<Vec<u8>, String> {
    use pkcs8::pkcs5::Error::{NoPbes1CryptSupport, UnsupportedAlgorithm};

    let unsupported = || format!("its encryption is not supported; {CONVERT}");
    let password = password.ok_or("it is encrypted; set ssl.key.password")?;
    let encrypted = EncryptedPrivateKeyInfoRef::try_from(der).map_err(|_| unsupported())?;
    match encrypted.decrypt(password.expose()) {
        Ok(key) => Ok(key.as_bytes().to_vec()),
        Err(pkcs8::Error::EncryptedPrivateKey(
            UnsupportedAlgorithm { .. } | NoPbes1CryptSupport,
        )) => Err(unsupported()),
        Err(_) => Err("ssl.key.password does not decrypt it".to_owned()),
    }
}

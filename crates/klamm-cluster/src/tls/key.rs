//! Finds the client's private key, and decrypts it. An error here is a reason, as in `pem`.

use pkcs8::EncryptedPrivateKeyInfoRef;
use pkcs8::pkcs5::pbes2::Kdf;
use rustls::pki_types::PrivateKeyDer;

use super::pem;
use crate::secret::Secret;

const CONVERT: &str = "convert it with `openssl pkcs8 -topk8 -v2 aes256 -in KEY -out new.key`";

/// The work that a key's header may ask for.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub(crate) pbkdf2_iterations: u32,
    pub(crate) scrypt_mib: u32,
}

impl Effort {
    /// OWASP advises up to 1.3 million iterations, or 128 MiB. OpenSSL uses far less.
    const MOST: Self = Self { pbkdf2_iterations: 10_000_000, scrypt_mib: 512 };

    fn allows(self, kdf: &Kdf) -> bool {
        match kdf {
            Kdf::Pbkdf2(it) => it.iteration_count <= self.pbkdf2_iterations,
            Kdf::Scrypt(it) => {
                let blocks = u128::from(it.block_size) * u128::from(it.parallelization);
                // The library panics at a cost of 0.
                let bytes = 128 * blocks * u128::from(it.cost_parameter);
                (1..=u128::from(self.scrypt_mib) << 20).contains(&bytes)
            }
            _ => false,
        }
    }
}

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
        "ENCRYPTED PRIVATE KEY" => {
            let password = password.ok_or("it is encrypted; set ssl.key.password")?;
            PrivateKeyDer::Pkcs8(decrypt(&der, password.expose(), Effort::MOST)?.into())
        }
        _ => PrivateKeyDer::Pkcs8(der.into()),
    })
}

pub(crate) fn decrypt(der: &[u8], password: &str, most: Effort) -> Result<Vec<u8>, String> {
    use pkcs8::pkcs5::Error::{NoPbes1CryptSupport, UnsupportedAlgorithm};

    let unsupported = || format!("its encryption is not supported; {CONVERT}");
    let encrypted = EncryptedPrivateKeyInfoRef::try_from(der).map_err(|_| unsupported())?;
    if encrypted.encryption_algorithm.pbes2().is_some_and(|it| !most.allows(&it.kdf)) {
        return Err(format!(
            "its encryption asks for more than {} iterations of PBKDF2 or {} MiB of scrypt, or is \
             damaged; {CONVERT}",
            most.pbkdf2_iterations, most.scrypt_mib
        ));
    }
    match encrypted.decrypt(password) {
        Ok(key) => Ok(key.as_bytes().to_vec()),
        Err(pkcs8::Error::EncryptedPrivateKey(
            UnsupportedAlgorithm { .. } | NoPbes1CryptSupport,
        )) => Err(unsupported()),
        Err(_) => Err("ssl.key.password does not decrypt it".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use pkcs8::der::Encode;
    use pkcs8::der::asn1::OctetStringRef;
    use pkcs8::pkcs5::pbes2::{EncryptionScheme, Parameters, Pbkdf2Params, ScryptParams};

    use super::*;

    fn refusal(kdf: Kdf) -> String {
        let encryption = EncryptionScheme::Aes256Cbc { iv: [0; 16] };
        let key = EncryptedPrivateKeyInfoRef {
            encryption_algorithm: Parameters { kdf, encryption }.into(),
            encrypted_data: OctetStringRef::new(&[0; 16]).unwrap(),
        };
        decrypt(&key.to_der().unwrap(), "password", Effort::MOST).unwrap_err()
    }

    #[test]
    fn a_header_cannot_ask_for_any_amount_of_work() {
        let cheap = Pbkdf2Params::hmac_sha256(1, b"salt").unwrap();
        let scrypt = |cost_parameter, block_size, parallelization| {
            let (salt, key_length) = (cheap.salt, None);
            ScryptParams { salt, cost_parameter, block_size, parallelization, key_length }.into()
        };
        let endless = Pbkdf2Params { iteration_count: u32::MAX, ..cheap }.into();
        for kdf in [scrypt(0, 8, 1), scrypt(1 << 40, 8, 1), scrypt(1 << 14, 8, 9999), endless] {
            assert!(refusal(kdf).contains("asks for more"));
        }
        for kdf in [scrypt(16, 8, 1), cheap.into()] {
            assert!(refusal(kdf).contains("does not decrypt"));
        }
    }
}

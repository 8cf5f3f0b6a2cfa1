//! The parsers that otherwise sit behind a socket or a file, for this workspace's fuzzer.

use std::path::Path;

use crate::tls::{key, pem};
use crate::{Error, Sasl};

/// The first message of an exchange, and what turns each answer into the next message.
pub async fn exchange(
    sasl: &Sasl,
) -> Result<(Vec<u8>, impl FnMut(&[u8]) -> Result<Option<Vec<u8>>, Error> + use<>), Error> {
    sasl.check()?;
    let (mut mechanism, first) = sasl.start().await?;
    Ok((first, move |answer: &[u8]| mechanism.handle(answer)))
}

/// The certificates in PEM text, as DER.
pub fn certificates(text: &str) -> Result<Vec<Vec<u8>>, String> {
    Ok(pem::certificates(text)?.iter().map(|der| der.to_vec()).collect())
}

/// The unencrypted key in PEM text, as DER.
pub fn private_key(text: &str) -> Result<Vec<u8>, String> {
    Ok(key::load(text, None)?.secret_der().to_vec())
}

/// Decrypts a key in DER, unless that would take long.
pub fn decrypt(der: &[u8], password: &str) -> Result<Vec<u8>, String> {
    key::decrypt(der, password, key::Effort { pbkdf2_iterations: 2048, scrypt_mib: 1 })
}

/// The advice for a file that is in a binary format.
pub fn conversion(bytes: &[u8]) -> Option<String> {
    pem::conversion(Path::new("store"), bytes)
}

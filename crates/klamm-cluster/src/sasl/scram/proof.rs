//! The arithmetic of RFC 5802, section 3.

use hmac::{EagerHash, Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256, Sha512};

use super::{Challenge, Hash, Secret};

/// How each side shows that it knows the password.
pub(super) struct Proofs {
    pub(super) client: Vec<u8>,
    pub(super) server: Vec<u8>,
}

impl Proofs {
    pub(super) fn new(
        hash: Hash,
        password: &Secret,
        challenge: &Challenge<'_>,
        transcript: &str,
    ) -> Self {
        let (password, transcript) = (password.expose().as_bytes(), transcript.as_bytes());
        match hash {
            Hash::Sha256 => Self::with::<Sha256>(password, challenge, transcript),
            Hash::Sha512 => Self::with::<Sha512>(password, challenge, transcript),
        }
    }

    fn with<H: EagerHash>(password: &[u8], challenge: &Challenge<'_>, transcript: &[u8]) -> Self {
        let mut salted = vec![0; <H as Digest>::output_size()];
        pbkdf2::pbkdf2_hmac::<H>(password, &challenge.salt, challenge.iterations, &mut salted);
        let client_key = hmac::<H>(&salted, b"Client Key");
        let signature = hmac::<H>(&H::digest(&client_key), transcript);
        Self {
            client: client_key
                .iter()
                .zip(signature)
                .map(|(key, signature)| key ^ signature)
                .collect(),
            server: hmac::<H>(&hmac::<H>(&salted, b"Server Key"), transcript),
        }
    }
}

fn hmac<H: EagerHash>(key: &[u8], message: &[u8]) -> Vec<u8> {
    let mac = Hmac::<H>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().to_vec()
}

//! SCRAM (RFC 5802, RFC 7677) as Kafka speaks it: no channel binding, and no SASLprep.

mod proof;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use self::proof::Proofs;
use super::settings::{Hash, Login};
use crate::secret::Secret;
use crate::{Error, ErrorKind};

/// With fewer, an impostor would get a proof that is cheap to crack. Kafka stores at most 16,384,
/// and the upper bound keeps a peer from holding the thread for long.
const ITERATIONS: RangeInclusive<u32> = 4096..=100_000;

pub(crate) struct Scram {
    hash: Hash,
    state: State,
}

enum State {
    ExpectChallenge { password: Secret, nonce: String, first_bare: String },
    ExpectSignature(Vec<u8>),
}

impl Scram {
    pub(super) fn start(
        hash: Hash,
        login: &Login,
        delegation_token: bool,
        nonce: String,
    ) -> (Self, Vec<u8>) {
        let user = login.user.replace('=', "=3D").replace(',', "=2C");
        let extension = if delegation_token { ",tokenauth=true" } else { "" };
        let first_bare = format!("n={user},r={nonce}{extension}");
        let first = format!("n,,{first_bare}").into_bytes();
        let state = State::ExpectChallenge { password: login.password.clone(), nonce, first_bare };
        (Self { hash, state }, first)
    }

    pub(super) fn name(&self) -> &'static str {
        self.hash.mechanism()
    }

    pub(super) fn handle(&mut self, answer: &[u8]) -> Result<Option<Vec<u8>>, String> {
        let answer = str::from_utf8(answer).map_err(|_| malformed())?;
        if let Some(error) = answer.strip_prefix("e=") {
            return Err(error.to_owned());
        }
        match &self.state {
            State::ExpectChallenge { password, nonce, first_bare } => {
                let challenge = Challenge::parse(answer).ok_or_else(malformed)?;
                challenge.check(nonce)?;
                // `biws` is the `n,,` of the first message, in base64.
                let last = format!("c=biws,r={}", challenge.nonce);
                let transcript = format!("{first_bare},{answer},{last}");
                let proofs = Proofs::new(self.hash, password, &challenge, &transcript);
                self.state = State::ExpectSignature(proofs.server);
                Ok(Some(format!("{last},p={}", STANDARD.encode(proofs.client)).into_bytes()))
            }
            State::ExpectSignature(expected) => {
                let signature = answer.split(',').next().and_then(|pair| pair.strip_prefix("v="));
                // The value is good for one guess, so the time that comparing takes tells nothing.
                match signature.and_then(|signature| STANDARD.decode(signature).ok()) {
                    Some(signature) if signature == *expected => Ok(None),
                    _ => Err("the broker could not prove that it knows the password".to_owned()),
                }
            }
        }
    }
}

pub(super) fn nonce() -> Result<String, Error> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| {
        Error::new(ErrorKind::Authentication, format_args!("no random bytes for SCRAM: {error}"))
    })?;
    Ok(STANDARD.encode(bytes))
}

/// The broker's first message.
struct Challenge<'a> {
    nonce: &'a str,
    salt: Vec<u8>,
    iterations: u32,
}

impl<'a> Challenge<'a> {
    /// A mandatory extension (`m=`) comes first, and so fails here, as the RFC asks.
    fn parse(text: &'a str) -> Option<Self> {
        let mut pairs = text.split(',');
        let mut next = |key| pairs.next()?.strip_prefix(key);
        Some(Self {
            nonce: next("r=")?,
            salt: STANDARD.decode(next("s=")?).ok()?,
            iterations: next("i=")?.parse().ok()?,
        })
    }

    fn check(&self, our_nonce: &str) -> Result<(), String> {
        if !self.nonce.starts_with(our_nonce) {
            return Err("the broker's nonce does not start with the client's".to_owned());
        }
        if !ITERATIONS.contains(&self.iterations) {
            let (asked, (min, max)) = (self.iterations, ITERATIONS.into_inner());
            return Err(format!("the broker asks for {asked} iterations, not {min} to {max}"));
        }
        Ok(())
    }
}

fn malformed() -> String {
    "the broker's message is malformed".to_owned()
}

//! SCRAM against a broker that may say anything, beside the arithmetic of RFC 5802.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{EagerHash, Hmac, KeyInit, Mac};
use klamm_cluster::Sasl;
use klamm_cluster::internals::exchange;
use sha2::{Sha256, Sha512};

use super::sasl::{assert_discreet, at_once, text};
use crate::input::{secret, texts};

/// A `$` stands for the nonce in the challenge and for the signature after it: neither can be guessed.
pub(super) fn check(data: &[u8]) {
    let Some((hash, data)) = data.split_first() else { return };
    let ([user, challenge, last], password) = (texts(data), secret(data));
    match hash % 2 {
        0 => run::<Sha256>(
            Sasl::scram_sha_256(&user, &password),
            &user,
            &password,
            &challenge,
            &last,
        ),
        _ => run::<Sha512>(
            Sasl::scram_sha_512(&user, &password),
            &user,
            &password,
            &challenge,
            &last,
        ),
    }
}

fn run<H: EagerHash>(sasl: Sasl, user: &str, password: &str, challenge: &str, last: &str) {
    let (first, mut handle) = match at_once(exchange(&sasl)) {
        Ok(exchange) => exchange,
        Err(error) => return assert_discreet(&error, password),
    };
    let first = text(&first).strip_prefix("n,,").unwrap();
    let (name, ours) = first.strip_prefix("n=").unwrap().split_once(',').unwrap();
    assert_eq!(name.replace("=2C", ",").replace("=3D", "="), user);
    let ours = ours.strip_prefix("r=").unwrap();

    let challenge = challenge.replace('$', ours);
    let Some((nonce, salt, iterations)) = sound(&challenge, ours) else {
        return assert_discreet(&handle(challenge.as_bytes()).unwrap_err(), password);
    };
    // More would only take longer.
    if iterations > 4100 {
        return;
    }
    let reply = handle(challenge.as_bytes()).unwrap().unwrap();
    let (bare, proof) = text(&reply).rsplit_once(",p=").unwrap();
    assert_eq!(bare, format!("c=biws,r={nonce}"));

    // As a broker checks it: the proof must uncover a key whose hash is the stored one.
    let mut salted = H::digest([]).to_vec();
    pbkdf2::pbkdf2_hmac::<H>(password.as_bytes(), &salt, iterations, &mut salted);
    let (transcript, stored) =
        (format!("{first},{challenge},{bare}"), H::digest(hmac::<H>(&salted, "Client Key")));
    let pairs = STANDARD.decode(proof).unwrap().into_iter().zip(hmac::<H>(&stored, &transcript));
    assert_eq!(H::digest(pairs.map(|(a, b)| a ^ b).collect::<Vec<_>>()), stored);

    let signature = STANDARD.encode(hmac::<H>(&hmac::<H>(&salted, "Server Key"), &transcript));
    let last = last.replace('$', &signature);
    let is_proved = last.split(',').next() == Some(&format!("v={signature}"));
    match handle(last.as_bytes()) {
        Ok(next) => assert!(is_proved && next.is_none()),
        Err(error) if !is_proved => assert_discreet(&error, password),
        Err(error) => panic!("{error}"),
    }
}

/// The parts of a challenge that deserves a proof.
fn sound<'a>(challenge: &'a str, ours: &str) -> Option<(&'a str, Vec<u8>, u32)> {
    let pairs: Vec<_> = challenge.split(',').map_while(|pair| pair.split_once('=')).collect();
    let [("r", nonce), ("s", salt), ("i", iterations), ..] = pairs[..] else { return None };
    let iterations = iterations.parse().ok().filter(|count| (4096..=100_000).contains(count))?;
    nonce.starts_with(ours).then_some((nonce, STANDARD.decode(salt).ok()?, iterations))
}

fn hmac<H: EagerHash>(key: &[u8], message: &str) -> Vec<u8> {
    Hmac::<H>::new_from_slice(key).unwrap().chain_update(message).finalize().into_bytes().to_vec()
}

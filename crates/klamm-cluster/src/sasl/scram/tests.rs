use super::*;

// The exchange of RFC 7677, section 3.
const CLIENT_NONCE: &str = "rOprNGfwEbeRWgbNEkqO";
const NONCE: &str = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
const SALT: &str = "W22ZaJ0SNY7soEsUEjb6gQ==";

fn start(hash: Hash) -> Scram {
    let (scram, first) =
        Scram::start(hash, &Login::new("user", "pencil"), false, CLIENT_NONCE.into());
    assert_eq!(first, format!("n,,n=user,r={CLIENT_NONCE}").as_bytes());
    scram
}

fn check(hash: Hash, proof: &str, signature: &str) {
    let mut scram = start(hash);
    let last = scram.handle(format!("r={NONCE},s={SALT},i=4096").as_bytes());
    assert_eq!(last, Ok(Some(format!("c=biws,r={NONCE},p={proof}").into_bytes())));
    assert_eq!(scram.handle(format!("v={signature}").as_bytes()), Ok(None));
}

#[test]
fn the_example_of_rfc_7677() {
    check(
        Hash::Sha256,
        "dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=",
        "6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=",
    );
}

/// No RFC has a vector for SHA-512. These values are from Python's `hashlib`.
#[test]
fn the_same_example_with_sha_512() {
    check(
        Hash::Sha512,
        "gMGXRcevScNtxZ6/8lQYpGtnsNAc3mGcmNomv+xnoOMw+3R2xNJdMNnzMlTN8PPC6wdp6dybEmDYXYTxwnYPJQ==",
        "ZQnYEgWQMFmmsM8aQMF0nDDCy/AgCzkwk8CmMZYcMg0vSVlKDanekLtifDSeVGT4+5ZxXnJq199RVG2rR7N7Zw==",
    );
}

#[test]
fn the_user_is_escaped_and_a_delegation_token_is_marked() {
    let (_, first) = Scram::start(Hash::Sha256, &Login::new("a=b,c", "x"), true, "N".into());
    assert_eq!(first, b"n,,n=a=3Db=2Cc,r=N,tokenauth=true");
}

#[test]
fn a_bad_challenge_gets_no_proof() {
    for (challenge, why) in [
        (format!("r=other,s={SALT},i=4096"), "nonce"),
        (format!("r={NONCE},s={SALT},i=4095"), "4095 iterations"),
        (format!("r={NONCE},s={SALT},i=100001"), "100001 iterations"),
        (format!("r={NONCE},s=?,i=4096"), "malformed"),
        (format!("m=x,r={NONCE},s={SALT},i=4096"), "malformed"),
        (String::new(), "malformed"),
        ("e=unknown-user".to_owned(), "unknown-user"),
    ] {
        let error = start(Hash::Sha256).handle(challenge.as_bytes()).unwrap_err();
        assert!(error.contains(why), "{challenge}: {error}");
    }
}

#[test]
fn a_broker_that_does_not_know_the_password_is_refused() {
    let mut scram = start(Hash::Sha256);
    scram.handle(format!("r={NONCE},s={SALT},i=4096").as_bytes()).unwrap();
    for last in ["", "v=", "v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=", "e=invalid-proof"] {
        assert!(scram.handle(last.as_bytes()).is_err(), "{last}");
    }
}

#[test]
fn no_two_nonces_are_alike() {
    assert_ne!(nonce().unwrap(), nonce().unwrap());
}

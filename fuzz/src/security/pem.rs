//! Certificates and keys.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use klamm_cluster::internals::{certificates, conversion, decrypt, private_key};

use crate::input::{secret, texts};

/// No error quotes the text, and PEM is never taken for a binary format.
pub(super) fn any(data: &[u8]) {
    let ([before, after], secret) = (texts(data), secret(data));
    let text = format!("{before}{secret}{after}");
    for why in [certificates(&text).err(), private_key(&text).err()].into_iter().flatten() {
        assert!(!why.contains(&secret), "{why}");
    }
    assert!(conversion(data).is_none() || str::from_utf8(data).is_err());
}

/// Any bytes come back, however their lines are broken.
pub(super) fn round_trip(data: &[u8]) {
    let [width, style, der @ ..] = data else { return };
    let end = ["\n", "\r\n", " ", r"\n", ""][usize::from(*style) % 5];
    let base64 = STANDARD.encode(der);
    let lines = base64.as_bytes().chunks(usize::from(*width) + 1);
    let body: String = lines.map(|line| String::from_utf8_lossy(line) + end).collect();
    let section = |label| format!("-----BEGIN {label}-----{end}{body}-----END {label}-----{end}");
    let text = ["CERTIFICATE", "PRIVATE KEY", "CERTIFICATE"].map(section).concat();
    assert_eq!(certificates(&text).unwrap(), [der, der]);
    assert_eq!(private_key(&text).unwrap(), der);
}

/// Whatever its header asks for, a key is decrypted or refused, and only by its own password.
pub(super) fn encrypted(der: &[u8]) {
    assert!(decrypt(der, "password").is_err() || decrypt(der, "another").is_err());
}

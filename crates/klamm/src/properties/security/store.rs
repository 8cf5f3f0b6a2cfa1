//! Checks certificates and keys as far as it takes to blame the right line. `connect` parses them.

use std::fs;
use std::path::Path;

use super::Slot;
use crate::properties::entry::{Entry, syntax_hint};
use crate::properties::file;
use crate::properties::syntax::{BACKSLASH_HINT, Backslash};
use crate::{Error, Pem};

const BEGIN: &str = "-----BEGIN ";
const JKS_MAGIC: [[u8; 4]; 2] = [[0xfe, 0xed, 0xfe, 0xed], [0xce; 4]];

/// The file decides, since people leave the type as it was when they convert one.
pub(super) fn is_file_type(entry: &Entry) -> bool {
    matches!(entry.text().to_ascii_uppercase().as_str(), "PEM" | "JKS" | "JCEKS" | "PKCS12")
}

pub(super) fn bad_type(entry: &Entry) -> Error {
    entry.bad_value(match syntax_hint(entry.text()) {
        "" => "PEM (export the store's certificates and key to a PEM file)",
        // The fault is in how it is written, which the error goes on to say.
        _ => "PEM",
    })
}

pub(super) fn pem(slot: Slot, entry: &Entry) -> Result<Pem, Error> {
    if matches!(slot, Slot::TrustText | Slot::ChainText | Slot::KeyText) {
        return inline(entry);
    }
    let path = Path::new(entry.text());
    let shown = entry.shown_value();
    let unreadable = |why| {
        let shown = shown.unwrap_or(file::HIDDEN_PATH);
        entry.error(format_args!("cannot read {shown}: {why}{}", hint(entry)))
    };
    // A pipe can be read only once, so that is left to `connect`.
    let is_file = fs::metadata(path).map_err(unreadable)?.is_file();
    if is_file && matches!(slot, Slot::TrustStore | Slot::KeyStore) {
        let bytes = file::head(path).map_err(unreadable)?;
        if !String::from_utf8_lossy(&bytes).contains(BEGIN) {
            return Err(entry.error(conversion(shown.unwrap_or("FILE"), &bytes)));
        }
    }
    Ok(Pem::path(path))
}

fn inline(entry: &Entry) -> Result<Pem, Error> {
    let text = entry.text();
    if text.contains(BEGIN) && text.contains("-----END ") {
        return Ok(Pem::text(text));
    }
    Err(entry.error(
        "expected PEM text from -----BEGIN to -----END; in a file, end each of its lines but the \
         last with a backslash",
    ))
}

/// Why a path may not be the one that was meant.
fn hint(entry: &Entry) -> String {
    if entry.value.contains(BEGIN) {
        "; this takes a path, and PEM text goes in ssl.ca.pem, ssl.certificate.pem or ssl.key.pem"
            .to_owned()
    } else if entry.backslash == Backslash::Lone {
        format!("; {BACKSLASH_HINT}")
    } else {
        syntax_hint(entry.text()).to_owned()
    }
}

fn conversion(path: &str, bytes: &[u8]) -> String {
    let steps = if JKS_MAGIC.iter().any(|magic| bytes.starts_with(magic)) {
        format!(
            "this is a JKS store; convert it with `keytool -importkeystore -srckeystore {path} \
             -destkeystore store.p12 -deststoretype PKCS12` and `openssl pkcs12 -in store.p12"
        )
    } else {
        format!("this is not; if it is a PKCS12 store, convert it with `openssl pkcs12 -in {path}")
    };
    format!("klamm reads only PEM, and {steps} -nodes -out store.pem`, then name store.pem here")
}

//! Reads PEM, and recognises the formats that people have in its place.
//!
//! rustls has a reader too, but it skips encrypted keys and needs the line breaks that a Java
//! properties file loses. An error here is a reason, for [`Pem::unusable`].

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::CertificateDer;

use super::Pem;
use super::settings::Source;
use crate::secret::looks_secret;
use crate::{Error, ErrorKind};

const BEGIN: &str = "-----BEGIN ";
/// A system's whole bundle is about 200 KiB. The limit is for a path such as `/dev/zero`.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// What stands between a `BEGIN` line and its `END` line.
pub(super) struct Section<'a> {
    pub(super) label: &'a str,
    pub(super) body: &'a str,
}

impl Section<'_> {
    pub(super) fn decode(&self) -> Result<Vec<u8>, String> {
        // Environment variables often have their line breaks spelt out.
        let base64: String = self.body.replace("\\n", " ").split_whitespace().collect();
        STANDARD.decode(base64).map_err(|_| "it has a section that is not base64".to_owned())
    }
}

pub(super) fn sections(text: &str) -> Result<Vec<Section<'_>>, String> {
    let section = |text| {
        let (label, rest) = str::split_once(text, "-----")?;
        Some(Section { label, body: rest.split_once("-----END ")?.0 })
    };
    let sections = text.split(BEGIN).skip(1).map(section).collect::<Option<_>>();
    sections.ok_or_else(|| "it has a BEGIN line without an END line".to_owned())
}

/// The certificates in a text. There is at least one.
pub(crate) fn certificates(text: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let mut sections = sections(text)?;
    sections.retain(|section| section.label == "CERTIFICATE");
    if sections.is_empty() {
        return Err("it holds no PEM certificate".to_owned());
    }
    sections.iter().map(|section| section.decode().map(Into::into)).collect()
}

/// The certificates in a text, a file or a folder. Whatever else a folder holds is skipped.
pub(super) fn trusted(pem: &Pem) -> Result<Vec<CertificateDer<'static>>, String> {
    match &pem.0 {
        Source::Path(folder) if folder.is_dir() => {
            let entries = fs::read_dir(folder).map_err(|error| error.to_string())?;
            let files = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file());
            Ok(files.flat_map(|file| certificates(&Pem::path(file).read()?)).flatten().collect())
        }
        _ => certificates(&pem.read()?),
    }
}

impl Pem {
    pub(super) fn read(&self) -> Result<String, String> {
        match &self.0 {
            Source::Text(text) => Ok(text.expose().to_owned()),
            Source::Path(path) => {
                let mut bytes = Vec::new();
                File::open(path)
                    .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
                    .map_err(|error| error.to_string())?;
                match conversion(path, &bytes) {
                    Some(advice) => Err(advice),
                    None => Ok(String::from_utf8_lossy(&bytes).into_owned()),
                }
            }
        }
    }

    pub(super) fn unusable(&self, role: &str, why: &str) -> Error {
        let place = match &self.0 {
            Source::Text(_) => "given as text".to_owned(),
            // It may be a key, pasted into the wrong setting.
            Source::Path(path) if path.to_string_lossy().contains(BEGIN) => {
                "given as a path that is PEM text".to_owned()
            }
            Source::Path(path) if looks_secret(&path.to_string_lossy()) && !path.exists() => {
                "at a path that is not shown in case it is a secret".to_owned()
            }
            Source::Path(path) => format!("in {}", path.display()),
        };
        Error::new(ErrorKind::Settings, format_args!("cannot use the {role} {place}: {why}"))
    }
}

/// How to make PEM of a file in a binary format.
pub(crate) fn conversion(path: &Path, bytes: &[u8]) -> Option<String> {
    let path = path.display();
    let after_length =
        |length: &u8| bytes.get(2 + usize::from(length & 0x7f)..).unwrap_or_default();
    Some(match bytes {
        [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..] => format!(
            "it is a Java keystore (JKS); convert it to PEM with `keytool -importkeystore \
             -srckeystore {path} -destkeystore store.p12 -deststoretype PKCS12` and \
             `openssl pkcs12 -in store.p12 -nodes -out store.pem`"
        ),
        // An ASN.1 sequence that starts with the version 3.
        [0x30, length @ 0x80..=0x84, ..] if after_length(length).starts_with(&[2, 1, 3]) => {
            format!(
                "it is a PKCS#12 store; convert it to PEM with \
             `openssl pkcs12 -in {path} -nodes -out store.pem`"
            )
        }
        [0x30, 0x80..=0x84, ..] => format!(
            "it is DER; convert it to PEM with `openssl x509 -inform der -in {path}`, \
             or `openssl pkey` for a key"
        ),
        _ => return None,
    })
}

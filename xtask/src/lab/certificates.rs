//! Throwaway certificates, made with the `openssl` command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::command;

/// A file of our own, because the system's marks everything as a CA, which rustls refuses.
const OPENSSL_CONFIG: &str = "\
[req]
distinguished_name = subject
[subject]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[client]
basicConstraints = CA:FALSE
extendedKeyUsage = clientAuth
[broker]
basicConstraints = CA:FALSE
extendedKeyUsage = serverAuth
subjectAltName = IP:127.0.0.1, DNS:localhost
[misnamed]
basicConstraints = CA:FALSE
extendedKeyUsage = serverAuth
subjectAltName = DNS:elsewhere.invalid
";

/// The PEM files that clients of a [`SecureBroker`](super::SecureBroker) need.
#[derive(Debug)]
pub struct Certificates {
    /// The authority that signed the broker's certificates, and that the broker trusts.
    pub ca: PathBuf,
    /// A client that the broker accepts.
    pub client: Identity,
    /// An authority that has nothing to do with the broker.
    pub foreign_ca: PathBuf,
    /// A client signed by the foreign authority, which the broker refuses.
    pub foreign_client: Identity,
    pub(super) broker: Identity,
    pub(super) misnamed_broker: Identity,
}

/// A certificate and its P-256 key.
#[derive(Debug)]
pub struct Identity {
    /// The certificate.
    pub certificate: PathBuf,
    /// The key, as unencrypted PKCS #8.
    pub key: PathBuf,
    /// Both in one file, as Java's `ssl.keystore.location` takes them.
    pub keystore: PathBuf,
}

impl Certificates {
    pub(super) fn generate(dir: &Path) -> Result<Self> {
        fs::create_dir_all(dir)?;
        fs::write(dir.join("openssl.cnf"), OPENSSL_CONFIG)?;
        Ok(Self {
            ca: authority(dir, "ca")?,
            foreign_ca: authority(dir, "foreign-ca")?,
            client: issue(dir, "client", "client", "ca")?,
            foreign_client: issue(dir, "foreign-client", "client", "foreign-ca")?,
            broker: issue(dir, "broker", "broker", "ca")?,
            misnamed_broker: issue(dir, "misnamed-broker", "misnamed", "ca")?,
        })
    }
}

fn authority(dir: &Path, name: &str) -> Result<PathBuf> {
    let request = request(name);
    openssl(dir, &format!("{request} -x509 -days 30 -extensions authority -out {name}.crt"))?;
    Ok(dir.join(format!("{name}.crt")))
}

fn issue(dir: &Path, name: &str, section: &str, ca: &str) -> Result<Identity> {
    openssl(dir, &format!("{} -out {name}.csr", request(name)))?;
    let signer = format!("-CA {ca}.crt -CAkey {ca}.key -CAcreateserial -sha256 -days 30");
    let extensions = format!("-extfile openssl.cnf -extensions {section}");
    openssl(dir, &format!("x509 -req -in {name}.csr {signer} {extensions} -out {name}.crt"))?;

    let [certificate, key, keystore] =
        ["crt", "key", "pem"].map(|e| dir.join(format!("{name}.{e}")));
    fs::write(&keystore, [fs::read(&key)?, fs::read(&certificate)?].concat())?;
    Ok(Identity { certificate, key, keystore })
}

fn request(name: &str) -> String {
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    format!("req -new -config openssl.cnf {key} -keyout {name}.key -subj /CN={name}")
}

fn openssl(dir: &Path, arguments: &str) -> Result<()> {
    command::run_or(
        Command::new("openssl").current_dir(dir).args(arguments.split(' ')),
        "install OpenSSL (`apt-get install openssl`, `brew install openssl`)",
    )
}

//! Certificates and keys, as people have them.

use std::fs;

use klamm_cluster::{ErrorKind, Pem, Tls};
use pkcs8::PrivateKeyInfoRef;
use pkcs8::pkcs5::pbes2::Parameters;
use tempfile::{TempDir, tempdir};

use crate::common::{assert_fails, connect};
use crate::support::{Authority, Identity, PASSWORD};

#[tokio::test]
async fn pem_may_be_a_file_a_folder_or_mangled_text() {
    let (ca, other, dir) = (Authority::new("ca"), Authority::new("other"), tempdir().unwrap());
    let socket = ca.broker().socket;
    let bundle =
        write(&dir, "bundle.crt", format!("\u{feff}subject=x\n{}{}", other.pem(), ca.pem()));
    write(&dir, "notes.txt", "no certificate");
    fs::create_dir(dir.path().join("old")).unwrap();
    let mangled = ["\r\n", " ", "\\n"].map(|gap| Pem::text(ca.pem().replace('\n', gap)));
    for pem in [bundle, Pem::path(dir.path())].into_iter().chain(mangled) {
        connect(socket, Tls::new().trust(pem), None).await.unwrap();
    }
    connect(socket, ca.trusted().trust(Pem::text(other.pem())), None).await.unwrap();
}

#[tokio::test]
async fn a_keystore_holds_both_and_is_read_only_once() {
    let (ca, dir) = (Authority::new("ca"), tempdir().unwrap());
    let (broker, client) = (ca.mutual_broker(), ca.issue("client"));
    let store = write(&dir, "store.pem", client.key.serialize_pem() + &client.certificate.pem());
    let tls = ca.trusted().client_certificate(store.clone(), store);
    let cluster = connect(broker.socket, tls, None).await.unwrap();
    dir.close().unwrap();
    broker.open(&cluster).await.unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn a_keystore_may_be_a_pipe() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let ca = Authority::new("ca");
    let (client, (reader, mut writer)) = (ca.issue("client"), std::io::pipe().unwrap());
    write!(writer, "{}{}", client.key.serialize_pem(), client.certificate.pem()).unwrap();
    drop(writer);
    let store = Pem::path(format!("/dev/fd/{}", reader.as_raw_fd()));
    let tls = ca.trusted().client_certificate(store.clone(), store);
    connect(ca.mutual_broker().socket, tls, None).await.unwrap();
}

#[tokio::test]
async fn an_encrypted_key_needs_its_password() {
    let ca = Authority::new("ca");
    let (socket, client) = (ca.mutual_broker().socket, ca.issue("client"));
    let tls =
        ca.trusted().client_certificate(Pem::text(client.certificate.pem()), encrypted(&client));
    connect(socket, tls.clone().key_password(PASSWORD), None).await.unwrap();
    let wrong = connect(socket, tls.clone().key_password("wrong"), None).await;
    assert_fails(wrong, ErrorKind::Settings, "ssl.key.password does not decrypt");
    assert_fails(connect(socket, tls, None).await, ErrorKind::Settings, "set ssl.key.password");
}

#[tokio::test]
async fn a_bad_file_fails_with_its_path() {
    let (ca, dir) = (Authority::new("ca"), tempdir().unwrap());
    let (socket, client) = (ca.broker().socket, ca.issue("client"));
    let (chain, key) = (Pem::text(client.certificate.pem()), Pem::text(client.key.serialize_pem()));
    let cases: [(Option<&[u8]>, &str); 7] = [
        (None, "os error 2"),
        (Some(b""), "holds no PEM"),
        (Some(&ca.pem().into_bytes()[..100]), "without an END line"),
        (Some(b"\xfe\xed\xfe\xed\0\0\0\x02"), "keytool -importkeystore"),
        (Some(b"\x30\x82\x0a\x00\x02\x01\x03"), "openssl pkcs12 -in"),
        (Some(b"\x30\x80\x02\x01\x03"), "openssl pkcs12 -in"),
        (Some(client.certificate.der()), "-inform der"),
    ];
    for (contents, words) in cases {
        let path = dir.path().join("bad");
        let bad = contents.map_or_else(|| Pem::path(&path), |bytes| write(&dir, "bad", bytes));
        for tls in [
            Tls::new().trust(bad.clone()),
            ca.trusted().client_certificate(bad.clone(), key.clone()),
            ca.trusted().client_certificate(chain.clone(), bad),
        ] {
            let error = assert_fails(connect(socket, tls, None).await, ErrorKind::Settings, words);
            assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
        }
    }
}

#[tokio::test]
async fn an_unusable_key_is_explained_but_never_shown() {
    let ca = Authority::new("ca");
    let (socket, client) = (ca.broker().socket, ca.issue("client"));
    let foreign = ca.issue("other").key.serialize_pem();
    let line = foreign.lines().nth(2).unwrap();
    let section = |label, body| {
        Pem::text(format!("-----BEGIN {label}-----\n{body}{line}\n-----END {label}-----"))
    };
    for (key, words) in [
        (Pem::text(&foreign), "does not belong"),
        (Pem::path(&foreign), "a path that is PEM text"),
        (Pem::path(line), "not shown in case it is a secret"),
        (section("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\n"), "openssl pkcs8 -topk8"),
        (section("ENCRYPTED PRIVATE KEY", ""), "openssl pkcs8 -topk8"),
        (section("PRIVATE KEY", "?"), "not base64"),
        (section("DSA PRIVATE KEY", ""), "not a key for RSA"),
    ] {
        let tls = ca.trusted().client_certificate(Pem::text(client.certificate.pem()), key);
        let refused = connect(socket, tls.key_password(PASSWORD), None).await;
        assert!(!assert_fails(refused, ErrorKind::Settings, words).to_string().contains(line));
    }
}

fn write(dir: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> Pem {
    fs::write(dir.path().join(name), contents).unwrap();
    Pem::path(dir.path().join(name))
}

fn encrypted(identity: &Identity) -> Pem {
    let key = PrivateKeyInfoRef::try_from(identity.key.serialized_der()).unwrap();
    let parameters =
        Parameters::generate_pbkdf2_sha256_aes256cbc(2048, b"saltsalt", [1; 16]).unwrap();
    let encrypted = key.encrypt_with_params(parameters, PASSWORD).unwrap();
    Pem::text(encrypted.to_pem("ENCRYPTED PRIVATE KEY", Default::default()).unwrap().as_str())
}

//! S3 over TLS, with a terminator in front of the mock.

use std::net::SocketAddr;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use xtask::lab::S3Mock;

use super::*;

/// Returns its endpoint, and its certificate, which is for `name`.
async fn terminator(server: SocketAddr, name: &str) -> (String, NamedTempFile) {
    let identity = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
    let certificate = NamedTempFile::new().unwrap();
    fs::write(&certificate, identity.cert.pem()).unwrap();
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "ring is the provider that the crate uses")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![identity.cert.into()], key).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let handshake = acceptor.accept(client);
            tokio::spawn(async move {
                let (mut client, mut server) =
                    (handshake.await?, TcpStream::connect(server).await?);
                tokio::io::copy_bidirectional(&mut client, &mut server).await
            });
        }
    });
    (endpoint, certificate)
}

#[tokio::test]
async fn keeps_the_contract() {
    let root = tree();
    let mock = S3Mock::start(root.path()).unwrap();
    let (endpoint, certificate) = terminator(mock.address(), "127.0.0.1").await;
    let store = s3::builder(endpoint).ca_file(certificate.path()).build().unwrap();
    contract::check(&store, root.path()).await;
}

#[tokio::test]
async fn a_certificate_of_a_stranger_or_for_another_name_is_refused() {
    let root = tree();
    let mock = S3Mock::start(root.path()).unwrap();
    let (untrusted, _) = terminator(mock.address(), "127.0.0.1").await;
    let (misnamed, certificate) = terminator(mock.address(), "other.test").await;
    for endpoint in [untrusted, misnamed] {
        let store = s3::builder(endpoint).ca_file(certificate.path()).build().unwrap();
        assert_fails(list(&store, "", false).await, StoreErrorKind::Settings, "certificate");
    }
    assert_eq!(mock.traffic().requests, 0);
}

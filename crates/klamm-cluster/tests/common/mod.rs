//! What the tests on loopback share with those against real brokers.

use std::net::SocketAddr;

use klamm_cluster::{Address, Cluster, Error, ErrorKind, Sasl, Settings, Tls};

pub(crate) fn address(socket: SocketAddr) -> Address {
    Address::new(socket.ip().to_string(), socket.port())
}

pub(crate) fn settings(socket: SocketAddr, tls: Option<Tls>, sasl: Option<Sasl>) -> Settings {
    let mut settings = Settings::new([address(socket)]);
    (settings.tls, settings.sasl) = (tls, sasl);
    settings
}

pub(crate) async fn connect(
    socket: SocketAddr,
    tls: impl Into<Option<Tls>>,
    sasl: impl Into<Option<Sasl>>,
) -> Result<Cluster, Error> {
    Cluster::connect(settings(socket, tls.into(), sasl.into())).await
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, words: &str) -> Error {
    let Err(error) = result else { panic!("it worked, instead of failing with \"{words}\"") };
    println!("{:?}: {error}", error.kind());
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "\"{words}\" is not in: {error}");
    assert_eq!(error.is_retriable(), matches!(kind, ErrorKind::Unreachable | ErrorKind::TimedOut));
    error
}

//! Wraps a socket in TLS.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::read_ahead::ReadAhead;
use super::{config, failure};
use crate::{Error, ErrorKind, Settings, Tls};

pub(crate) type Stream = TlsStream<ReadAhead<TcpStream>>;

/// Reads the start of `buffer`, all of which the peer must owe.
pub(crate) async fn read(stream: &mut Stream, buffer: &mut [u8]) -> io::Result<usize> {
    stream.get_mut().0.await_bytes(buffer.len());
    stream.read(buffer).await
}

/// Reads whatever has arrived.
pub(crate) fn poll_read(
    stream: &mut Stream,
    cx: &mut Context<'_>,
    buffer: &mut ReadBuf<'_>,
) -> Poll<io::Result<()>> {
    stream.get_mut().0.await_bytes(0);
    Pin::new(stream).poll_read(cx, buffer)
}

/// The certificates and keys, loaded once for all connections.
pub(crate) struct Client(TlsConnector);

impl Client {
    pub(crate) async fn load(tls: &Tls) -> Result<Self, Error> {
        if tls.any_certificate {
            tracing::warn!("TLS certificates are not verified, so anyone can pose as a broker");
        } else if tls.any_host_name {
            tracing::warn!(
                "TLS host names are not verified, so anyone with a certificate from a trusted CA \
                 can pose as a broker"
            );
        }
        let tls = tls.clone();
        let config = tokio::task::spawn_blocking(move || config::load(&tls)).await;
        let config = config.map_err(|error| Error::new(ErrorKind::Settings, error))??;
        Ok(Self(Arc::new(config).into()))
    }

    pub(crate) async fn connect(
        &self,
        host: &str,
        socket: TcpStream,
        settings: &Settings,
    ) -> Result<Stream, Error> {
        let name = ServerName::try_from(host.to_owned())
            .map_err(|_| Error::new(ErrorKind::Tls, "no certificate can have this host name"))?;
        let stream = self.0.connect(name, ReadAhead::new(socket)).await;
        stream.map_err(|error| failure::of_handshake(&error, settings))
    }

    /// The refusal behind a failed read. Under TLS 1.3 the client is done with the handshake before
    /// the broker has looked at its certificate.
    pub(crate) fn refusal(error: &io::Error, settings: &Settings) -> Option<Error> {
        failure::of_read(error, settings)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

//! Wraps a socket in TLS.

use std::sync::Arc;
use std::{fmt, io};

use rustls::pki_types::ServerName;
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::{config, failure};
use crate::{Error, ErrorKind, Settings, Tls};

/// rustls asks its socket for 4 KiB at a time, which is four system calls for each record. One more
/// copy costs less than they do. 64 KiB and more measured slower.
const READ_AHEAD: usize = 32 << 10;

pub(crate) type Stream = TlsStream<BufReader<TcpStream>>;

/// The certificates and keys, loaded once for all connections.
pub(crate) struct Client(TlsConnector);

impl Client {
    pub(crate) async fn load(tls: &Tls) -> Result<Self, Error> {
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
        let stream = self.0.connect(name, BufReader::with_capacity(READ_AHEAD, socket)).await;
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

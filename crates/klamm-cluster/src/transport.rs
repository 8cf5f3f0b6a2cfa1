//! A byte stream to a broker, on which silence is an error.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream, lookup_host};
use tokio::time::timeout;

use crate::{Address, Error, ErrorKind, Settings};

#[derive(Debug)]
pub(crate) struct Transport {
    stream: TcpStream,
}

impl Transport {
    /// Tries each IP address that the name has.
    pub(crate) async fn connect(address: &Address, settings: &Settings) -> Result<Self, Error> {
        let peers = lookup_host((address.host(), address.port())).await;
        let mut failure = io::Error::other("the host name has no address");
        for peer in peers.map_err(|error| network("cannot resolve the host name", &error))? {
            match dial(peer, settings).await {
                Ok(stream) => return Ok(Self { stream }),
                Err(error) => failure = error,
            }
        }
        Err(network("cannot connect", &failure))
    }

    pub(crate) async fn write(&mut self, bytes: &[u8], patience: Duration) -> Result<(), Error> {
        match timeout(patience, self.stream.write_all(bytes)).await {
            Ok(written) => written.map_err(|error| network("cannot send", &error)),
            Err(_) => Err(silence(patience)),
        }
    }

    /// Fills `buffer`. The clock starts again whenever some bytes arrive.
    pub(crate) async fn read(
        &mut self,
        mut buffer: &mut [u8],
        patience: Duration,
    ) -> Result<(), Error> {
        while !buffer.is_empty() {
            match timeout(patience, self.stream.read(buffer)).await {
                Ok(Ok(0)) => {
                    return Err(Error::new(ErrorKind::Network, "it closed the connection"));
                }
                Ok(Ok(len)) => buffer = &mut buffer[len..],
                Ok(Err(error)) => return Err(network("the connection broke", &error)),
                Err(_) => return Err(silence(patience)),
            }
        }
        Ok(())
    }
}

async fn dial(peer: std::net::SocketAddr, settings: &Settings) -> io::Result<TcpStream> {
    let socket = if peer.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_nodelay(true)?;
    socket.set_keepalive(true)?;
    // Before connecting, since the window scale is fixed by the handshake.
    if let Some(bytes) = settings.receive_buffer_bytes {
        socket.set_recv_buffer_size(bytes)?;
    }
    if let Some(bytes) = settings.send_buffer_bytes {
        socket.set_send_buffer_size(bytes)?;
    }
    socket.connect(peer).await
}

fn network(doing: &str, error: &io::Error) -> Error {
    Error::new(ErrorKind::Network, format_args!("{doing}: {error}"))
}

pub(crate) fn silence(patience: Duration) -> Error {
    Error::new(ErrorKind::Timeout, format_args!("no answer within {patience:?}"))
}

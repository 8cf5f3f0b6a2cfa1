//! A byte stream to a broker, on which silence is an error.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::{TcpSocket, TcpStream, lookup_host};
use tokio::time::timeout;

use crate::connector::Connector;
use crate::{Address, Error, ErrorKind, Settings, tls};

/// Long enough for one lost SYN to be sent again, and short enough for a first contact.
const TURN: Duration = Duration::from_millis(1500);

#[derive(Debug)]
pub(crate) struct Transport {
    stream: Stream,
    settings: Arc<Settings>,
}

enum Stream {
    Plain(TcpStream),
    Tls(Box<tls::Stream>),
}

impl Transport {
    pub(crate) async fn connect(address: &Address, connector: &Connector) -> Result<Self, Error> {
        let settings = connector.settings.clone();
        let socket = dial_any(address, &settings).await?;
        let stream = match &connector.tls {
            Some(tls) => {
                Stream::Tls(Box::new(tls.connect(address.host(), socket, &settings).await?))
            }
            None => Stream::Plain(socket),
        };
        Ok(Self { stream, settings })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let patience = self.settings.request_timeout;
        let mut written = 0;
        let done = timeout(patience, poll_fn(|cx| self.poll_write(cx, bytes, &mut written))).await;
        let Err(error) = done.map_err(|_| silence(patience))? else { return Ok(()) };
        // A peer that has hung up may have left a TLS alert that says why.
        match self.read(&mut [0], patience).await {
            Err(refusal) if refusal.is_refusal() => Err(refusal),
            _ => Err(error),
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
                Ok(Ok(0)) => return Err(self.failure(&io::ErrorKind::UnexpectedEof.into())),
                Ok(Ok(len)) => buffer = &mut buffer[len..],
                Ok(Err(error)) => return Err(self.failure(&error)),
                Err(_) => return Err(silence(patience)),
            }
        }
        Ok(())
    }

    /// Writes `bytes` from `*written` on, and is ready once the socket has them all.
    pub(crate) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        bytes: &[u8],
        written: &mut usize,
    ) -> Poll<Result<(), Error>> {
        let done = match &mut self.stream {
            Stream::Plain(stream) => poll_write_all(stream, cx, bytes, written),
            Stream::Tls(stream) => poll_write_all(stream, cx, bytes, written),
        };
        done.map_err(|error| self.failure(&error))
    }

    /// Reads what has arrived, which is at least a byte.
    pub(crate) fn poll_read(
        &mut self,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<Result<usize, Error>> {
        let mut buffer = ReadBuf::new(buffer);
        let read = ready!(match &mut self.stream {
            Stream::Plain(stream) => Pin::new(stream).poll_read(cx, &mut buffer),
            Stream::Tls(stream) => tls::poll_read(stream, cx, &mut buffer),
        });
        Poll::Ready(match read.map(|()| buffer.filled().len()) {
            Ok(0) => Err(self.failure(&io::ErrorKind::UnexpectedEof.into())),
            read => read.map_err(|error| self.failure(&error)),
        })
    }

    fn failure(&self, error: &io::Error) -> Error {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        match error.kind() {
            UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe => {
                Error::hang_up("it closed the connection")
            }
            _ => tls::Client::refusal(error, &self.settings)
                .unwrap_or_else(|| network("the connection broke", error)),
        }
    }
}

impl Stream {
    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(stream) => stream.read(buffer).await,
            Self::Tls(stream) => tls::read(stream, buffer).await,
        }
    }
}

fn poll_write_all(
    stream: &mut (impl AsyncWrite + Unpin),
    cx: &mut Context<'_>,
    bytes: &[u8],
    written: &mut usize,
) -> Poll<io::Result<()>> {
    while *written < bytes.len() {
        match ready!(Pin::new(&mut *stream).poll_write(cx, &bytes[*written..]))? {
            0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
            len => *written += len,
        }
    }
    // rustls keeps what the socket had no room for.
    Pin::new(stream).poll_flush(cx)
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Plain(_)) { "Plain" } else { "Tls" })
    }
}

/// Tries each IP address that the name has.
async fn dial_any(address: &Address, settings: &Settings) -> Result<TcpStream, Error> {
    let peers = lookup_host((address.host(), address.port())).await;
    let peers = peers.map_err(|error| network("cannot resolve the host name", &error))?;
    let connected = first_to_answer(peers.collect(), |peer| dial(peer, settings)).await;
    connected.map_err(|error| network("cannot connect", &error))
}

/// Tries the peers in order. All but the last get [`TURN`], so that a silent one hides no other.
async fn first_to_answer<P, T, F>(peers: Vec<P>, dial: impl Fn(P) -> F) -> io::Result<T>
where
    F: Future<Output = io::Result<T>>,
{
    let mut peers = peers.into_iter();
    let last = peers.next_back().ok_or_else(|| io::Error::other("the host name has no address"))?;
    for peer in peers {
        if let Ok(Ok(socket)) = timeout(TURN, dial(peer)).await {
            return Ok(socket);
        }
    }
    dial(last).await
}

async fn dial(peer: SocketAddr, settings: &Settings) -> io::Result<TcpStream> {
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
    Error::new(ErrorKind::Unreachable, format_args!("{doing}: {error}"))
}

pub(crate) fn silence(patience: Duration) -> Error {
    Error::new(ErrorKind::TimedOut, format_args!("no answer within {patience:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_silent_address_does_not_hide_the_next() {
        let dial = |peer| async move {
            match peer {
                "silent" => std::future::pending().await,
                "closed" => Err(io::ErrorKind::ConnectionRefused.into()),
                open => Ok(open),
            }
        };
        let reached =
            timeout(2 * TURN, first_to_answer(vec!["silent", "closed", "a", "b"], dial)).await;
        assert_eq!(reached.unwrap().unwrap(), "a");
    }
}

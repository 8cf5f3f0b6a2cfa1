//! One HTTP/1.1 connection, driven by whoever uses it, so that dropping it closes it at once.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use http::{Response, Uri};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use object_store::client::{HttpRequest, HttpRequestBody};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::fault;
use super::tls::Tls;
use crate::store::StoreError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The most that a connection reads at once, into memory that the budget does not count.
const BUFFER_LEN: usize = 128 << 10;

type Driver = Pin<Box<dyn Future<Output = hyper::Result<()>> + Send + Sync>>;

pub(super) struct Connection {
    sender: http1::SendRequest<HttpRequestBody>,
    /// Moves the bytes. It is gone once the connection has closed.
    driver: Option<Driver>,
}

impl Connection {
    pub(super) async fn open(uri: &Uri, tls: Option<&Tls>) -> Result<Self, StoreError> {
        let tls = tls.filter(|_| uri.scheme_str() == Some("https"));
        let host = uri.host().unwrap_or("").trim_matches(['[', ']']);
        let port = uri.port_u16().unwrap_or(if tls.is_some() { 443 } else { 80 });
        let connect = async {
            // In a new order each time, or an address that is silent would hide the rest for good.
            let mut peers = Vec::from_iter(lookup_host((host, port)).await?);
            fastrand::shuffle(&mut peers);
            let socket = TcpStream::connect(&peers[..]).await?;
            socket.set_nodelay(true)?;
            match tls {
                Some(tls) => Self::over(tls.secure(host, socket).await?).await,
                None => Self::over(socket).await,
            }
        };
        let connected = timeout(CONNECT_TIMEOUT, connect).await;
        connected
            .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
            .map_err(|error| fault::unreachable(host, port, &error))
    }

    async fn over(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let handshake =
            http1::Builder::new().max_buf_size(BUFFER_LEN).handshake(TokioIo::new(stream));
        let (sender, driver) = handshake.await.map_err(io::Error::other)?;
        Ok(Self { sender, driver: Some(Box::pin(driver)) })
    }

    pub(super) async fn send(&mut self, request: HttpRequest) -> hyper::Result<Response<Incoming>> {
        poll_fn(|cx| {
            self.drive(cx);
            self.sender.poll_ready(cx)
        })
        .await?;
        let mut response = pin!(self.sender.send_request(request));
        poll_fn(|cx| {
            self.drive(cx);
            response.as_mut().poll(cx)
        })
        .await
    }

    /// Does what I/O can be done now. A failure reaches the request or body that it concerns.
    pub(super) fn drive(&mut self, cx: &mut Context<'_>) {
        if let Some(driver) = &mut self.driver
            && let Poll::Ready(_) = driver.as_mut().poll(cx)
        {
            self.driver = None;
        }
    }

    /// Lets go of the task that used it last, and returns whether it is still open.
    pub(super) fn rest(&mut self) -> bool {
        self.drive(&mut Context::from_waker(Waker::noop()));
        self.driver.is_some()
    }
}

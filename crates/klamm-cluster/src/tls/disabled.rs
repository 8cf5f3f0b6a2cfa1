//! Stands in for the TLS client when the `tls` feature is off.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::net::TcpStream;

use crate::{Error, ErrorKind, Settings, Tls};

pub(crate) type Stream = TcpStream;

pub(crate) async fn read(stream: &mut Stream, buffer: &mut [u8]) -> io::Result<usize> {
    stream.read(buffer).await
}

pub(crate) fn poll_read(
    stream: &mut Stream,
    cx: &mut Context<'_>,
    buffer: &mut ReadBuf<'_>,
) -> Poll<io::Result<()>> {
    Pin::new(stream).poll_read(cx, buffer)
}

#[derive(Debug)]
pub(crate) enum Client {}

impl Client {
    pub(crate) async fn load(_: &Tls) -> Result<Self, Error> {
        let message = "TLS is asked for, but klamm was built without its `tls` feature";
        Err(Error::new(ErrorKind::Settings, message))
    }

    pub(crate) async fn connect(
        &self,
        _: &str,
        _: TcpStream,
        _: &Settings,
    ) -> Result<Stream, Error> {
        match *self {}
    }

    pub(crate) fn refusal(_: &io::Error, _: &Settings) -> Option<Error> {
        None
    }
}

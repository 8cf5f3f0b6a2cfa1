//! Stands in for the TLS client when the `tls` feature is off.

use std::io;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

use crate::{Error, ErrorKind, Settings, Tls};

pub(crate) type Stream = TcpStream;

pub(crate) async fn read(stream: &mut Stream, buffer: &mut [u8]) -> io::Result<usize> {
    stream.read(buffer).await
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

//! Sized frames over a transport.

use std::time::Duration;

use klamm_protocol::{ApiVersion, Message, Request, decode_response};

use crate::transport::Transport;
use crate::{Error, ErrorKind, Outbox, Settings, mismatch};

const CORRELATION_ID_LEN: usize = 4;
/// Real answers in a handshake are under 1 KiB. Text and TLS, read as a size, are far larger.
const MAX_HANDSHAKE_BYTES: usize = 1 << 20;
/// What a proxy's error page looks like in the place of a reply.
const HTTP_AS_SIZE: usize = u32::from_be_bytes(*b"HTTP") as usize;

#[derive(Debug)]
pub(crate) struct Channel {
    transport: Transport,
}

impl Channel {
    pub(crate) fn new(transport: Transport) -> Self {
        Self { transport }
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.transport.settings()
    }

    pub(crate) async fn send(&mut self, frame: &[u8]) -> Result<(), Error> {
        self.transport.write(frame).await
    }

    pub(crate) async fn reply_len(&mut self, wait: Duration) -> Result<usize, Error> {
        let size = self.read_size(wait).await?;
        self.check_size(size)
    }

    pub(crate) fn transport(&mut self) -> &mut Transport {
        &mut self.transport
    }

    /// The length of the reply that starts with `size`.
    pub(crate) fn check_size(&self, size: [u8; 4]) -> Result<usize, Error> {
        let limit = self.settings().max_frame_bytes;
        match u32::from_be_bytes(size) as usize {
            len if len > limit && len == HTTP_AS_SIZE => {
                Err(Error::new(ErrorKind::Unreachable, "its answer is HTTP, not Kafka's"))
            }
            len if len > limit => Err(Error::new(
                ErrorKind::TooLarge,
                format_args!(
                    "a reply of {len} bytes is over the limit of {limit}; \
                     raise receive.message.max.bytes to accept it"
                ),
            )),
            len if len < CORRELATION_ID_LEN => Err(Error::new(
                ErrorKind::Protocol,
                format_args!("a reply of {len} bytes is too short"),
            )),
            len => Ok(len),
        }
    }

    /// Reads the reply to the request in `outbox`.
    pub(crate) async fn read_reply(
        &mut self,
        outbox: &Outbox,
        frame: &mut [u8],
    ) -> Result<(), Error> {
        self.transport.read(frame, self.settings().request_timeout).await?;
        check_correlation(outbox.correlation_id(), frame)
    }

    /// Reads and decodes the reply to the request in `outbox`.
    pub(crate) async fn response<R, T>(
        &mut self,
        outbox: &Outbox,
        version: ApiVersion,
    ) -> Result<T, Error>
    where
        R: for<'r> Request<Response<'r> = T>,
    {
        let mut frame = vec![0; self.reply_len(Duration::ZERO).await?];
        self.read_reply(outbox, &mut frame).await?;
        Ok(decode_response::<R>(&frame, version)?.1)
    }

    /// One request and its response, with a peer that may not be a broker at all.
    pub(crate) async fn handshake<'a, R, T>(
        &mut self,
        outbox: &mut Outbox,
        version: ApiVersion,
        request: &R,
    ) -> Result<T, Error>
    where
        R: for<'r> Request<Response<'r> = T> + Message<'a>,
    {
        outbox.put(version, request)?;
        let frame = self.handshake_frame(outbox.frame()).await?;
        let (_, response) = decode_response::<R>(&frame, version)?;
        check_correlation(outbox.correlation_id(), &frame)?;
        Ok(response)
    }

    /// Sends a frame that has its size in front, and returns the answer without it.
    pub(crate) async fn handshake_frame(&mut self, frame: &[u8]) -> Result<Vec<u8>, Error> {
        self.send(frame).await?;
        let size = self.read_size(Duration::ZERO).await?;
        if self.settings().tls.is_none() && mismatch::is_tls_record(size) {
            return Err(mismatch::expects_tls(self.settings()));
        }
        let len = u32::from_be_bytes(size) as usize;
        if len > MAX_HANDSHAKE_BYTES {
            let message = format!("a reply of {len} bytes is too long for a handshake");
            return Err(Error::new(ErrorKind::Protocol, message));
        }
        let mut answer = vec![0; len];
        self.transport.read(&mut answer, self.settings().request_timeout).await?;
        Ok(answer)
    }

    async fn read_size(&mut self, wait: Duration) -> Result<[u8; 4], Error> {
        let mut size = [0; 4];
        self.transport
            .read(&mut size, self.settings().request_timeout.saturating_add(wait))
            .await?;
        Ok(size)
    }
}

pub(crate) fn check_correlation(id: i32, frame: &[u8]) -> Result<(), Error> {
    if frame.starts_with(&id.to_be_bytes()) { Ok(()) } else { Err(out_of_step()) }
}

/// A new connection mends it.
pub(crate) fn out_of_step() -> Error {
    Error::new(ErrorKind::Unreachable, "it answered a request that was not sent")
}

//! One connection to one broker, with one request in flight.

use std::sync::Arc;
use std::time::Duration;

use klamm_protocol::api_versions::{ApiVersionsRequest, ApiVersionsResponse};
use klamm_protocol::{ApiKey, ApiVersion, ErrorCode, Message, Request, decode_response};

use crate::transport::{Transport, silence};
use crate::{Address, Error, ErrorKind, Outbox, Settings};

const CORRELATION_ID_LEN: usize = 4;
/// Real answers to ApiVersions are under 1 KiB. Text and TLS, read as a size, are far larger.
const MAX_HANDSHAKE_BYTES: usize = 1 << 20;

/// A connection that is ready for requests.
///
/// A broker serves a connection's requests one at a time, so this type does too. Use [`call`], or
/// for a reply that goes into the caller's own buffer: [`outbox`], [`send`], [`reply_len`] and
/// [`read_reply`], none of which allocates.
///
/// The async methods are not cancel safe. After a cancelled call or an error, drop the connection.
///
/// [`call`]: Self::call
/// [`outbox`]: Self::outbox
/// [`send`]: Self::send
/// [`reply_len`]: Self::reply_len
/// [`read_reply`]: Self::read_reply
#[derive(Debug)]
pub struct Connection {
    address: Address,
    settings: Arc<Settings>,
    transport: Transport,
    outbox: Outbox,
}

impl Connection {
    pub(crate) async fn open(address: Address, settings: Arc<Settings>) -> Result<Self, Error> {
        let open = async {
            let mut connection = Self {
                transport: Transport::connect(&address, &settings).await?,
                outbox: Outbox::new(&settings.client_id, ApiVersionsResponse::default()),
                address: address.clone(),
                settings: settings.clone(),
            };
            connection.negotiate().await?;
            Ok(connection)
        };
        let opened = tokio::time::timeout(settings.connect_timeout, open).await;
        let opened = opened.unwrap_or_else(|_| Err(silence(settings.connect_timeout)));
        opened.map_err(|error| error.at(&address))
    }

    /// The address that was dialled.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The broker's versions, and the place for the next request.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    /// Sends a request whose response owns its data, and waits for that response.
    pub async fn call<'a, R, T>(&mut self, version: ApiVersion, request: &R) -> Result<T, Error>
    where
        R: for<'r> Request<Response<'r> = T> + Message<'a>,
    {
        let response = self.exchange(version, request, self.settings.max_frame_bytes).await;
        response.map_err(|error| error.at(&self.address))
    }

    /// Sends what is in the outbox.
    pub async fn send(&mut self) -> Result<(), Error> {
        let sent = self.transport.write(self.outbox.frame(), self.settings.request_timeout).await;
        sent.map_err(|error| error.at(&self.address))
    }

    /// Waits for the reply to start, and returns its length. `wait` is how long the request lets the
    /// broker hold it.
    ///
    /// The reply stays in the socket, with no timer running, until [`read_reply`](Self::read_reply).
    pub async fn reply_len(&mut self, wait: Duration) -> Result<usize, Error> {
        let len = self.read_head(wait, self.settings.max_frame_bytes).await;
        len.map_err(|error| error.at(&self.address))
    }

    /// Reads the reply, as `decode_response` takes it.
    ///
    /// # Panics
    /// May panic if `frame` does not have the length that [`reply_len`](Self::reply_len) returned.
    pub async fn read_reply(&mut self, frame: &mut [u8]) -> Result<(), Error> {
        self.read_rest(frame).await.map_err(|error| error.at(&self.address))
    }

    /// Starts with the newest ApiVersions, and steps down if the broker says that it is too new.
    async fn negotiate(&mut self) -> Result<(), Error> {
        let request = ApiVersionsRequest::default()
            .client_software_name("klamm".to_owned())
            .client_software_version(env!("CARGO_PKG_VERSION").to_owned());
        let mut version = ApiVersionsRequest::VERSIONS.max;
        loop {
            let response = self.exchange(version, &request, MAX_HANDSHAKE_BYTES).await;
            let response = response.map_err(|error| match error.kind() {
                ErrorKind::FrameTooLarge | ErrorKind::Protocol => {
                    Error::new(ErrorKind::Protocol, "its answer is not Kafka's; check the port")
                }
                _ => error,
            })?;
            match response.error_code {
                ErrorCode::NONE => {
                    self.outbox.set_versions(response);
                    return Ok(());
                }
                ErrorCode::UNSUPPORTED_VERSION if version > 0 => {
                    let theirs =
                        response.versions(ApiKey::API_VERSIONS).map_or(0, |range| range.max);
                    version = theirs.clamp(0, version - 1);
                }
                code => {
                    let kind =
                        if code.is_retriable() { ErrorKind::Network } else { ErrorKind::Protocol };
                    return Err(Error::new(kind, format_args!("it refused ApiVersions: {code}")));
                }
            }
        }
    }

    async fn exchange<'a, R, T>(
        &mut self,
        version: ApiVersion,
        request: &R,
        limit: usize,
    ) -> Result<T, Error>
    where
        R: for<'r> Request<Response<'r> = T> + Message<'a>,
    {
        self.outbox.put(version, request)?;
        self.transport.write(self.outbox.frame(), self.settings.request_timeout).await?;
        let mut frame = vec![0; self.read_head(Duration::ZERO, limit).await?];
        self.read_rest(&mut frame).await?;
        Ok(decode_response::<R>(&frame, version)?.1)
    }

    async fn read_head(&mut self, wait: Duration, limit: usize) -> Result<usize, Error> {
        let mut size = [0; 4];
        self.transport.read(&mut size, self.settings.request_timeout.saturating_add(wait)).await?;
        match u32::from_be_bytes(size) as usize {
            len if len > limit => Err(Error::new(
                ErrorKind::FrameTooLarge,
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

    async fn read_rest(&mut self, frame: &mut [u8]) -> Result<(), Error> {
        self.transport.read(frame, self.settings.request_timeout).await?;
        if frame[..CORRELATION_ID_LEN] != self.outbox.correlation_id().to_be_bytes() {
            // The stream is out of step, which a new connection mends.
            return Err(Error::new(ErrorKind::Network, "it answered a request that was not sent"));
        }
        Ok(())
    }
}
